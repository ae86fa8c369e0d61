// Messages to and from size-prefixed FlatBuffers.
#pragma once

#include <span>

#include "protocol/frame.hpp"
#include "protocol/messages.hpp"

namespace diorama::protocol {

Frame encode(const Message& message);

/// Verifies and reads exactly one frame, which may lie at any address. Fails with `malformed` or `limit_exceeded`.
/// It checks form alone: validate() checks the values of commands.
Result<Message> decode(std::span<const std::uint8_t> frame);

}  // namespace diorama::protocol
