// Applies a batch to the model, by the rules of docs/commands.md.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/scene_info.hpp>

#include "tests/simulation/model.hpp"

namespace diorama::simulation {

/// What a batch should do.
struct Forecast {
    struct Refusal {
        Errc code{};
        std::size_t command = 0;
    };

    /// It counts for nothing if there is a refusal.
    Model model;
    std::optional<Refusal> refusal{};
    /// With no revision and no author.
    std::vector<Event> events{};
    std::vector<NodeId> created{};
    std::vector<EntityId> entities{};

    /// The poses of these come from arithmetic, so the server's may differ in their last bits.
    std::set<NodeId> rounded{};
    /// The poses and pre_matrices of these follow from world values, which the model does not have.
    std::set<NodeId> unknown_poses{};
    /// It is an undo or a redo, so the model cannot tell what it does.
    bool unknown = false;
    /// It starts something that may change the scene at any tick.
    bool schedules = false;
};

/// Where the server chooses an id, it is taken from `receipt`, as far as that goes.
Forecast interpret(const Model& model, const Batch& batch, const Receipt& receipt);

/// True if the server may refuse the command with that code for a reason that the model does not know.
bool only_the_server_can_judge(const Command& command, Errc code);

}  // namespace diorama::simulation
