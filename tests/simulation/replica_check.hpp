// Holds one client's stream of deltas to what docs/protocol.md promises of it.
#pragma once

#include "client/cpp/core.hpp"
#include "tests/simulation/chronicle.hpp"
#include "tests/simulation/world.hpp"

namespace diorama::simulation {

class ReplicaCheck {
public:
    /// `reports` is whether the core lists the changes of each delta.
    ReplicaCheck(World& world, const Chronicle& chronicle, client::Core& core, const ClientOptions& options,
                 bool reports);

    /// Views are granted in order, but a refusal can pass a grant that waits for its delta.
    void on_view_asked(std::vector<NodeId> roots) { views_.push_back(std::move(roots)); }
    void on_view_answered(const std::vector<NodeId>& roots, bool granted);
    void on_welcome(protocol::Epoch epoch);
    void on_delta(const client::Update& update);
    /// No part of a delta may show.
    void on_disconnected();

    [[nodiscard]] bool filled() const { return shown_ != nullptr; }
    /// True if the replica has reached that revision, or no delta is needed to make it the scene as it is now.
    [[nodiscard]] bool caught_up_with(Revision revision);

private:
    void check_tree(const Sight& sight);
    void check_snapshot(const client::Update& update);
    void check_changes(const Sight& then, const Sight& now, const client::Update& update);
    void check_events(const Sight& then, const Sight& now, const Version& reached, const client::Update& update);
    void count(const client::Update& update);
    void fail(std::string_view problem);

    World& world_;
    const Chronicle& chronicle_;
    client::Core& core_;
    const ClientOptions& options_;
    bool reports_;

    /// The last that was granted, and then those that await their answers.
    std::deque<std::vector<NodeId>> views_;
    protocol::Epoch epoch_{};
    /// What the last delta left.
    const Version* shown_ = nullptr;
    std::vector<NodeId> shown_roots_;
    protocol::Epoch shown_epoch_{};
};

}  // namespace diorama::simulation
