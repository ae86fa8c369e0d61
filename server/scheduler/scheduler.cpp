#include "server/scheduler/scheduler.hpp"

#include "server/scheduler/actions.hpp"
#include "server/scheduler/callbacks.hpp"
#include "server/scheduler/clips.hpp"
#include "server/scheduler/emitters.hpp"
#include "server/scheduler/timers.hpp"

namespace diorama::server {

struct Scheduler::Parts {
    Parts(Editor& editor, Guard& guard) : stage{editor, guard} {}

    /// Visits the parts that a batch can change.
    void for_each_undoable(auto&& visit) {
        visit(actions);
        visit(clips);
        visit(timers);
        visit(callbacks);
    }

    Stage stage;
    Actions actions{stage};
    Clips clips{stage};
    Timers timers{stage};
    Emitters emitters{stage};
    Callbacks callbacks{stage};
    Serial serial_at_begin{};
};

Scheduler::Scheduler(Editor& editor, Guard& guard) : parts_{std::make_unique<Parts>(editor, guard)} {}
Scheduler::~Scheduler() = default;

void Scheduler::begin(const Actor& actor) {
    parts_->stage.actor = &actor;
    parts_->serial_at_begin = parts_->stage.last_serial;
    parts_->for_each_undoable([](auto& part) { part.begin(); });
}

void Scheduler::commit() {
    parts_->for_each_undoable([](auto& part) { part.commit(); });
    parts_->emitters.refresh();
}

void Scheduler::rollback() {
    parts_->stage.last_serial = parts_->serial_at_begin;
    parts_->for_each_undoable([](auto& part) { part.rollback(); });
    parts_->emitters.refresh();
}

Status Scheduler::apply(Transaction& transaction, const op::RunAction& command) {
    return parts_->actions.run(transaction, command);
}

Status Scheduler::apply(Transaction& transaction, const op::StopAction& command) {
    return parts_->actions.stop(transaction, command);
}

Status Scheduler::apply(Transaction& transaction, const op::StopAllActions& command) {
    DIORAMA_LET(slot, transaction.resolve(command.node));
    DIORAMA_TRY(parts_->stage.check_unlocked(transaction, slot));
    parts_->actions.stop_all(transaction.state().ids[slot]);
    return {};
}

Status Scheduler::apply(Transaction& transaction, const op::AddClip& command) {
    return parts_->clips.add(transaction, command);
}

Status Scheduler::apply(Transaction& transaction, const op::RemoveClip& command) {
    return parts_->clips.remove(transaction, command);
}

Status Scheduler::apply(Transaction& transaction, const op::Play& command) {
    return parts_->clips.play(transaction, command);
}

Status Scheduler::apply(Transaction& transaction, const op::Stop& command) {
    return parts_->clips.stop(transaction, command);
}

Status Scheduler::apply(Transaction& transaction, const op::Seek& command) {
    return parts_->clips.seek(transaction, command);
}

Status Scheduler::apply(Transaction& transaction, const op::AddTimer& command) {
    return parts_->timers.add(transaction, command);
}

Status Scheduler::apply(Transaction& transaction, const op::RemoveTimer& command) {
    return parts_->timers.remove(transaction, command);
}

std::vector<Shared<Clip>> Scheduler::orphaned_clips() const { return parts_->clips.orphans(); }
void Scheduler::put_back(const Shared<Clip>& clip) { parts_->clips.put_back(clip); }

std::optional<std::string> Scheduler::other_author_on(Slot slot, std::string_view user) const {
    if (!parts_->stage.marked(slot)) return std::nullopt;
    const NodeId node = parts_->stage.state().ids[slot];
    if (auto author = parts_->actions.other_author_on(node, user)) return author;
    if (auto author = parts_->clips.other_author_on(node, user)) return author;
    return parts_->timers.other_author_on(node, user);
}

void Scheduler::cancel(const std::function<bool(TokenId)>& revoked) {
    std::map<TokenId, bool> answers{{TokenId{}, false}};
    const auto ends = [&](const Mandate& mandate) {
        const auto [answer, is_new] = answers.try_emplace(mandate.token);
        if (is_new) answer->second = revoked(mandate.token);
        return answer->second;
    };
    parts_->actions.cancel(ends);
    parts_->clips.cancel(ends);
    parts_->timers.cancel(ends);
}

void Scheduler::on_destroy(Slot slot, NodeId id) {
    if (!parts_->stage.marked(slot)) return;
    parts_->actions.stop_all(id);
    parts_->clips.remove_owned_by(id);
    parts_->timers.remove_owned_by(id);
    parts_->callbacks.remove_on(slot);
    parts_->emitters.suspect(slot);
}

Status Scheduler::on_clone(Transaction& transaction, std::span<const std::pair<Slot, Slot>> copies) {
    return parts_->clips.clone(transaction, copies);
}

void Scheduler::on_entities(Slot slot) { parts_->emitters.suspect(slot); }

CallbackId Scheduler::add_callback(int priority, std::optional<Slot> node, std::function<void(double dt)> update) {
    return parts_->callbacks.add(priority, node, std::move(update));
}

void Scheduler::remove_callback(CallbackId id) { parts_->callbacks.remove(id); }
bool Scheduler::has_callbacks() const { return !parts_->callbacks.empty(); }
const ParticleSystem* Scheduler::particles(EntityId emitter) const { return parts_->emitters.particles(emitter); }

bool Scheduler::idle() const {
    const Parts& parts = *parts_;
    return parts.actions.idle() && parts.clips.idle() && parts.timers.idle() && parts.emitters.idle() &&
           parts.callbacks.empty();
}

TickOutcome Scheduler::tick(Tick& tick) {
    Parts& parts = *parts_;
    TickOutcome outcome;
    parts.timers.advance(tick.dt);
    parts.actions.tick(tick);
    parts.clips.tick(tick);
    parts.emitters.refresh();
    parts.callbacks.tick(tick.dt, [&] { outcome.needs_revision = parts.emitters.tick(tick.time) && tick.dt > 0; });
    parts.timers.fire(tick);
    return outcome;
}

bool Scheduler::has_changes() const {
    return parts_->actions.has_changes() || parts_->clips.has_changes() || parts_->timers.has_changes();
}

Serial Scheduler::last_serial() const { return parts_->stage.last_serial; }

SchedulerChanges Scheduler::take_changes() {
    SchedulerChanges changes{.actions = parts_->actions.take_changes(),
                             .clips = parts_->clips.take_changes(),
                             .timers = parts_->timers.take_changes()};
    if (!changes.empty()) changes.last_serial = parts_->stage.last_serial;
    return changes;
}

SchedulerChanges Scheduler::whole() const {
    return {parts_->stage.last_serial, parts_->actions.whole(), parts_->clips.whole(), parts_->timers.whole()};
}

ClipChanges Scheduler::whole_clips() const { return parts_->clips.whole(); }

Status Scheduler::replay(const SchedulerChanges& changes) {
    parts_->stage.last_serial = std::max(parts_->stage.last_serial, changes.last_serial);
    DIORAMA_TRY(parts_->actions.replay(changes.actions));
    DIORAMA_TRY(parts_->clips.replay(changes.clips));
    return parts_->timers.replay(changes.timers);
}

void Scheduler::finish_replay() {
    parts_->actions.finish_replay();
    parts_->clips.finish_replay();
    parts_->timers.finish_replay();
    parts_->emitters.suspect_all();
    parts_->emitters.refresh();
}

void Scheduler::replace(const SchedulerChanges& whole) {
    parts_->stage.last_serial = std::max(parts_->stage.last_serial, whole.last_serial);
    parts_->actions.replace(whole.actions);
    parts_->clips.replace(whole.clips);
    parts_->timers.replace(whole.timers);
}

std::size_t Scheduler::load() const {
    return parts_->actions.load() + parts_->clips.load() + parts_->timers.load() + parts_->emitters.load();
}

}  // namespace diorama::server
