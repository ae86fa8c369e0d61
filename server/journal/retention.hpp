// Decides what of a scene's entries to drop next. Each call gives one commit's worth, and none once all is done.
#pragma once

#include "server/journal/journal.hpp"
#include "server/journal/record_codec.hpp"
#include "server/journal/timeline.hpp"

namespace diorama::server::journal {

/// History goes in stretches from one checkpoint to the next, and at every point each entry left can be rebuilt.
Result<Writes> next_expired(Timeline& timeline, const Retention& retention, std::int64_t now_us);

/// For a scene that is not live. The last drop takes its row, and the next call fails with `not_found`.
Result<Writes> plan_purge(store::Store& store, store::SceneUid scene);

}  // namespace diorama::server::journal
