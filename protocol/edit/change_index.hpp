// Answers "what changed since revision R" in time that follows the answer, and in memory that follows the scene.
#pragma once

#include <deque>

#include "protocol/delta/earlier_poses.hpp"
#include "protocol/model/fields.hpp"

namespace diorama::protocol {

/// The last revision at which each slot changed.
class Stamps {
public:
    void reserve(std::size_t slots) {
        slots_.reserve(slots);
        groups_.reserve(slots_.capacity() / fan_out + 1);
        pages_.resize(groups_.capacity() / fan_out + 1);
    }

    Revision operator[](Slot slot) const { return slots_[slot]; }
    void prefetch(Slot slot) const { slots_.prefetch(slot); }

    /// Revisions must not fall. Returns false if the slot already had this one.
    bool mark(Slot slot, Revision revision) {
        if (std::exchange(slots_.edit(slot), revision) == revision) return false;
        groups_.edit(slot / fan_out) = pages_[slot / fan_out / fan_out] = newest_ = revision;
        return true;
    }

    [[nodiscard]] Revision newest() const { return newest_; }

    /// Visits the slots marked after `since`, in rising order.
    void for_each_after(Revision since, auto&& visit) const {
        if (newest_ <= since) return;
        const auto below = [&](Slot parent, const Column<Revision>& stamps, auto&& next) {
            const auto first = static_cast<Slot>(parent * fan_out);
            const Revision* const row = &stamps[first];
            // Gathered as bits, because a branch on each stamp cannot be predicted.
            std::uint32_t newer = 0;
            for (auto index = std::min(fan_out, stamps.capacity() - first); index-- > 0;) {
                newer = newer << 1U | (row[index] > since ? 1U : 0U);
            }
            for (; newer != 0; newer &= newer - 1) next(first + std::countr_zero(newer));
        };
        for (Slot page = 0; page < pages_.size(); ++page) {
            if (pages_[page] > since) below(page, groups_, [&](Slot group) { below(group, slots_, visit); });
        }
    }

private:
    static constexpr std::size_t fan_out = 32;

    // Each level holds the newest stamp of those below it.
    Column<Revision> slots_;
    Column<Revision> groups_;
    std::vector<Revision> pages_;
    Revision newest_{};
};

/// A node left its parent, by a move or by its death.
struct Departure {
    Revision revision{};
    NodeId node{};
    NodeId parent{};
    Revision born{};
};

/// The parts of attributes and entities that actions and clips write.
enum class Animated : std::uint8_t { visible, rotation_2d, skew, entities };

struct ChangeIndex {
    void reserve(std::size_t slots) {
        if (slots <= capacity) return;
        capacity = slots;
        births.reserve(slots);
        places.reserve(slots);
        for (auto& stamps : fields) stamps.reserve(slots);
        for (auto& revisions : animated) revisions.reserve(slots);
    }

    /// Stamps a field as its value is replaced. Returns false if it already had this revision.
    template <class Field>
    bool mark(Slot slot, Revision revision, const typename Field::Value& old_value) {
        earlier_poses.note<Field>(slot, fields[Field::index][slot], old_value);
        return fields[Field::index].mark(slot, revision);
    }

    /// Forgets the oldest departures beyond `kept`.
    void trim(std::size_t kept) {
        for (; departures.size() > kept; departures.pop_front()) horizon = departures.front().revision;
    }

    /// A node's other stamps are not marked at its birth.
    Stamps births;
    Stamps places;
    std::array<Stamps, field_count> fields;
    EarlierPoses earlier_poses;
    /// By Animated: when it was last changed outside a transaction.
    std::array<Column<Revision>, raw(Animated::entities) + 1> animated;
    /// Oldest first. With them, the tree can be seen as it was at any revision from `horizon` on.
    std::deque<Departure> departures;
    Revision horizon{};
    std::size_t capacity = 0;
};

}  // namespace diorama::protocol
