// A checksum shows that a record is as it was written, and not that Diorama wrote it. These keep one that was forged
// from reaching an assertion or a loop. They pass whatever any release can have written.
#pragma once

#include "server/owner/record.hpp"

namespace diorama::server {

/// Fails with `damaged`.
Status check_record(const Record& record);

/// One more than the highest of the server's own ids that the record gives to anything.
std::uint64_t server_ids_used_by(const Record& record);

}  // namespace diorama::server
