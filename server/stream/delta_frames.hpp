// Encodes one delta, as one frame or as chunks.
#pragma once

#include "protocol/messages.hpp"
#include "server/link.hpp"
#include "server/stream/plan.hpp"

namespace diorama::server {

struct EncodedDelta {
    Output output;
    /// What it counts for in a subscriber's window. A chunked one fills the window.
    std::size_t bytes = 0;
    bool empty = false;
};

// `heading` is the delta without its changes. What is large is encoded later, from a pin, on the thread that sends it.
EncodedDelta encode_delta(protocol::Delta heading, Plan plan, const protocol::SceneState& state);
EncodedDelta encode_snapshot(protocol::Delta heading, std::vector<Slot> roots, const protocol::SceneState& state);

}  // namespace diorama::server
