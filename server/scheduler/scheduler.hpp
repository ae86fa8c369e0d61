// All that moves a scene by itself: actions, clips, update callbacks, particles and timers.
#pragma once

#include <diorama/particles.hpp>
#include <functional>
#include <memory>

#include "server/editing.hpp"
#include "server/scheduler/scheduler_changes.hpp"

namespace diorama::server {

class Guard;
struct Actor;

enum class CallbackId : std::uint64_t {};

/// What one tick works with. Its edits are final at once.
struct Tick {
    /// Scaled, finite, and from 0 to limits::duration_s.
    double dt = 0;
    /// The scene's time at the end of this tick.
    double time = 0;
    /// The owner fills in their revisions.
    std::vector<Event>& events;
    /// Applies a timer's batch atomically, which may come back into the scheduler. It adds its work to `steps`.
    std::function<Status(const Batch& commands, const Actor& actor, std::size_t& steps)> apply;
};

struct TickOutcome {
    /// Something that clients see changed without an edit or an event: an emitter's clock.
    bool needs_revision = false;
};

class Scheduler final : public NodeObserver {
public:
    Scheduler(Editor& editor, Guard& guard);
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;
    ~Scheduler() override;

    /// What happens between these, nodes' deaths included, can be undone. The editor is rolled back first.
    /// `actor` must last until the end.
    void begin(const Actor& actor);
    void commit();
    void rollback();

    Status apply(Transaction& transaction, const op::RunAction& command);
    Status apply(Transaction& transaction, const op::StopAction& command);
    Status apply(Transaction& transaction, const op::StopAllActions& command);
    Status apply(Transaction& transaction, const op::AddClip& command);
    Status apply(Transaction& transaction, const op::RemoveClip& command);
    Status apply(Transaction& transaction, const op::Play& command);
    Status apply(Transaction& transaction, const op::Stop& command);
    Status apply(Transaction& transaction, const op::Seek& command);
    Status apply(Transaction& transaction, const op::AddTimer& command);
    Status apply(Transaction& transaction, const op::RemoveTimer& command);

    /// The clips whose owners the open transaction destroyed, and the way back for one whose owner lives again.
    [[nodiscard]] std::vector<Shared<Clip>> orphaned_clips() const;
    void put_back(const Shared<Clip>& clip);
    /// The author of an action, a clip, a playback or a timer of that node, other than `user`.
    [[nodiscard]] std::optional<std::string> other_author_on(Slot slot, std::string_view user) const;
    /// Ends the actions, playbacks and timers that were started with a token that is `revoked`.
    void cancel(const std::function<bool(TokenId)>& revoked);

    void on_destroy(Slot slot, NodeId id) override;
    Status on_clone(Transaction& transaction, std::span<const std::pair<Slot, Slot>> copies) override;
    void on_entities(Slot slot) override;

    /// A callback with a node is held by its pause, and ends with it. One that throws is logged and dropped.
    CallbackId add_callback(int priority, std::optional<Slot> node, std::function<void(double dt)> update);
    void remove_callback(CallbackId id);
    [[nodiscard]] bool has_callbacks() const;

    /// Null if the emitter is not being simulated. Valid until the next batch or tick.
    [[nodiscard]] const ParticleSystem* particles(EntityId emitter) const;

    /// True if a tick would do nothing.
    [[nodiscard]] bool idle() const;
    /// Roughly a tick's work, in parts of actions, tracks of playing clips, and timers.
    [[nodiscard]] std::size_t load() const;
    TickOutcome tick(Tick& tick);

    /// Rises with each action and playback that is started.
    [[nodiscard]] Serial last_serial() const;
    /// What the journal needs since the last take_changes(): definitions once, and progress.
    [[nodiscard]] bool has_changes() const;
    SchedulerChanges take_changes();
    /// Everything, as changes since nothing. It shares what never changes, and any thread may read it.
    [[nodiscard]] SchedulerChanges whole() const;
    /// The part of whole() that has the clips.
    [[nodiscard]] ClipChanges whole_clips() const;
    /// Applies stored changes, after the same record's changes to the tree, which call no observer. Fails as `damaged`.
    Status replay(const SchedulerChanges& changes);
    /// Replay is over: find the tree's emitters, and start with no changes to take.
    void finish_replay();
    /// Drops every action, clip and timer for those of `whole`, as changes to take. The tree is already as it was.
    void replace(const SchedulerChanges& whole);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace diorama::server
