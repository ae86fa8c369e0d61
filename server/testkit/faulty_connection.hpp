// One connection's frames, on their way between the network and the session.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "server/runtime/pool.hpp"
#include "server/service.hpp"
#include "server/testkit/fault_plan.hpp"
#include "server/testkit/resyncer.hpp"
#include "server/testkit/trace.hpp"

namespace diorama::server {

/// Whose frames wait until they are released.
enum class Held : std::uint8_t { nobody, server, both };

/// What all connections share. Only `thread` touches the rest.
struct Weather {
    FaultPlan plan{};
    Held held = Held::nobody;
    std::array<std::uint64_t, all_faults.size()> fired{};
    std::map<std::string, std::uint64_t, std::less<>> connections_by_user{};
    Trace* trace = nullptr;
    Pool thread{1};
};

/// It is the session's link. The session and every decision run on the weather's thread, so they need no locks.
class FaultyConnection final : public Link, public std::enable_shared_from_this<FaultyConnection> {
public:
    FaultyConnection(Weather& weather, std::uint64_t number, std::shared_ptr<Link> wire)
        : weather_{weather}, number_{number}, wire_{std::move(wire)} {}

    // Any thread may call these.
    void send(std::vector<Output> outputs) override;
    void close() override;
    /// Where to cut a frame that the network is about to write.
    Cuts take_cuts(const protocol::Frame& frame);

    // Only the weather's thread calls the rest.
    void serve(std::unique_ptr<FrameHandler> session) { session_ = std::move(session); }
    void receive(protocol::Frame frame, InputTicket ticket);
    void on_fault(const Error& error);
    /// The socket has gone. The session gets what the client sent before that, unless it is held, and then ends.
    void end();

    void disconnect();
    void resync();
    /// Passes on every frame whose time has come.
    void pump();
    /// Frames count from 0 again, as they should for a new plan.
    void restart_count() { from_client_.count = from_server_.count = 0; }

private:
    struct Passenger {
        /// Empty for the end of the connection.
        protocol::Frame frame{};
        InputTicket ticket{};
        protocol::Message message{};
        /// Set once it has met its faults.
        std::optional<FramePlace> place{};
    };

    struct Lane {
        Sender sender;
        std::deque<Passenger> waiting{};
        std::uint64_t count = 0;
        Instant free_at{};
    };

    void collect_outputs();
    void queue_output(protocol::Frame frame);
    void identify(const protocol::Message& first);
    /// Whether it got anywhere.
    bool advance(Lane& lane);
    void meet_faults(Lane& lane, Passenger& passenger);
    void hold_for(Fault fault, const FramePlace& place, Lane& lane);
    void pass_to_session(const Passenger& passenger, const FramePlace& place);
    void pass_to_wire(const Passenger& passenger, const FramePlace& place);
    void count(Fault fault);

    Weather& weather_;
    std::uint64_t number_;
    std::shared_ptr<Link> wire_;

    std::mutex mutex_;
    std::vector<Output> outputs_;
    /// For frames that the network has been given. Each is kept alive, so its address is its own.
    std::deque<std::pair<protocol::Frame, Cuts>> cuts_;

    std::unique_ptr<FrameHandler> session_;
    Lane from_client_{Sender::client};
    Lane from_server_{Sender::server};
    Resyncer resyncer_;
    std::optional<std::uint64_t> key_;
    /// It has been of some use, so cutting it cannot starve the client.
    bool served_ = false;
    bool cut_ = false;
};

}  // namespace diorama::server
