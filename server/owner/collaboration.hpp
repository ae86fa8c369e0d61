// What an Authority keeps for the sake of its several users.
#pragma once

#include "server/collab/guard.hpp"
#include "server/undo/history.hpp"
#include "server/undo/recorder.hpp"

namespace diorama::server {

struct Collaboration {
    explicit Collaboration(Editor& editor)
        : guard{editor}, ties{editor}, provenance{editor}, recorder{editor, provenance, ties} {}

    /// Locks and ties end with their nodes.
    void forget_dead(const Editor& editor) {
        if (std::exchange(deaths_seen, editor.deaths()) == editor.deaths()) return;
        guard.locks().forget_dead();
        ties.forget_dead();
    }

    Guard guard;
    Ties ties;
    Provenance provenance;
    UndoRecorder recorder;
    UndoHistory history;
    std::uint64_t deaths_seen = 0;
};

}  // namespace diorama::server
