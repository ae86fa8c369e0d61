// A Core with a scripted server, in simulated time.
#pragma once

#include <catch2/catch.hpp>

#include "client/cpp/core.hpp"
#include "protocol/codec/wire.hpp"

namespace diorama::client::scripted {

using namespace protocol;
using namespace std::chrono_literals;
using Log = std::vector<std::string>;

inline const Welcome first_welcome{
    version, {SceneUid{7}, ClientId{3}}, Epoch{1}, {.tick_rate = default_tick_rate}, {1000, 1000 + IdStock::refill}, 8,
    4096};
inline const Error cut{Errc::unavailable, "cut"};

/// A delta that creates one node under the root. Its handle is its id.
inline Delta creating(std::uint64_t revision, Handle node, bool snapshot = false) {
    Delta delta{.revision = Revision{revision}, .snapshot = snapshot};
    delta.changes.bound.add(node, NodeId{node});
    delta.changes.places.add(node, {root_id, node});
    return delta;
}

struct Script {
    explicit Script(ClientOptions options = {.scene = "lab"}) : core{std::move(options)} {}

    void hear(const Message& message) {
        core.on_frame(encode(message).bytes(), now);
        deliver();
    }

    void deliver() {
        for (const auto& notice : core.take_notices()) {
            if (const auto* completion = std::get_if<Completion>(&notice)) (*completion)();
            if (const auto* update = std::get_if<Update>(&notice)) updates.push_back(*update);
        }
    }

    /// The messages of one type that the core has sent since they were last asked for.
    template <class Wanted>
    std::vector<Wanted> sent() {
        for (const auto& frame : core.take_frames(now)) wire.push_back(decode(frame.bytes()).value());
        std::vector<Wanted> found;
        std::erase_if(wire, [&](const Message& message) {
            const auto* wanted = std::get_if<Wanted>(&message);
            if (wanted) found.push_back(*wanted);
            return wanted != nullptr;
        });
        return found;
    }

    template <class Wanted>
    Wanted only() {
        const auto found = sent<Wanted>();
        REQUIRE(found.size() == 1);
        return found.front();
    }

    /// Connects, and returns the subscription, which it has granted. No delta has come yet.
    Subscribe greet(const Welcome& welcome = first_welcome, std::vector<NodeId> roots = {}) {
        core.on_connected(now);
        hello = only<Hello>();
        hear(welcome);
        auto request = only<Subscribe>();
        hear(Subscribed{request.request, std::move(roots)});
        return request;
    }

    void join() {
        greet();
        hear(creating(1, 1, true));
    }

    void lose() {
        core.on_disconnected(cut, now);
        wire.clear();
        deliver();
    }

    void pass(Instant::duration time) {
        core.advance(now += time);
        deliver();
    }

    template <class Outcome>
    Reply<Outcome> logged(const std::string& name) {
        return [this, name](const Outcome& outcome) {
            log.push_back(name + ' ' + std::string{outcome ? "ok" : to_string(outcome.error().code)});
        };
    }

    Ticket submit() {
        return core.submit({}, {logged<Result<Receipt>>("applied"), logged<Result<Receipt>>("durable")}).value();
    }

    Core core;
    Instant now{1h};
    Hello hello;
    std::vector<Message> wire;
    std::vector<Update> updates;
    Log log;
};

}  // namespace diorama::client::scripted
