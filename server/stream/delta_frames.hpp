// Encodes one delta, as one frame or as chunks.
#pragma once

#include "protocol/messages.hpp"
#include "server/link.hpp"
#include "server/stream/delivery.hpp"
#include "server/stream/plan.hpp"
#include "server/stream/pose_writer.hpp"

namespace diorama::server {

struct EncodedDelta {
    Output output;
    /// What it counts for in a subscriber's window. A chunked one fills the window.
    std::size_t bytes = 0;
    bool empty = false;
};

// `heading` is the delta without its changes. What is large is encoded later, from a pin, on the thread that sends it.
// With `base`, changed poses are differences from it, unless the format is plain.
EncodedDelta encode_delta(protocol::Delta heading, Plan plan, const protocol::SceneState& state, Format format,
                          std::optional<PoseBase> base = {});
EncodedDelta encode_snapshot(protocol::Delta heading, std::vector<Slot> roots, const protocol::SceneState& state,
                             Format format);

}  // namespace diorama::server
