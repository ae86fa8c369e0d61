// A set of slots.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "protocol/model/column.hpp"

namespace diorama::protocol {

/// A bitset with a summary above it, so that a few members are found without reading all of it.
class SlotSet {
public:
    void reserve(std::size_t slots) {
        words_.resize(std::max(words_.size(), slots / 64 + 1));
        summary_.resize(words_.size() / 64 + 1);
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool contains(Slot slot) const { return (words_[slot / 64] & bit(slot)) != 0; }

    void insert(Slot slot) {
        size_ += contains(slot) ? 0 : 1;
        words_[slot / 64] |= bit(slot);
        summary_[slot / 64 / 64] |= bit(slot / 64);
    }

    void erase(Slot slot) {
        size_ -= contains(slot) ? 1 : 0;
        words_[slot / 64] &= ~bit(slot);
    }

    /// Empties the set, visiting its members in rising order. `visit` may erase members.
    void drain(auto&& visit) {
        drain_words([&](std::size_t word) {
            while (words_[word] != 0) {
                const auto slot = static_cast<Slot>(word * 64 + std::countr_zero(words_[word]));
                erase(slot);
                visit(slot);
            }
        });
    }

    void clear() {
        drain_words([&](std::size_t word) { words_[word] = 0; });
        size_ = 0;
    }

private:
    static std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << (index % 64); }

    void drain_words(auto&& visit) {
        for (std::size_t group = 0; group < summary_.size(); ++group) {
            for (auto& bits = summary_[group]; bits != 0; bits &= bits - 1) visit(group * 64 + std::countr_zero(bits));
        }
    }

    std::vector<std::uint64_t> words_;
    std::vector<std::uint64_t> summary_;
    std::size_t size_ = 0;
};

}  // namespace diorama::protocol
