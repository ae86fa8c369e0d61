// Bytes that have been received and not yet used.
#pragma once

#include <algorithm>
#include <cstdint>
#include <diorama/limits.hpp>
#include <memory>
#include <span>

namespace diorama::server {

/// It grows only when received bytes fill it, so a peer cannot cost memory by claiming a size.
class InputBuffer {
public:
    [[nodiscard]] std::span<const std::uint8_t> bytes() const { return {storage_.get() + begin_, size()}; }
    [[nodiscard]] std::size_t size() const { return end_ - begin_; }
    [[nodiscard]] bool empty() const { return begin_ == end_; }
    void consume(std::size_t count) { begin_ += count; }

    /// Room to receive into, never empty. The call may move bytes().
    std::span<std::uint8_t> room() {
        if (empty()) begin_ = end_ = 0;
        const bool oversized = capacity_ > kept_bytes && size() < first_bytes;
        if (end_ == capacity_ || oversized) move_to(std::max(first_bytes, 2 * size()));
        return {storage_.get() + end_, capacity_ - end_};
    }
    void received(std::size_t count) { end_ += count; }

private:
    static constexpr std::size_t first_bytes = 16 * limits::kibibyte;
    /// Storage beyond this is given back once the frame that needed it has been used.
    static constexpr std::size_t kept_bytes = limits::mebibyte;

    // NOLINTBEGIN(modernize-avoid-c-arrays): a vector would touch every page to zero it
    void move_to(std::size_t capacity) {
        auto storage = std::make_unique_for_overwrite<std::uint8_t[]>(capacity);
        std::copy_n(bytes().data(), size(), storage.get());  // GCC 12's ranges::copy would go byte by byte.
        storage_ = std::move(storage);
        capacity_ = capacity;
        end_ = size();
        begin_ = 0;
    }

    std::unique_ptr<std::uint8_t[]> storage_;
    // NOLINTEND(modernize-avoid-c-arrays)
    std::size_t capacity_ = 0;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
};

}  // namespace diorama::server
