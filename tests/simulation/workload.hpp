// Random batches, of every kind of command. Most are sound when they are written, and some are not once they arrive.
#pragma once

#include <diorama/commands.hpp>
#include <functional>

#include "tests/simulation/chronicle.hpp"
#include "tests/simulation/plan.hpp"

namespace diorama::simulation {

class Workload {
public:
    using Mint = std::function<std::optional<NodeId>()>;

    /// It is for one batch or view, of the scene as it is in `present`.
    Workload(Random& random, const Plan& plan, const Version& present, Mint mint = {});

    Batch batch();
    Batch transient_batch();
    /// Sorted. None for the whole scene.
    std::vector<NodeId> view();
    /// Enough nodes for a snapshot of several chunks. No other batch names them.
    static Batch ballast();

private:
    Command command();
    Command growth();
    Command move_or_death();
    Command transform();
    Command entity_command();
    Command scheduler_command();
    Command clip_command();
    Command other_command();

    op::CreateMany create_many();
    op::SetMany set_many();
    op::SetEntity set_entity();
    op::AddTimer add_timer();
    Batch commotion();
    Action any_action();
    Properties properties();

    void list_nodes(NodeId id);
    NodeId node();
    NodeRef reference(NodeId id);
    NodeRef reference() { return reference(node()); }
    /// By id alone, or by node and name.
    std::pair<NodeRef, EntityRef> entity();
    std::optional<NodeId> minted();
    std::string name();
    Vec3 vector();
    Vec3 factors();
    Quat turn();

    Random& random_;
    const Plan& plan_;
    const Version& present_;
    Mint mint_;
    /// Without the root, and with those that this batch has minted.
    std::vector<NodeId> nodes_;
};

}  // namespace diorama::simulation
