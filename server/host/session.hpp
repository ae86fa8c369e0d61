// One FlatBuffers connection, from its Hello to its end.
#pragma once

#include "server/access/tokens.hpp"
#include "server/host/directory.hpp"
#include "server/host/session_service.hpp"
#include "server/service.hpp"

namespace diorama::server {

/// `directory` and `tokens` must outlive it. A token in the Hello comes before the peer's.
std::unique_ptr<FrameHandler> make_session(Directory& directory, const Tokens& tokens, std::shared_ptr<Link> link,
                                           const Peer& peer, std::vector<ServiceFactory> services);

/// Tells the peer why, and closes the connection.
void end_with(Link& link, const Error& error);

Error hello_comes_first();
/// Checks a Hello and its token, and gives it the token's user.
Result<Caller> admit(const Tokens& tokens, protocol::Hello& hello);

/// Those that the caller may open, sorted by name. It may wait for the database.
Result<std::vector<SceneInfo>> scenes_of(const Directory& directory, const Caller& caller);

}  // namespace diorama::server
