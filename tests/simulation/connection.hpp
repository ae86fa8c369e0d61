// Stands for a socket, between a client and the server's real session and outbox.
#pragma once

#include "server/net/outbox.hpp"
#include "server/service.hpp"
#include "tests/simulation/pipe.hpp"

namespace diorama::simulation {

/// It must last as long as the loop runs.
class Connection {
public:
    using Accept = std::function<std::unique_ptr<server::FrameHandler>(std::shared_ptr<server::Link>)>;

    Connection(World& world, Receiver client, server::Gauge& backlogs, const Accept& accept);

    // The client's end.
    void send(const protocol::Frame& frame) { up_.write(frame.bytes()); }
    void hang_up();
    /// A whole delta has arrived. It must lie within the window of what the server has been told.
    void count_delta();

    // The server's end.
    /// What the server has sent still arrives.
    void close();
    void die();

    // The network.
    void cut();
    /// The server notices only much later, and may then still get what the client had sent.
    void cut_half_open();
    void stall(Duration time);
    void fall_silent();

private:
    void serve(Bytes frame);
    void write_later(Duration delay);
    /// Returns true if the outbox may have more.
    bool write_some();
    void end_session();

    World& world_;
    Pipe up_;
    Pipe down_;
    std::shared_ptr<server::Outbox> outbox_;
    std::unique_ptr<server::FrameHandler> session_;
    bool writing_ = false;
    std::uint64_t deltas_ = 0;
    std::uint64_t acknowledged_ = 0;
};

}  // namespace diorama::simulation
