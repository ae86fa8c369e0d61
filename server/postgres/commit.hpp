// Turns writes into one transaction, in which every write to a scene is fenced.
#pragma once

#include "server/postgres/claims.hpp"
#include "server/postgres/sessions.hpp"

namespace diorama::server::postgres {

/// It adds the scenes that it creates to `claims`, and removes those that it drops.
Status commit_writes(Session& session, Claims& claims, std::span<const store::Write> writes);

}  // namespace diorama::server::postgres
