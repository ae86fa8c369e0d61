// Keeps the recent poses of the nodes that move, to show them between one delta and the next.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <diorama/scene_info.hpp>
#include <diorama/tree.hpp>
#include <functional>
#include <span>

#include "protocol/model/scene.hpp"
#include "protocol/support.hpp"

namespace diorama::client {

class Interpolator {
public:
    using Seconds = std::chrono::duration<double>;
    /// True for a node that is to be shown as it is.
    using Exempt = std::function<bool(NodeId)>;

    static constexpr Seconds longest_delay{30};

    /// Deltas are expected `period` apart. Nodes are shown as they were `delay` ago, by default two periods.
    void set_pace(Seconds period, std::optional<Seconds> delay);

    struct Arrival {
        Instant time{};
        SceneClock clock{};
        /// The delta does not follow on from the last: it is a snapshot, or the first of a connection.
        bool cut = false;
    };
    /// Call it after each delta, on the confirmed scene.
    void observe(const protocol::Scene& scene, std::span<const NodeChange> changes, const Arrival& arrival,
                 const Exempt& exempt);

    /// Puts the moving nodes where they are to be seen at `time`, until put_back().
    void pose_at(protocol::Scene& scene, Instant time, const Exempt& exempt);
    void put_back(protocol::Scene& scene);

    /// How many poses it keeps, beyond the latest of each node.
    [[nodiscard]] std::size_t samples() const;

private:
    struct Sample {
        Instant time{};
        Pose pose{};
    };
    /// In rising time. The last is the node's confirmed pose.
    using Track = std::vector<Sample>;

    Instant time_of(const Arrival& arrival);
    void extend(Track& track, const Pose& before, const Sample& sample) const;
    void forget_before(Instant time);

    Instant::duration period_{};
    Instant::duration delay_{};
    Instant last_time_{};
    SceneClock last_clock_;
    /// By slot. A delta does not say where a resting node was.
    protocol::Column<Pose> latest_;
    absl::flat_hash_map<NodeId, Track> tracks_;
    std::vector<std::pair<protocol::Slot, Pose>> displaced_;
};

}  // namespace diorama::client
