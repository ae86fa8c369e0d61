// One direction of a connection: bytes arrive in order, but late, and in pieces of any size.
#pragma once

#include <span>

#include "client/cpp/transport/frame_splitter.hpp"
#include "protocol/codec/wire.hpp"
#include "tests/simulation/world.hpp"

namespace diorama::simulation {

using Bytes = std::span<const std::uint8_t>;

/// Nothing if it is another message.
template <class Wanted>
std::optional<Wanted> read_as(Bytes frame) {
    auto message = protocol::decode(frame);
    auto* const wanted = message ? std::get_if<Wanted>(&*message) : nullptr;
    return wanted == nullptr ? std::nullopt : std::optional{std::move(*wanted)};
}

struct Receiver {
    /// For the trace.
    std::string name;
    std::function<void(Bytes frame)> on_frame;
    std::function<void()> on_end;
};

/// It must last as long as the loop runs.
class Pipe {
public:
    Pipe(World& world, Receiver receiver) : world_{world}, receiver_{std::move(receiver)} {}

    void write(Bytes bytes);
    /// The receiver is told once it has all that was written.
    void end();
    /// The same, but any of what is on its way may be lost.
    void cut();
    void stall(Duration time) { stalled_until_ = std::max(stalled_until_, world_.loop.now() + time); }
    /// The receiver is told nothing more.
    void abandon() { ended_ = abandoned_ = true; }

private:
    void schedule();
    void deliver();

    World& world_;
    Receiver receiver_;
    std::vector<std::uint8_t> on_its_way_;
    client::FrameSplitter splitter_;
    Instant stalled_until_{};
    bool scheduled_ = false;
    bool ended_ = false;
    bool abandoned_ = false;
};

}  // namespace diorama::simulation
