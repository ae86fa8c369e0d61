// Frames as JSON, for people and for tests. docs/testkit.md gives the spelling.
#pragma once

#include <cstdint>
#include <diorama/result.hpp>
#include <span>
#include <string>

namespace reflection {
struct Schema;
}

namespace diorama::protocol {

/// {"type", "message"}, with no secret in it. A compressed chunk is opened. Fails with `malformed` or `limit_exceeded`.
Result<std::string> frame_json(std::span<const std::uint8_t> frame);

/// The frame just as it is, read by any version of the schema.
Result<std::string> frame_json(std::span<const std::uint8_t> frame, const reflection::Schema& schema);

/// Removes the first of some frames that lie back to back. If it is cut short, it is all that was there.
std::span<const std::uint8_t> take_frame(std::span<const std::uint8_t>& frames);

}  // namespace diorama::protocol
