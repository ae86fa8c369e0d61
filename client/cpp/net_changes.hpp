// What listeners are told when predictions are taken back, a delta is applied, and predictions are made again.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "protocol/delta/change_report.hpp"

namespace diorama::client {

/// It goes by id, because a predicted node has another slot each time that it is made.
class NetChanges {
public:
    /// Call it for each node that a prediction has touched, before the predictions are taken back.
    void remember(const protocol::Scene& scene, NodeId id);
    /// Call it once they are.
    void see_confirmed(const protocol::Scene& scene);

    /// Joins what the delta did with what the new predictions did, and starts afresh.
    std::vector<NodeChange> finish(const protocol::Scene& scene, std::vector<NodeChange> confirmed,
                                   std::vector<NodeChange> predicted);

private:
    struct Remembered {
        protocol::ChangeReport::Earlier shown{};
        /// Set if a prediction had put it last among its siblings. It is 0 for a predicted node.
        std::optional<std::uint64_t> confirmed_arrival{};
        bool keeps_order = false;
        bool told_gone = false;
    };

    Remembered* find(NodeId id);
    void add(protocol::ChangeReport::Earlier shown);
    void fold_into_predicted(std::vector<NodeChange>& confirmed, std::vector<NodeChange>& predicted);
    void find_kept_order(const protocol::Scene& scene);
    void compare(const protocol::Scene& scene, std::vector<NodeChange>& out) const;

    std::vector<Remembered> nodes_;
    absl::flat_hash_map<NodeId, std::size_t> positions_;
};

}  // namespace diorama::client
