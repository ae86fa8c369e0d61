// Every change to the owner's tree goes through here, so that it can be undone, stamped and recorded.
#pragma once

#include <span>
#include <utility>

#include "protocol/delta/change_report.hpp"
#include "protocol/edit/change_index.hpp"

namespace diorama::protocol {

class Transaction;

/// Whatever lives on nodes without being part of the tree.
class NodeObserver {
public:
    virtual ~NodeObserver() = default;
    /// Called for each node of a subtree, children first, while the node is still there. A rollback puts it back in
    /// the same slot, without a call.
    virtual void on_destroy(Slot slot, NodeId id) = 0;
    /// The pairs are (original, copy), parents first.
    virtual Status on_clone(Transaction& transaction, std::span<const std::pair<Slot, Slot>> copies) = 0;
    /// The node's entities may have changed. It is only a hint: read them later.
    virtual void on_entities(Slot slot) = 0;
};

/// What one batch did to the tree.
struct Effects {
    Changes before;
    Changes after;
};

/// Between begin() and commit() or rollback(), changes are logged. At other times they are final at once.
class Editor {
public:
    /// A change of the tree's shape. The old parent and place mean nothing for a creation.
    struct Step {
        enum class Kind : std::uint8_t { created, reordered, moved, destroyed };
        Kind kind = Kind::created;
        Slot slot = root_slot;
        NodeId id{};
        Slot old_parent = root_slot;
        Place old_place{};
    };

    explicit Editor(Scene& scene);

    [[nodiscard]] const SceneState& state() const { return scene_.state(); }
    /// For lookups and world values only.
    [[nodiscard]] Scene& scene() { return scene_; }
    [[nodiscard]] ChangeIndex& index() { return index_; }
    [[nodiscard]] const ChangeIndex& index() const { return index_; }

    void observe(NodeObserver& observer) { observer_ = &observer; }
    [[nodiscard]] NodeObserver& observer() const { return *observer_; }

    /// Sets the revision that changes are stamped with, and clears changed().
    void stamp_with(Revision revision);
    [[nodiscard]] Revision revision() const { return revision_; }
    /// True if a change has become final since stamp_with().
    [[nodiscard]] bool changed() const { return changed_; }

    /// Does nothing if the node already has that value.
    template <class Field>
    void set(Slot slot, typename Field::Value value) {
        const auto& old_value = Field::get(state(), slot);
        if (old_value == value) return;
        if (report_) report_->touch(state(), slot);
        if (open_) {
            auto& log = old_values_.*Field::column;
            if (log.size() == marked_rows_[Field::index] || log.nodes.back() != slot) {
                logged_bytes_ += sizeof(value) + heap_bytes(value) + heap_bytes(old_value);
                log.add(slot, old_value);
            }
        } else {
            index_.mark<Field>(slot, revision_, old_value);
            if constexpr (requires { note_animated(slot, old_value, value); }) note_animated(slot, old_value, value);
            changed_ = true;
        }
        Field::set(scene_, slot, std::move(value));
        if constexpr (std::is_same_v<Field, field::Entities>) observer_->on_entities(slot);
    }
    void set_pose(Slot slot, const Pose& pose);
    /// Nodes with default attributes, or those of the node before, share one copy.
    void set_attributes(Slot slot, const Attributes& attributes);

    /// `arrival` is a new one by default.
    Slot create(NodeId id, Slot parent, NodeValues&& values, std::optional<std::uint64_t> arrival = {});
    void move(Slot slot, Slot parent, std::optional<std::uint64_t> arrival = {});
    /// Destroys a subtree, and returns its size.
    std::size_t destroy(Slot top);

    void begin();
    /// Fills `effects`, if given, which takes a revision that nothing else was stamped with.
    /// `dead` is given what dead_values() held.
    void commit(Effects* effects = nullptr, std::vector<NodeValues>* dead = nullptr);
    void rollback();
    /// Marks the point in the open transaction that rollback_to_mark() returns to, leaving it open.
    void mark();
    void rollback_to_mark();

    // The open transaction's log, oldest first.
    [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
    /// One for each destroyed step.
    [[nodiscard]] const std::vector<NodeValues>& dead_values() const { return dead_values_; }
    /// By slot. A node may have several rows in a column.
    [[nodiscard]] const Changes& old_values() const { return old_values_; }

    /// These rise whenever a node may have got other ancestors or lost its slot, and whenever one dies.
    [[nodiscard]] std::uint64_t reshapes() const { return reshapes_; }
    [[nodiscard]] std::uint64_t deaths() const { return deaths_; }

    /// Roughly the memory that the open transaction has taken.
    [[nodiscard]] std::size_t logged_bytes() const { return logged_bytes_; }

    /// While it is on, final changes gather for take_report().
    void keep_report(bool keep);
    std::vector<NodeChange> take_report();

private:
    void note_animated(Slot slot, const Shared<Attributes>& old_value, const Shared<Attributes>& value);
    void note_animated(Slot slot, const Shared<Entities>& old_value, const Shared<Entities>& value);
    void log(Step::Kind kind, Slot slot);
    void destroy_leaf(Slot slot);
    void commit_structure(Effects* effects);
    template <class Field>
    void commit_field(Effects* effects);
    void record(const Step& step, const NodeValues* dead, bool first_move, Effects& effects);
    void mention(Slot slot, Effects& effects);
    void close();

    Scene& scene_;
    ChangeIndex index_;
    NodeObserver* observer_ = nullptr;
    Revision revision_{};
    bool changed_ = false;
    Shared<Attributes> last_attributes_;
    std::uint64_t reshapes_ = 0;
    std::uint64_t deaths_ = 0;

    bool open_ = false;
    std::vector<Step> steps_;
    std::vector<NodeValues> dead_values_;
    Changes old_values_;
    std::size_t logged_bytes_ = 0;
    std::size_t marked_steps_ = 0;
    std::array<std::size_t, field_count> marked_rows_{};
    /// The nodes that a commit has put among the `known`.
    SlotSet mentioned_;

    std::optional<ChangeReport> report_;
};

}  // namespace diorama::protocol
