// A relay's connections to another daemon, as the code with no I/O sees them.
#pragma once

#include <functional>
#include <memory>

#include "protocol/messages.hpp"
#include "server/link.hpp"

namespace diorama::server {

/// Destroying it hangs up, and its listener hears no more.
class Line {
public:
    virtual ~Line() = default;
    /// The ticket lives until the message has been written.
    virtual void send(const protocol::Message& message, InputTicket ticket) = 0;
};

/// These are called one at a time, and never from within a call to the line. Either may destroy the line.
struct LineListener {
    /// With the size of its frame. Heartbeats are left out.
    std::function<void(protocol::Message, std::size_t)> on_message;
    /// The last call. A Failure of the whole connection comes here.
    std::function<void(const Error&)> on_end;
};

/// Opens a line that starts with that Hello. It can be sent to at once.
using Dial = std::function<std::unique_ptr<Line>(protocol::Hello, LineListener)>;

}  // namespace diorama::server
