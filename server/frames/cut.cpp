#include "server/frames/cut.hpp"

#include <diorama/limits.hpp>

#include "server/stream/planner.hpp"

namespace diorama::server {
namespace {

/// The most that a scene's own thread writes.
constexpr std::size_t immediate_cut_bytes = 256 * limits::kibibyte;
/// A pin shares its pages with the scene until the scene changes them, which it does mostly to poses and worlds.
constexpr std::size_t pinned_node_bytes = sizeof(Pose) + sizeof(protocol::Affine);

void append_chunk(protocol::Changes& changes, protocol::Changes chunk) {
    protocol::for_each_change_column([&](auto column) { (changes.*column).append(std::move(chunk.*column)); });
    changes.destroyed.insert(changes.destroyed.end(), chunk.destroyed.begin(), chunk.destroyed.end());
    changes.left.insert(changes.left.end(), chunk.left.begin(), chunk.left.end());
}

}  // namespace

Cut::Cut(protocol::Scene& scene, const ChangeIndex& index, Slot top, std::optional<Revision> since)
    : top_{top}, snapshot_{!since || *since < index.horizon} {
    if (since && !snapshot_) {
        const View view{{scene.state().ids[top]}};
        const Baseline baseline{view, *since};
        writer_.emplace(Planner{scene, index, baseline, view}.plan(protocol::Detail::shared), protocol::Detail::shared);
        changes_ = writer_->next(scene.state(), immediate_cut_bytes);
        if (writer_->done()) {
            writer_.reset();
            return;
        }
    }
    pin_ = scene.pin();
}

std::size_t Cut::weight_bytes() const {
    return changes_.weight_bytes() + (pin_ ? pin_->node_count * pinned_node_bytes : 0);
}

protocol::Changes Cut::finish() && {
    if (const auto pin = std::exchange(pin_, std::nullopt)) {
        if (!writer_) writer_.emplace(plan_snapshot(*pin, {top_}), protocol::Detail::shared);
        append_chunk(changes_, writer_->next(*pin, SIZE_MAX));
    }
    return std::move(changes_);
}

}  // namespace diorama::server
