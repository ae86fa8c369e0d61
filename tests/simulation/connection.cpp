#include "tests/simulation/connection.hpp"

#include <diorama/limits.hpp>

namespace diorama::simulation {

Connection::Connection(World& world, Receiver client, server::Gauge& backlogs, const Accept& accept)
    : world_{world},
      up_{world,
          {"the server, from " + client.name + ",", [this](Bytes frame) { serve(frame); }, [this] { end_session(); }}},
      down_{world, std::move(client)},
      outbox_{std::make_shared<server::Outbox>(backlogs, [this] { write_later(10us); })},
      session_{accept(outbox_)} {}

void Connection::hang_up() {
    down_.abandon();
    up_.end();
}

void Connection::count_delta() {
    if (++deltas_ <= acknowledged_ + world_.plan.remembered.window_deltas) return;
    world_.fail("the server sent delta {} of a connection, having heard of only {}", deltas_, acknowledged_);
}

void Connection::serve(Bytes frame) {
    if (outbox_->closed()) return;
    // So that batches are not decoded twice.
    constexpr std::size_t acknowledgement_bytes_max = 64;
    const auto received = frame.size() <= acknowledgement_bytes_max ? read_as<protocol::Received>(frame) : std::nullopt;
    if (received) acknowledged_ = received->deltas;
    session_->on_frame(frame, {});
}

void Connection::close() {
    while (session_ && write_some()) {
    }
    end_session();
}

void Connection::die() {
    down_.cut();
    end_session();
}

void Connection::cut() {
    up_.cut();
    down_.cut();
}

void Connection::cut_half_open() {
    up_.stall(world_.random.between(60ms, 400ms));
    cut();
}

void Connection::stall(Duration time) { (world_.random.one_in(3) ? up_ : down_).stall(time); }

void Connection::fall_silent() {
    up_.stall(limits::silence_time + 5s);
    down_.stall(limits::silence_time + 5s);
}

void Connection::write_later(Duration delay) {
    if (!session_ || std::exchange(writing_, true)) return;
    world_.loop.after(delay, [this] {
        writing_ = false;
        if (!session_) return;
        // The scene moves on between a delta's chunks, which are encoded only now.
        if (write_some()) return write_later(world_.random.between(1ms, 10ms));
        if (outbox_->closed()) end_session();
    });
}

bool Connection::write_some() {
    constexpr std::size_t socket_bytes = 16 * limits::kibibyte;
    for (std::size_t written = 0; written < socket_bytes;) {
        const auto& frames = outbox_->next_write();
        if (frames.empty()) return false;
        for (const protocol::Frame& frame : frames) {
            down_.write(frame.bytes());
            written += frame.size();
        }
    }
    return true;
}

void Connection::end_session() {
    session_.reset();
    outbox_->abandon();
    up_.abandon();
    down_.end();
}

}  // namespace diorama::simulation
