// Shows a client's own batches in its replica before the server's deltas do.
//
// They are one open transaction on the replica's own scene. It is rolled back before each delta, and made again from
// the batches that the delta does not hold, so the cost follows those batches and not the scene.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>

#include "client/cpp/net_changes.hpp"
#include "client/cpp/outbox.hpp"
#include "client/cpp/predict_batch.hpp"

namespace diorama::client {

class Prediction final : private protocol::NodeObserver {
public:
    // These leave the scene alone, so they may be called while it is being read.

    void add(Ticket ticket, Batch batch);
    /// The batch is predicted until the replica reaches that revision.
    void on_applied(Ticket ticket, Revision revision);
    /// It was refused or withdrawn, or the replica already holds it.
    void drop(Ticket ticket);
    /// The next connection's first delta holds every batch that was applied, whatever its revision is by then.
    void on_disconnected();

    /// Both rise with each change to the batches. They are equal when the scene shows the last one.
    [[nodiscard]] std::uint64_t version() const { return version_; }
    [[nodiscard]] std::uint64_t shown_version() const { return shown_version_; }
    [[nodiscard]] bool needs_showing() const { return lifted_ || shown_version_ != version_; }
    /// True if a prediction gave the node its pose or its parent. It still is between lift() and show().
    [[nodiscard]] bool moves(NodeId node) const { return moved_.contains(node); }

    // These change the scene.

    /// Leaves the scene as the server confirmed it, until show().
    void lift();
    /// A whole delta has been applied since lift().
    void on_delta(Revision revision);
    /// The scene has been replaced by an empty one since lift().
    void forget_scene();
    /// Returns how the scene differs from the last show(). `confirmed` is what a delta has changed since.
    std::vector<NodeChange> show(protocol::Scene& scene, Surroundings around, std::vector<NodeChange> confirmed);

    /// For a reader of the confirmed scene. Afterwards each node is as it was, and in the same slot.
    void hide();
    void unhide();

private:
    struct Entry {
        Batch batch{};
        std::optional<Revision> applied{};
        bool shown = false;
        bool dropped = false;
    };

    void on_destroy(protocol::Slot /*slot*/, NodeId /*id*/) override {}
    Status on_clone(protocol::Transaction& /*transaction*/,
                    std::span<const std::pair<protocol::Slot, protocol::Slot>> /*copies*/) override {
        return {};
    }
    void on_entities(protocol::Slot /*slot*/) override {}

    std::vector<NodeChange> predict_new_entries(protocol::Editor& editor);
    void note_edited(NodeId node);

    std::map<Ticket, Entry> entries_;
    Ticket first_new_ = 0;
    std::vector<Ticket> dropped_;
    std::uint64_t version_ = 0;
    std::uint64_t shown_version_ = 0;

    std::unique_ptr<protocol::Editor> editor_;
    Surroundings around_;
    bool open_ = false;
    bool lifted_ = false;
    /// The nodes that the open transaction has touched or named, in that order and as a set.
    std::vector<NodeId> edited_;
    absl::flat_hash_set<NodeId> edited_set_;
    absl::flat_hash_set<NodeId> moved_;
    NetChanges net_;
};

}  // namespace diorama::client
