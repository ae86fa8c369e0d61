// Samples the playing clips of one tick, and blends them into their nodes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "server/scheduler/stage.hpp"

namespace diorama::server {

/// Each node is written once, so a pose that comes out as it was is not a change.
class ClipMixer {
public:
    explicit ClipMixer(Stage& stage) : stage_{stage} {}

    /// Starts the nodes of an offset clip from their initial state. Call it for every clip before any apply().
    void reset(const Clip& clip, const Actor& actor);
    void apply(const Clip& clip, const Playback& playback);
    /// Writes the result, and is then ready for the next tick.
    void write();

private:
    struct Target {
        Slot slot = root_slot;
        Pose pose{};
        std::vector<float> morph_weights{};
    };

    /// Null if the node is dead, or the actor may not write to it. Valid until the next call.
    Target* target_of(NodeId node, const Actor& actor);
    void write_morph_weights(const Target& target);

    Stage& stage_;
    std::vector<Target> targets_;
    absl::flat_hash_map<NodeId, std::size_t> indices_;
};

}  // namespace diorama::server
