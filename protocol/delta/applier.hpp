// The one function that applies effects, for replicas and for the journal alike.
#pragma once

#include <diorama/limits.hpp>
#include <diorama/result.hpp>
#include <diorama/tree.hpp>
#include <vector>

#include "protocol/changes.hpp"
#include "protocol/delta/change_report.hpp"

namespace diorama::protocol {

/// Handles are below it. A batch can hold on to the slots of all it destroyed while it creates as many again.
inline constexpr std::size_t handle_end = 4 * limits::nodes;

/// Remembers what the handles of one stream of Changes stand for.
class Applier {
public:
    /// A replica has no use for initial states, so only Detail::stored keeps them.
    explicit Applier(Scene& scene, Detail detail = Detail::shared) : scene_{scene}, detail_{detail} {}

    /// With `replace`, every node that `changes` does not bind is destroyed. If `report` is given, it gains what a
    /// listener should be told: only what differs, so a node that is sent again unchanged is not mentioned.
    /// Fails with `malformed` if the changes do not fit the scene, which must then be thrown away.
    Status apply(const Changes& changes, bool replace = false, std::vector<NodeChange>* report = nullptr);

private:
    class Pass;

    Scene& scene_;
    Detail detail_;
    std::vector<Slot> slots_;
    ChangeReport report_;
};

}  // namespace diorama::protocol
