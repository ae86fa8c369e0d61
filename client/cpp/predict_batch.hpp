// Runs one batch on a replica, with the commands' own code.
#pragma once

#include <functional>

#include "protocol/edit/editor.hpp"

namespace diorama::client {

/// Gives an id to each node and entity that the batch makes by a command with room for one, so that the predicted
/// node is the real one. If `mint` has too few, the server chooses.
void mint_missing_ids(Batch& batch, const std::function<std::optional<IdRange>(std::uint64_t count)>& mint);

/// False for a batch that no replica can predict: an invalid one, or one that needs what only the server has.
bool predictable(const Batch& batch);

struct Surroundings {
    SceneClock clock{};
    /// The view's roots, sorted. Empty for the whole scene.
    std::vector<NodeId> view{};
    /// The subtree that the token is confined to.
    NodeId subtree = root_id;
};

/// Returns the nodes that the batch names, which it may have left as they were. It fails if the server would refuse
/// the batch, must choose an id for it, or knows more of its nodes than the view does. Part of it may then be done.
Result<std::vector<NodeId>> predict_batch(protocol::Editor& editor, const Batch& batch, const Surroundings& around);

}  // namespace diorama::client
