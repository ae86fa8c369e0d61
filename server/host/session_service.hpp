// How assets and rendering take their own messages from a connection.
#pragma once

#include <functional>
#include <memory>

#include "protocol/messages.hpp"
#include "server/access/caller.hpp"
#include "server/link.hpp"

namespace diorama::server {

class SceneOwner;

struct SessionContext {
    std::shared_ptr<Link> link;
    /// It has what each message that reaches the service needs.
    Caller caller;
    std::string user;
    std::string scene;
    /// The caller's secret, for asking another daemon in its name. Never log it.
    std::string token;
    ConnectionId peer{};
    /// The Hello had a cluster's key.
    bool passed_on = false;
    /// Runs a job on the connection's scene, after its earlier messages have been received there.
    /// Empty if the Hello named no scene.
    std::function<void(std::function<void(SceneOwner&)>)> post{};
};

/// It is made at the Hello and destroyed with the connection. Calls come one at a time, and must not block.
class SessionService {
public:
    virtual ~SessionService() = default;
    /// Returns false, with both arguments untouched, if the message is not one of its own.
    virtual bool handle(protocol::Message& message, InputTicket& ticket) = 0;
};

using ServiceFactory = std::function<std::unique_ptr<SessionService>(SessionContext)>;

}  // namespace diorama::server
