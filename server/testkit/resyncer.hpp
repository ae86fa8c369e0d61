// Forces a replacing snapshot on a subscriber, by subscribing again in its name from a point that cannot be resumed.
#pragma once

#include <deque>
#include <optional>

#include "protocol/frame.hpp"
#include "protocol/messages.hpp"

namespace diorama::server {

/// It must see each message of one connection, in order.
class Resyncer {
public:
    void on_request(const protocol::Message& message);
    /// False if the message answers take_request(), and so is not for the client.
    bool on_answer(const protocol::Message& message);

    /// It does nothing for a connection that has never asked to subscribe.
    void want() { wanted_ = current_ || !unanswered_.empty(); }
    /// The frame to pass to the server. There is none unless one is wanted and the view is settled.
    std::optional<protocol::Frame> take_request();

private:
    std::deque<protocol::Subscribe> unanswered_;
    /// With the ids of its roots.
    std::optional<protocol::Subscribe> current_;
    /// The first of `unanswered_` came from take_request().
    bool own_is_first_ = false;
    bool wanted_ = false;
};

}  // namespace diorama::server
