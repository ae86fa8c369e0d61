#include "server/mirror/event_copier.hpp"

#include <absl/container/flat_hash_map.h>

namespace diorama::server {
namespace {

/// Finds the nodes that may have had other ancestors in the course of the last delta.
class Wanderers {
public:
    Wanderers(Editor& editor, bool births_count) : editor_{editor}, births_count_{births_count} {}

    bool include(NodeId node) {
        const auto found = editor_.scene().find(node);
        if (!found) return true;
        std::vector<Slot> way;
        Slot slot = *found;
        for (; !answers_.contains(slot) && !has_arrived(slot); slot = editor_.state().parents[slot])
            way.push_back(slot);
        const bool answer = answers_.try_emplace(slot, true).first->second;
        for (const Slot below : way) answers_.emplace(below, answer);
        return answer;
    }

private:
    [[nodiscard]] bool has_arrived(Slot slot) const {
        const ChangeIndex& index = editor_.index();
        return index.places[slot] == editor_.revision() || (births_count_ && index.births[slot] == editor_.revision());
    }

    Editor& editor_;
    bool births_count_;
    absl::flat_hash_map<Slot, bool> answers_{{root_slot, false}};
};

}  // namespace

void copy_events(protocol::Delta delta, Revision since, Editor& editor, EventLog& log) {
    if (delta.events_missed) log.note_gap(delta.revision);
    if (delta.events.empty()) return;
    const bool merged = raw(delta.revision) > raw(since) + 1;
    Wanderers wanderers{editor, merged};
    for (Event& event : delta.events) {
        // Within one revision, only a batch can take a node away, give it an event, and bring it back.
        const bool doubtful = merged || event.kind == EventKind::custom;
        if (delta.snapshot || (doubtful && wanderers.include(event.node))) log.note_unplaced(event);
        log.add(std::move(event));
    }
}

}  // namespace diorama::server
