// A real scene owner, with honest subscribers and a journal that must agree with it whatever the input did.
#pragma once

#include "tests/fuzz/targets/checks.hpp"

namespace diorama::fuzz {

class WitnessedScene {
public:
    /// It starts as furniture().
    explicit WitnessedScene(ClockKind clock = ClockKind::manual);

    [[nodiscard]] server::SceneOwner& owner() const { return *theatre_.owner; }
    [[nodiscard]] server::Metrics& metrics() { return theatre_.metrics; }
    [[nodiscard]] const std::vector<server::Record>& journal() const { return theatre_.journal; }

    /// Lets a tick's time pass, syncs the journal, and has the subscribers read.
    void settle();
    /// Closes the scene, and compares it with its subscribers and with a replay of its journal.
    void close_and_check();

private:
    server::Theatre theatre_;
    std::shared_ptr<server::TestPeer> sees_all_;
    std::shared_ptr<server::TestPeer> sees_arm_;
};

/// The scene's nodes, and under the root's id its revision, its clock, and all that its scheduler holds.
server::Portrait portray_all(server::Authority& scene);

}  // namespace diorama::fuzz
