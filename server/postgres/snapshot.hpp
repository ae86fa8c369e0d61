// Reading the store as of one moment.
#pragma once

#include "server/postgres/sessions.hpp"

namespace diorama::server::postgres {

Result<std::unique_ptr<store::Snapshot>> take_snapshot(Readers& readers);

}  // namespace diorama::server::postgres
