#include "protocol/codec/wire.hpp"

#include <diorama/limits.hpp>

#include "protocol/codec/command_descriptions.hpp"
#include "protocol/codec/flat.hpp"
#include "protocol/codec/message_descriptions.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

constexpr const char* identifier = "DIOR";

}  // namespace

Frame encode(const Message& message) { return write_flat(message, identifier); }

Result<Message> decode(std::span<const std::uint8_t> frame) {
    constexpr auto prefix_bytes = sizeof(std::uint32_t);
    DIORAMA_TRY(
        check_limit(frame.size() - std::min(frame.size(), prefix_bytes), limits::message_bytes, "bytes in a message"));
    return read_flat<Message>(frame, identifier);
}

}  // namespace diorama::protocol
