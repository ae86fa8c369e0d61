#include "tests/support/frame_socket.hpp"

#include <cstring>
#include <stdexcept>

namespace diorama::testing {
namespace {

constexpr std::size_t prefix_bytes = 4;

// The fields of a WebSocket frame's first two bytes (RFC 6455, section 5.2).
constexpr unsigned final_bit = 0x80;
constexpr unsigned opcode_bits = 0x0f;
constexpr unsigned close_opcode = 8;
constexpr unsigned mask_bit = 0x80;
constexpr unsigned length_in_2_bytes = 126;
constexpr unsigned length_in_8_bytes = 127;

void append_big_endian(std::string& out, std::uint64_t value, int bytes) {
    while (bytes-- > 0) out += static_cast<char>(value >> (8 * bytes));
}

std::uint64_t big_endian(std::string_view bytes) {
    std::uint64_t value = 0;
    for (const char byte : bytes) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
}

}  // namespace

Headers websocket_headers() {
    return {{"connection", "Upgrade"},
            {"upgrade", "websocket"},
            {"sec-websocket-version", "13"},
            {"sec-websocket-key", "ZGlvcmFtYSB0ZXN0IGtleQ=="}};
}

std::string websocket_frame(std::string_view payload, WebSocketPart part) {
    std::string frame{static_cast<char>(part)};
    if (payload.size() < length_in_2_bytes) {
        frame += static_cast<char>(mask_bit | payload.size());
    } else {
        const bool is_long = payload.size() > UINT16_MAX;
        frame += static_cast<char>(mask_bit | (is_long ? length_in_8_bytes : length_in_2_bytes));
        append_big_endian(frame, payload.size(), is_long ? 8 : 2);
    }
    constexpr std::string_view mask = "mask";
    frame += mask;
    for (std::size_t at = 0; at < payload.size(); ++at) frame += static_cast<char>(payload[at] ^ mask[at % 4]);
    return frame;
}

std::string size_prefixed(std::string_view body) {
    const auto size = static_cast<std::uint32_t>(body.size());
    std::string frame(prefix_bytes, '\0');
    std::memcpy(frame.data(), &size, prefix_bytes);
    frame += body;
    return frame;
}

FrameSocket::FrameSocket(const Address& address, Transport transport)
    : socket_{address, transport}, websocket_{transport == Transport::websocket} {
    if (!websocket_) return;
    const auto answer = http(socket_, "GET", "/v1/ws", {}, websocket_headers());
    if (answer.status != 101) throw std::runtime_error{"the WebSocket was refused: " + answer.body};
}

std::string FrameSocket::on_the_wire(std::string_view frame) const {
    return websocket_ ? websocket_frame(frame) : std::string{frame};
}

std::optional<std::string> FrameSocket::receive() {
    if (websocket_) return receive_websocket_message();
    auto frame = socket_.read(prefix_bytes);
    if (frame.size() < prefix_bytes) return std::nullopt;
    std::uint32_t size = 0;
    std::memcpy(&size, frame.data(), prefix_bytes);
    frame += socket_.read(size);
    if (frame.size() < prefix_bytes + size) return std::nullopt;
    return frame;
}

std::optional<std::string> FrameSocket::receive_websocket_message() {
    for (std::string message;;) {
        const auto head = socket_.read(2);
        if (head.size() < 2) return std::nullopt;
        const auto flags = static_cast<unsigned char>(head[0]);
        std::uint64_t length = static_cast<unsigned char>(head[1]);
        if (length >= length_in_2_bytes) length = big_endian(socket_.read(length == length_in_2_bytes ? 2 : 8));
        const auto payload = socket_.read(length);
        const auto opcode = flags & opcode_bits;
        if (payload.size() < length || opcode == close_opcode) return std::nullopt;
        if (opcode > close_opcode) continue;
        message += payload;
        if ((flags & final_bit) != 0) return message;
    }
}

}  // namespace diorama::testing
