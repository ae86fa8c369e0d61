// Reads a transaction's log just before its commit, for provenance and for undo.
#pragma once

#include "server/collab/provenance.hpp"
#include "server/collab/ties.hpp"
#include "server/undo/reversal.hpp"

namespace diorama::server {

class UndoRecorder {
public:
    UndoRecorder(const Editor& editor, Provenance& provenance, Ties& ties)
        : editor_{editor}, state_{editor.state()}, provenance_{provenance}, ties_{ties} {}

    /// Tells provenance what the stamps will not. If the transaction is `undoable`, returns its reversal, which leaves
    /// out tied subtrees. Should that have dead nodes and no `dead_values`, they are the editor's, as they stand.
    Reversal record(bool undoable);

private:
    void record_steps();
    void record_birth(const Editor::Step& step);
    void record_move(const Editor::Step& step);
    void record_deaths();
    /// Empties a set of the steps' slots. clear() would cost a small batch in a large scene more than all the rest.
    void forget_steps(protocol::SlotSet& slots) const;
    template <class Field>
    void record_field();
    void record_keys(Slot slot, const Shared<Attributes>& old);
    void record_keys(Slot slot, const Shared<Metadata>& old);
    void record_keys(Slot slot, const Shared<Entities>& old);
    template <class R>
    void add_key(Slot slot, R row);
    /// Where the values of a node that the transaction destroyed can be set back. Null if it is not to come back.
    DeadRow* dead_row(Slot slot);
    bool kept(Slot slot) { return undoable_ && !ties_.covers(slot); }

    const Editor& editor_;
    const protocol::SceneState& state_;
    Provenance& provenance_;
    Ties& ties_;

    bool undoable_ = false;
    Reversal reversal_;
    protocol::SlotSet born_;
    protocol::SlotSet seen_;
    /// The slot of each dead row, and, once it is needed, the other way round.
    std::vector<Slot> dead_slots_;
    absl::flat_hash_map<Slot, std::size_t> dead_rows_;
};

}  // namespace diorama::server
