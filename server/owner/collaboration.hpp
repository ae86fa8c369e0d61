// What an Authority keeps for the sake of its several users.
#pragma once

#include "server/collab/guard.hpp"
#include "server/collab/ties.hpp"

namespace diorama::server {

struct Collaboration {
    explicit Collaboration(Editor& editor) : guard{editor}, ties{editor} {}

    /// Locks and ties end with their nodes.
    void forget_dead(const Editor& editor) {
        if (std::exchange(deaths_seen, editor.deaths()) == editor.deaths()) return;
        guard.locks().forget_dead();
        ties.forget_dead();
    }

    Guard guard;
    Ties ties;
    std::uint64_t deaths_seen = 0;
};

}  // namespace diorama::server
