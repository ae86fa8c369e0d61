// The sending half of a connection, as the code with no I/O sees it.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "protocol/frame.hpp"

namespace diorama::server {

/// Frames that are encoded only as a socket takes them, so a large delta costs the scene's thread nothing.
class FrameSource {
public:
    virtual ~FrameSource() = default;
    /// The frame at `index`, or an empty one past the last. Any thread may call it.
    virtual protocol::Frame frame(std::size_t index) = 0;
};

using Output = std::variant<protocol::Frame, std::shared_ptr<FrameSource>>;

/// Any thread may call these, also after the connection has ended.
class Link {
public:
    virtual ~Link() = default;
    /// Queues the outputs in order, and gathers them into as few writes as it can.
    virtual void send(std::vector<Output> outputs) = 0;
    /// Ends the connection once what is queued has been written, or after a short grace.
    virtual void close() = 0;
};

/// Stands for input that has not been dealt with. A connection stops reading while too much of it is alive.
using InputTicket = std::shared_ptr<const void>;

}  // namespace diorama::server
