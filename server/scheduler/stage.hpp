// What the parts of the scheduler share.
#pragma once

#include <vector>

#include "protocol/support.hpp"
#include "server/collab/guard.hpp"
#include "server/scheduler/scheduler.hpp"

namespace diorama::server {

class Stage {
public:
    Stage(Editor& editor, Guard& guard) : editor{editor}, guard{guard} {}

    [[nodiscard]] const protocol::SceneState& state() const { return editor.state(); }
    [[nodiscard]] std::optional<Slot> find(NodeId node) const { return editor.scene().find(node); }
    [[nodiscard]] bool paused(Slot slot) const { return state().traits[slot].paused; }

    /// For what the open transaction starts.
    [[nodiscard]] Mandate mandate() const { return {actor->rights.token, actor->rights.subtree}; }
    /// Refuses to change what runs on a node that someone else has locked.
    Status check_unlocked(Transaction& transaction, Slot slot) const { return guard.check(transaction, *actor, slot); }
    Status check_unlocked(Transaction& transaction, NodeId node) const {
        const auto slot = transaction.find(node);
        return slot ? check_unlocked(transaction, *slot) : Status{};
    }

    Serial next_serial() { return last_serial = Serial{raw(last_serial) + 1}; }

    /// A slot that was never marked has nothing scheduled, which makes most deaths and clones free.
    void mark(Slot slot) {
        if (slot >= marked_.size()) marked_.resize(std::max<std::size_t>(slot + 1, 2 * marked_.size()));
        marked_[slot] = true;
    }
    [[nodiscard]] bool marked(Slot slot) const { return slot < marked_.size() && marked_[slot]; }

    Editor& editor;
    Guard& guard;
    /// Of the open transaction.
    const Actor* actor = nullptr;
    Serial last_serial{};

private:
    std::vector<bool> marked_;
};

/// On whose behalf an action, a playback or a timer writes.
Actor actor_of(const auto& started) {
    return {started.author, {started.mandate.token, Role::editor, started.mandate.subtree}};
}

/// The error for stored changes that cannot be applied.
inline Error damaged(std::string_view problem) {
    return make_error(Errc::damaged, "the scheduler's stored state is damaged: {}", problem);
}

/// One step of a field's path: "keys[2]".
inline std::string element(std::string_view list, std::size_t index) { return fmt::format("{}[{}]", list, index); }

}  // namespace diorama::server
