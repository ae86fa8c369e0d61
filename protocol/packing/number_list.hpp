// The one integer code of docs/encodings.md.
#pragma once

#include <cstdint>
#include <diorama/result.hpp>
#include <span>
#include <vector>

namespace diorama::protocol {

void append_varint(std::uint32_t number, std::vector<std::uint8_t>& out);
/// Chooses the `k` that makes the list shortest.
void append_list(std::span<const std::uint32_t> numbers, std::vector<std::uint8_t>& out);

/// Reads from the front of some bytes. Each call fails with `malformed`.
class PackedReader {
public:
    explicit PackedReader(std::span<const std::uint8_t> bytes) : rest_{bytes} {}

    [[nodiscard]] bool done() const { return rest_.empty(); }
    Result<std::uint8_t> byte();
    Result<std::uint32_t> varint();
    /// Replaces `numbers`, for which it makes room only if the bytes can hold `count`.
    Status list(std::size_t count, std::vector<std::uint32_t>& numbers);

private:
    Result<std::span<const std::uint8_t>> take(std::size_t count);

    std::span<const std::uint8_t> rest_;
};

/// `problem` reads on from "the packed rows".
Error bad_packing(std::string_view problem);

}  // namespace diorama::protocol
