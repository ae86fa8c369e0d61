#include "tests/simulation/replica_check.hpp"

#include <algorithm>
#include <diorama/json.hpp>

#include "tests/simulation/comparison.hpp"

namespace diorama::simulation {
namespace {

using Part = Sight::Part;
using Kind = NodeChange::Kind;

/// The events after `since`, through `reached`.
std::vector<const Event*> events_between(Revision since, const Version* reached) {
    if (reached == nullptr || reached->revision <= since) return {};
    auto events = events_between(since, reached->previous);
    for (const Event& event : reached->events) events.push_back(&event);
    return events;
}

Difference compare_confirmed(client::Core& core, const Sight& sight, Encoding encoding) {
    const client::Lens lens = core.look_through({.confirmed = true});
    auto difference = compare_replica(sight, core.replica().tree(), encoding);
    core.look_through(lens);
    return difference;
}

}  // namespace

ReplicaCheck::ReplicaCheck(World& world, const Chronicle& chronicle, client::Core& core, const ClientOptions& options,
                           bool reports)
    : world_{world}, chronicle_{chronicle}, core_{core}, options_{options}, reports_{reports}, views_(1) {
    for (const NodeRef& root : options.view) views_.front().push_back(*root.id);
}

void ReplicaCheck::fail(std::string_view problem) {
    world_.fail("at revision {}, the replica of {} {}", raw(core_.replica().revision()), options_.user, problem);
}

void ReplicaCheck::on_view_answered(const std::vector<NodeId>& roots, bool granted) {
    const auto asked = std::find(views_.begin() + 1, views_.end(), roots);
    if (asked == views_.end()) return fail("was answered twice about a view");
    if (!granted) return static_cast<void>(views_.erase(asked));
    views_.front() = roots;
    views_.erase(asked);
    world_.tally.add(Sighting::view_change);
}

void ReplicaCheck::on_welcome(protocol::Epoch epoch) { epoch_ = epoch; }

void ReplicaCheck::on_delta(const client::Update& update) {
    const Version* const reached = chronicle_.find(core_.replica().revision());
    if (reached == nullptr) return fail("is at a revision that the scene never had");
    const Sight now{reached->model, core_.view()};
    if (std::ranges::count(views_, now.roots) == 0) return fail("has a view that it did not ask for");
    check_tree(now);
    const SceneClock& clock = core_.replica().clock();
    if (clock.paused != now.model.paused || clock.time_scale != now.model.time_scale) fail("has the wrong clock");

    if (shown_ != nullptr) {
        if (reached->revision < shown_->revision) return fail("has gone back");
        const Sight then{shown_->model, shown_roots_};
        check_snapshot(update);
        if (reports_ && !options_.optimistic) check_changes(then, now, update);
        check_events(then, now, *reached, update);
    }
    count(update);
    shown_ = reached;
    shown_roots_ = now.roots;
    shown_epoch_ = epoch_;
}

void ReplicaCheck::on_disconnected() {
    const Model empty;
    check_tree({shown_ != nullptr ? shown_->model : empty, shown_roots_});
}

bool ReplicaCheck::caught_up_with(Revision revision) {
    if (views_.size() > 1 || shown_roots_ != views_.front() || shown_epoch_ != epoch_) return false;
    return shown_->revision >= revision ||
           !compare_confirmed(core_, {chronicle_.head().model, shown_roots_}, options_.encoding);
}

void ReplicaCheck::check_tree(const Sight& sight) {
    if (const auto difference = compare_confirmed(core_, sight, options_.encoding)) {
        return fail("differs from the model: " + *difference);
    }
    if (!options_.optimistic || !core_.settled() || core_.status().state != ConnectionState::connected) return;
    if (const auto difference = compare_replica(sight, core_.replica().tree(), options_.encoding)) {
        fail("still shows a prediction: " + *difference);
    }
}

void ReplicaCheck::check_snapshot(const client::Update& update) {
    const server::Remembered& remembered = world_.plan.remembered;
    if (epoch_ != shown_epoch_) {
        world_.tally.add(Sighting::new_epoch);
        if (!update.snapshot || !update.events_missed) fail("went into a new epoch as if nothing had happened");
        return;
    }
    if (update.snapshot) world_.tally.add(Sighting::resync);
    if (update.events_missed) world_.tally.add(Sighting::events_missed);
    if (update.snapshot && remembered.moves == limits::remembered_moves) fail("got a snapshot that it did not need");
    if (update.events_missed && remembered.event_bytes == limits::remembered_event_bytes) {
        fail("missed events that the server remembers");
    }
}

void ReplicaCheck::check_changes(const Sight& then, const Sight& now, const client::Update& update) {
    std::map<NodeId, Kind> told;
    for (const NodeChange& change : update.changes) {
        if (change.kind == Kind::attached || change.kind == Kind::detached) continue;
        if (!told.emplace(change.node, change.kind).second) fail(fmt::format("told twice of {}", raw(change.node)));
    }
    const auto expect = [&](NodeId node, Kind kind) {
        const auto found = told.extract(node);
        if (found && found.mapped() == kind) return;
        fail(fmt::format("reported {} for node {}, not {}", found ? to_string(found.mapped()) : "nothing", raw(node),
                         to_string(kind)));
    };
    for (const auto& [id, node] : then.model.nodes) {
        if (then.part_of(id) == Part::nothing) continue;
        if (now.part_of(id) == Part::nothing) {
            // A snapshot cannot tell the two apart.
            const bool left = now.model.has(id) && !update.snapshot;
            expect(id, left ? Kind::left : Kind::destroyed);
            world_.tally.add(left ? Sighting::node_left : Sighting::node_destroyed);
        } else if (const ModelNode& present = now.model.at(id);
                   present.parent != node->parent || present.attributes != node->attributes ||
                   (present.pose != node->pose && options_.encoding != Encoding::quantised)) {
            expect(id, Kind::changed);
        }
    }
    for (const auto& [id, node] : now.model.nodes) {
        if (now.part_of(id) != Part::nothing && then.part_of(id) == Part::nothing) expect(id, Kind::created);
    }
    for (const auto& [id, kind] : told) {
        if (kind != Kind::changed) fail(fmt::format("wrongly reported {} for node {}", to_string(kind), raw(id)));
    }
}

void ReplicaCheck::check_events(const Sight& then, const Sight& now, const Version& reached,
                                const client::Update& update) {
    auto delivered = update.events.begin();
    for (const Event* const event : events_between(shown_->revision, &reached)) {
        const NodeId node = event->node;
        const bool seen = node == root_id || now.roots.empty() || now.part_of(node) == Part::whole;
        const bool died_in_sight = !now.model.has(node) && then.part_of(node) == Part::whole;
        if (delivered != update.events.end() && *delivered == *event) {
            if (!seen && !died_in_sight) fail("got an event from outside its view: " + to_json(*event));
            ++delivered;
            continue;
        }
        // Where the node has only now come into view, it may have been outside when its event happened.
        const bool always_seen = seen && (node == root_id || then.roots.empty() || then.part_of(node) == Part::whole);
        const bool owed = always_seen || (died_in_sight && !update.snapshot);
        if (owed && !update.events_missed) return fail("never got the event " + to_json(*event));
    }
    if (delivered != update.events.end()) fail("got an event twice or out of order: " + to_json(*delivered));
}

void ReplicaCheck::count(const client::Update& update) {
    constexpr std::array by_encoding{Sighting::delta_plain, Sighting::delta_packed, Sighting::delta_quantised};
    Tally& tally = world_.tally;
    tally.add(by_encoding.at(raw(options_.encoding)));
    tally.add(Sighting::event_delivered, update.events.size());
    if (!core_.view().empty()) tally.add(Sighting::delta_of_subtrees);
    if (options_.rate) tally.add(Sighting::delta_at_a_rate);
    if (options_.optimistic && !core_.settled()) tally.add(Sighting::delta_under_predictions);
    if (update.frames.size() > 1) tally.add(Sighting::delta_in_chunks);
}

}  // namespace diorama::simulation
