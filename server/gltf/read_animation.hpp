// A channel of an animation, as a track.
#pragma once

#include <diorama/animation.hpp>

#include "server/gltf/buffers.hpp"

namespace diorama::server::gltf {

/// The track has no node yet. `morph_targets` is how many its node has.
Track read_track(Buffers& buffers, const Field& sampler, Path path, std::size_t morph_targets);

}  // namespace diorama::server::gltf
