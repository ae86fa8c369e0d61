// Refuses actions that cannot run.
#pragma once

#include <diorama/animation.hpp>
#include <diorama/result.hpp>

namespace diorama::server {

/// What limits the actions that a node can run.
struct ActionHost {
    bool is_root = false;
    Compose compose = Compose::matrix;
};

/// An error names its field by a path from the action: "actions[2].duration".
Status check_action(const Action& action, const ActionHost& host = {});

/// Respells the data of a checked action's events as subscribers get it.
void make_canonical(Action& action);

}  // namespace diorama::server
