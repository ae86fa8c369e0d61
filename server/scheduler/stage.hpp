// What the parts of the scheduler share.
#pragma once

#include <vector>

#include "protocol/support.hpp"
#include "server/scheduler/scheduler.hpp"

namespace diorama::server {

class Stage {
public:
    explicit Stage(Editor& editor) : editor{editor} {}

    [[nodiscard]] const protocol::SceneState& state() const { return editor.state(); }
    [[nodiscard]] std::optional<Slot> find(NodeId node) const { return editor.scene().find(node); }
    [[nodiscard]] bool paused(Slot slot) const { return state().traits[slot].paused; }

    Serial next_serial() { return last_serial = Serial{raw(last_serial) + 1}; }

    /// A slot that was never marked has nothing scheduled, which makes most deaths and clones free.
    void mark(Slot slot) {
        if (slot >= marked_.size()) marked_.resize(std::max<std::size_t>(slot + 1, 2 * marked_.size()));
        marked_[slot] = true;
    }
    [[nodiscard]] bool marked(Slot slot) const { return slot < marked_.size() && marked_[slot]; }

    Editor& editor;
    Serial last_serial{};

private:
    std::vector<bool> marked_;
};

/// The error for stored changes that cannot be applied.
inline Error damaged(std::string_view problem) {
    return make_error(Errc::damaged, "the scheduler's stored state is damaged: {}", problem);
}

/// One step of a field's path: "keys[2]".
inline std::string element(std::string_view list, std::size_t index) { return fmt::format("{}[{}]", list, index); }

}  // namespace diorama::server
