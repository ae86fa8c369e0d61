// Reverts one step inside a transaction, as far as it is still its author's work.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "server/collab/provenance.hpp"
#include "server/scheduler/scheduler.hpp"
#include "server/undo/reversal.hpp"

namespace diorama::server {

/// What it leaves alone goes into the receipt's `skipped`. It fails only at a limit of the batch or of the scene.
class Reverter {
public:
    Reverter(Transaction& transaction, Scheduler& scheduler, Provenance& provenance, const Author& author)
        : transaction_{transaction},
          editor_{transaction.editor},
          state_{transaction.state()},
          scheduler_{scheduler},
          provenance_{provenance},
          author_{author} {}

    /// Call it for each batch of the step, newest first.
    Status revert(const Reversal& batch);
    /// After the commit, gives the reverted properties their earlier origins, and makes `back` expect those.
    void finish(Reversal& back);

private:
    // reverter.cpp
    template <class Field>
    void revert_field();
    void revert_attributes();
    Status revert_metadata();
    [[nodiscard]] Writing writing(Slot slot, const Property& property) const;
    [[nodiscard]] bool is_own(const Writing& writing) const;
    [[nodiscard]] bool may_revert(Slot slot, const Row& row, const Property& property) const;
    /// The row's node, if the property may be reverted. Otherwise it says why not.
    std::optional<Slot> claim(const Row& row, const Property& property);
    void give_back(const Row& row, const Property& property);
    void skip(Obstacle obstacle);
    void skip(Slot slot, const Property& property);
    void skip_missing(NodeId node, std::string_view property, NodeId missing);
    [[nodiscard]] bool may_report() const;

    // reverter_tree.cpp
    Status revive();
    Status revive(const DeadRow& row);
    Status move_back();
    Status destroy_created();
    bool holds_others_work(Slot slot);

    // reverter_entities.cpp
    Shared<Entities> entities_to_revive(NodeId node, const Shared<Entities>& entities);
    void find_stranded();
    void strand_homeless();
    bool holds_stranded(Slot slot);
    Status remove_entities();
    Status put_back_entities();
    bool put_back(Slot slot, const EntityRow& row);

    Transaction& transaction_;
    Editor& editor_;
    const protocol::SceneState& state_;
    Scheduler& scheduler_;
    Provenance& provenance_;
    const Author& author_;

    const Reversal* batch_ = nullptr;
    /// The origins that properties will have, which the step's earlier batches must already see.
    absl::flat_hash_map<PropertyKey, Revision> origins_;
    absl::flat_hash_set<NodeId> reported_missing_;
    /// Entities of revived nodes that are still on the nodes that the batch moved them to.
    std::vector<EntityRow> withheld_;
    /// Entities that cannot become what they were, and so stay where and as they are.
    absl::flat_hash_set<EntityId> stranded_;
};

}  // namespace diorama::server
