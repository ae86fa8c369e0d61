#include "tests/support/raw_peer.hpp"

#include <algorithm>

#include "protocol/codec/wire.hpp"

namespace diorama::testing {

using protocol::Message;

std::string bytes_of(const Message& message) {
    const auto frame = protocol::encode(message);
    return {frame.bytes().begin(), frame.bytes().end()};
}

RawPeer::RawPeer(const Address& address, Transport transport) : frames_{address, transport} {}
RawPeer::RawPeer(RawPeer&& other) noexcept = default;
RawPeer& RawPeer::operator=(RawPeer&& other) noexcept = default;
RawPeer::~RawPeer() = default;

void RawPeer::send(const Message& message) { frames_.send(bytes_of(message)); }

protocol::Welcome RawPeer::hello(protocol::Hello hello) {
    if (hello.version == 0) hello.version = protocol::version;
    send(std::move(hello));
    return expect<protocol::Welcome>();
}

std::optional<Message> RawPeer::receive() {
    if (kept_.empty()) return read();
    auto message = std::move(kept_.front());
    kept_.pop_front();
    return message;
}

std::optional<Message> RawPeer::read() {
    // Heartbeats keep the socket's own timeout from ever passing.
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (const auto frame = frames_.receive()) {
        auto message = protocol::decode({reinterpret_cast<const std::uint8_t*>(frame->data()), frame->size()}).value();
        if (!std::holds_alternative<protocol::Heartbeat>(message)) return message;
        if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error{"the server sent only heartbeats"};
    }
    return std::nullopt;
}

Message RawPeer::take(bool (*wanted)(const Message&)) {
    if (const auto found = std::ranges::find_if(kept_, wanted); found != kept_.end()) {
        auto message = std::move(*found);
        kept_.erase(found);
        return message;
    }
    while (auto message = read()) {
        if (wanted(*message)) return std::move(*message);
        if (const auto* failure = std::get_if<protocol::Failure>(&*message)) throw ResultError{failure->error};
        kept_.push_back(std::move(*message));
    }
    throw std::runtime_error{"the connection ended before the expected message"};
}

}  // namespace diorama::testing
