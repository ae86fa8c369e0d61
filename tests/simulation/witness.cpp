#include "tests/simulation/witness.hpp"

#include <algorithm>

#include "tests/simulation/comparison.hpp"

namespace diorama::simulation {
namespace {

/// But for the order of siblings, which is no property.
bool same_nodes(const Model& left, const Model& right) {
    return std::ranges::equal(left.nodes, right.nodes, [](const auto& one, const auto& other) {
        if (one.first != other.first || one.second == other.second) return one.first == other.first;
        ModelNode reordered = *one.second;
        reordered.children = other.second->children;
        return reordered == *other.second;
    });
}

}  // namespace

bool Witness::matches(const Model& model, server::Authority& scene, std::string_view when) {
    auto difference = compare_server(model, scene.scene());
    if (scene.clock().paused != model.paused || scene.clock().time_scale != model.time_scale) {
        difference = "its clock is set otherwise";
    }
    if (difference) {
        world_.fail("{}, revision {} differs from the model: {}", when, raw(scene.revision()), *difference);
    }
    return !difference;
}

bool Witness::is_again(const Version& version, server::Authority& scene, std::string_view when) {
    if (const std::string work = list_work(scene.scheduler().whole()); work != version.work) {
        world_.fail("{}, revision {} has [{}], not [{}]", when, raw(scene.revision()), work, version.work);
        return false;
    }
    return matches(version.model, scene, when);
}

void Witness::on_recovered(server::Authority& scene) {
    const Revision recovered = scene.revision();
    world_.note("the scene is loaded at revision {}", raw(recovered));
    const bool may_have_lost = std::exchange(may_have_lost_, false);
    for (; chronicle_.head().revision > recovered; chronicle_.lose_head()) {
        const Version& lost = chronicle_.head();
        if (lost.promised) world_.fail("revision {} was durable, and is lost", raw(lost.revision));
        if (!may_have_lost) world_.fail("revision {} is lost, though nothing failed", raw(lost.revision));
        world_.tally.add(Sighting::revision_lost);
    }
    if (chronicle_.head().revision != recovered) {
        return world_.fail("the scene was loaded at revision {}, which is not in its past", raw(recovered));
    }
    is_again(chronicle_.head(), scene, "after loading");
}

const Version* Witness::check_rebuilt(server::Authority& scene) {
    const Version* const version = chronicle_.find(scene.revision());
    if (version == nullptr || version->lost) {
        world_.fail("history holds revision {}, which is not in the scene's past", raw(scene.revision()));
        return nullptr;
    }
    return is_again(*version, scene, "in history") ? version : nullptr;
}

void Witness::on_start(server::Authority& scene) {
    // After a crash, the same scene goes on under a number beyond all that may have been used.
    const Version& head = chronicle_.head();
    if (scene.revision() != head.revision) record(scene, {scene.revision(), head.model});
}

void Witness::on_answer(server::Authority& scene, const server::BatchOrigin& origin, const Result<Receipt>& answer) {
    BatchId id{origin.author, origin.sequence};
    const Batch* const batch = ledger_.find(id);
    if (batch == nullptr) return world_.fail("batch {} of {} was never submitted", id.sequence, id.user);
    Forecast forecast = interpret(chronicle_.head().model, *batch, answer ? *answer : Receipt{});
    if (!answer) {
        world_.tally.add(Sighting::batch_refused);
        check_refusal(id, *batch, forecast, answer.error());
        matches(chronicle_.head().model, scene, "after a refusal");
        return;
    }
    if (const auto& refusal = forecast.refusal) {
        return world_.fail("batch {} of {} was applied, and command {} should be refused as {}", id.sequence, id.user,
                           refusal->command, to_string(refusal->code));
    }
    world_.tally.add(origin.transient ? Sighting::batch_transient : Sighting::batch_applied);
    for (const Command& command : *batch) world_.tally.add(command);
    const bool ties =
        std::ranges::any_of(*batch, [](const Command& each) { return std::holds_alternative<op::Tie>(each.op); });
    const bool whole_step = !origin.transient && origin.gesture == 0 && !ties;
    accepted_.emplace(
        Accepted{std::move(id), {origin.connection, origin.transient}, *answer, std::move(forecast), whole_step});
}

void Witness::check_refusal(const BatchId& id, const Batch& batch, const Forecast& forecast, const Error& error) {
    const auto& foreseen = forecast.refusal;
    if (const std::size_t index = error.command.value_or(UINT32_MAX); index < batch.size()) {
        if (foreseen && foreseen->command == index && foreseen->code == error.code) return;
        // Preconditions are checked before any command runs.
        const bool reached =
            !foreseen || index <= foreseen->command || std::holds_alternative<op::Expect>(batch[index].op);
        if (reached && only_the_server_can_judge(batch[index], error.code)) return;
    }
    world_.fail("batch {} of {} was refused otherwise than the model says: {}", id.sequence, id.user,
                error.to_string());
}

void Witness::on_revision(server::Authority& scene) {
    const Version& head = chronicle_.head();
    if (raw(scene.revision()) != raw(head.revision) + 1) {
        return world_.fail("revision {} follows {}", raw(scene.revision()), raw(head.revision));
    }
    Version next{.revision = scene.revision(),
                 .events = {scene.events().first_after(head.revision), scene.events().end()}};
    auto accepted = std::exchange(accepted_, std::nullopt);
    if (accepted) {
        follow_batch(scene, *accepted, next);
    } else if (restoring_ != nullptr) {
        follow_restore(next);
        is_again({.model = next.model, .work = restoring_->work}, scene, "after a restore");
    } else {
        follow_the_servers_own(scene, next);
    }
    record(scene, std::move(next));
    if (accepted) ledger_.on_applied(accepted->id, accepted->passage, accepted->receipt, chronicle_.head());
}

void Witness::follow_batch(server::Authority& scene, Accepted& accepted, Version& next) {
    auto& [id, passage, receipt, forecast, whole_step] = accepted;
    world_.note("revision {} is batch {} of {}", raw(next.revision), id.sequence, id.user);
    for (Event& event : forecast.events) {
        event.revision = next.revision;
        event.author = id.user;
    }
    if (forecast.events != next.events) world_.fail("revision {} has the wrong events", raw(next.revision));
    if (forecast.unknown) return follow_undo(scene, accepted, next);
    if (receipt.revision != next.revision || receipt.created != forecast.created ||
        receipt.entities != forecast.entities) {
        world_.fail("batch {} of {} has the wrong receipt", id.sequence, id.user);
    }
    settle_doubts(forecast, scene.scene());
    next.model = std::move(forecast.model);
    next.scheduled = forecast.schedules;
    ever_tied_.insert(next.model.tied.begin(), next.model.tied.end());
    // Ties are outside undo, and a batch that changes nothing is no step.
    if (whole_step && ever_tied_.empty() && !same_nodes(next.model, chronicle_.head().model)) {
        next.reversible_by = id.user;
        next.way_back = op::Undo{};
    }
}

void Witness::follow_undo(server::Authority& scene, Accepted& accepted, Version& next) {
    const Version& head = chronicle_.head();
    const op::Any& sent = ledger_.find(accepted.id)->front().op;
    next.model = head.model;
    if (head.reversible_by != accepted.id.user || head.way_back.index() != sent.index()) {
        return adopt(next.model, scene.scene());
    }
    world_.tally.add(Sighting::undo_foreseen);
    if (!accepted.receipt.skipped.empty()) world_.fail("revision {} skips what nobody else wrote", raw(next.revision));
    next.model.nodes = head.previous->model.nodes;
    next.reversible_by = accepted.id.user;
    next.way_back = std::holds_alternative<op::Undo>(sent) ? op::Any{op::Redo{}} : op::Any{op::Undo{}};
}

void Witness::follow_restore(Version& next) const {
    world_.note("revision {} restores {}", raw(next.revision), raw(restoring_->revision));
    world_.tally.add(Sighting::restore);
    const Model& present = chronicle_.head().model;
    next.model = {restoring_->model.nodes, restoring_->model.tied, present.time_scale, present.paused};
}

void Witness::follow_the_servers_own(server::Authority& scene, Version& next) {
    next.model = chronicle_.head().model;
    if (chronicle_.head().scheduled) {
        world_.note("revision {} is a tick, or the end of tied nodes", raw(next.revision));
        world_.tally.add(Sighting::tick);
        return adopt(next.model, scene.scene());
    }
    world_.note("revision {} is the end of tied nodes", raw(next.revision));
    world_.tally.add(Sighting::tied_nodes_destroyed);
    for (const NodeId node : ever_tied_) {
        if (next.model.has(node) && !scene.scene().find(node)) next.model.destroy(node);
    }
}

void Witness::record(server::Authority& scene, Version next) {
    next.scheduled |= chronicle_.head().scheduled;
    next.work = list_work(scene.scheduler().whole());
    matches(next.model, scene, "on the server");
    if (const Version* const earlier = chronicle_.find(next.revision)) {
        matches(earlier->model, scene, "under a number that was used before");
    }
    chronicle_.add(std::move(next));
}

}  // namespace diorama::simulation
