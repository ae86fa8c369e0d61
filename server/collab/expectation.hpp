// Preconditions.
#pragma once

#include "server/collab/provenance.hpp"

namespace diorama::server {

/// Call it before the transaction changes anything. Where it cannot tell, it refuses.
Status check_expectation(Transaction& transaction, const Provenance& provenance, const op::Expect& expect);

}  // namespace diorama::server
