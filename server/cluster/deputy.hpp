// Where relays and render workers step in, before a connection or a request goes to its scene's owner.
#pragma once

#include "protocol/messages.hpp"
#include "server/access/caller.hpp"
#include "server/service.hpp"

namespace diorama::server {

/// What a connection or a request is about. The caller has passed the check of its Hello or its route.
struct Errand {
    std::string scene;
    Caller caller;
    /// Such as "/v1/scenes/{scene}/frame". Empty for a connection.
    std::string route{};
    /// Another member sent it here, with the cluster's key.
    bool passed_on = false;
};

/// It is offered all that names a scene, whoever owns that. Any thread calls it, and it must not block.
class Deputy {
public:
    virtual ~Deputy() = default;
    /// Null to decline. Otherwise the handler gets every frame after the Hello, whose token is the one that counts.
    virtual std::unique_ptr<FrameHandler> take_connection(const Errand& errand, const protocol::Hello& hello,
                                                          const std::shared_ptr<Link>& link) = 0;
    /// Returns false, with both untouched, to decline.
    virtual bool take_request(const Errand& errand, HttpRequest& request, HttpReply& reply) = 0;
};

}  // namespace diorama::server
