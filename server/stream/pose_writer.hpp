// Writes the poses of a plan as the `packed` bytes of its chunks.
#pragma once

#include <diorama/scene_info.hpp>
#include <optional>
#include <tuple>

#include "protocol/delta/earlier_poses.hpp"
#include "server/stream/plan.hpp"

namespace diorama::server {

/// The poses that a replica holds: those at a revision that `poses` remembers.
struct PoseBase {
    const protocol::EarlierPoses* poses = nullptr;
    Revision revision{};
};

class PoseWriter {
public:
    /// Takes the changed poses out of `plan`, and copies what it needs from `base`. With none, values are absolute.
    PoseWriter(Plan& plan, Encoding encoding, std::optional<PoseBase> base);

    /// Packs the poses that it takes out of `whole_nodes`, and then changed ones, up to about `bytes_max` a field.
    std::vector<std::uint8_t> next(const protocol::SceneState& state, protocol::Changes& whole_nodes,
                                   std::size_t bytes_max);
    [[nodiscard]] bool done() const { return written_ >= longest_; }

private:
    template <class Field>
    struct Rows {
        std::vector<Slot> slots;
        /// One for each slot, or none.
        std::vector<typename Field::Value> earlier;
    };

    Encoding encoding_;
    std::tuple<Rows<field::Position>, Rows<field::Orientation>, Rows<field::Scale>> changed_;
    /// The fields advance together, so that those which changed on the same nodes can share their handles.
    std::size_t written_ = 0;
    std::size_t longest_ = 0;
};

}  // namespace diorama::server
