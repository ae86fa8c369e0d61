// Encoded messages.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace diorama::protocol {

/// One encoded message with its size prefix. It never changes, so any number of connections can share it.
class Frame {
public:
    Frame() = default;
    /// `owner` keeps `bytes` alive.
    Frame(std::shared_ptr<const void> owner, std::span<const std::uint8_t> bytes)
        : owner_{std::move(owner)}, bytes_{bytes} {}

    [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }
    [[nodiscard]] std::size_t size() const { return bytes_.size(); }
    [[nodiscard]] bool empty() const { return bytes_.empty(); }

private:
    std::shared_ptr<const void> owner_;
    std::span<const std::uint8_t> bytes_;
};

}  // namespace diorama::protocol
