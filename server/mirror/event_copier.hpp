// Keeps the events of an owner's deltas for a relay's subscribers.
#pragma once

#include "protocol/messages.hpp"
#include "server/editing.hpp"
#include "server/stream/event_log.hpp"

namespace diorama::server {

/// `delta` has just brought the editor's tree on from `since`.
/// A delta shows only where nodes ended up, so an event whose node may have been elsewhere is marked as unplaced.
void copy_events(protocol::Delta delta, Revision since, Editor& editor, EventLog& log);

}  // namespace diorama::server
