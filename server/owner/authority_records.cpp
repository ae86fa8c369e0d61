// The part of Authority that yields records and replays them.

#include "protocol/support.hpp"
#include "server/owner/authority.hpp"
#include "server/owner/collaboration.hpp"
#include "server/owner/record_checks.hpp"
#include "server/stream/planner.hpp"

namespace diorama::server {
namespace {

/// A record stands alone, so it binds every handle that it uses.
void bind_known(protocol::Changes& changes, const Plan& plan, const protocol::SceneState& state) {
    protocol::SlotSet mentioned;
    mentioned.reserve(state.slot_end);
    for (const Slot slot : plan.placed) mentioned.insert(slot);
    for (const auto& slots : plan.changed) {
        for (const Slot slot : slots) mentioned.insert(slot);
    }
    mentioned.drain([&](Slot slot) { changes.known.add(slot, state.ids[slot]); });
}

protocol::Changes changes_since(Revision revision, const protocol::Scene& scene, const ChangeIndex& index) {
    const Baseline from{View{}, revision};
    const Plan plan = Planner{scene, index, from, from.view}.plan(protocol::Detail::stored);
    protocol::Changes changes = PlanWriter{plan, protocol::Detail::stored}.next(scene.state(), SIZE_MAX);
    bind_known(changes, plan, scene.state());
    return changes;
}

}  // namespace

Status Authority::replay(const Record& record) {
    DIORAMA_ASSERT(replayer_.has_value());
    if (record.revision < revision_) return Error{Errc::damaged, "its revision is older than the one before it"};
    DIORAMA_TRY(check_record(record));
    counters_.next_server_id = std::max(counters_.next_server_id, server_ids_used_by(record));
    if (auto applied = replayer_->apply(record.after); !applied) return Error{Errc::damaged, applied.error().message};
    if (!record.scheduler.empty()) DIORAMA_TRY(scheduler_.replay(record.scheduler));
    if (record.clients) clients_.replay(*record.clients);
    collaboration_->ties.replay(record.untied, record.tied);
    if (record.reservation) stored_reservation_ = record.reservation;
    revision_ = record.revision;
    clock_ = record.clock;
    return {};
}

void Authority::start(Keeping keeping) {
    replayer_.reset();
    keeps_records_ = keeping == Keeping::records;
    if (stored_reservation_) counters_.resume(*stored_reservation_);
    if (!keeps_records_) counters_.reserve_everything();
    // Clients may have seen revisions that a crash then lost, so none of those is used again.
    if (keeps_records_ && stored_reservation_) revision_ = std::max(revision_, stored_reservation_->revision);

    recorded_ = editor_.index().horizon = revision_;
    collaboration_->provenance.start_at(revision_);
    recorded_clock_ = clock_;
    editor_.stamp_with(next_revision());
    scene_.index_names();
    scheduler_.finish_replay();
    cancel_revoked_work();
    has_motion_ = scheduler_.has_changes();
    renew_reservation();
    if (auditor_) auditor_->on_start();
}

void Authority::push(Record record) {
    if (!keeps_records_) return;
    records_.push_back(std::move(record));
    ++record_count_;
}

void Authority::push_present(Record record) {
    record.revision = recorded_ = revision_;
    record.clock = recorded_clock_ = clock_;
    if (scheduler_.has_changes()) record.scheduler = scheduler_.take_changes();
    collaboration_->ties.take_changes(record.untied, record.tied);
    has_motion_ = false;
    push(std::move(record));
}

void Authority::keep_books(Record record) {
    // It holds none of the motion since the last record, so it must not claim that motion's revision.
    record.kind = RecordKind::bookkeeping;
    record.revision = recorded_;
    record.clock = recorded_clock_;
    push(std::move(record));
}

void Authority::record_batch(Effects effects, const BatchOrigin& origin, std::string summary,
                             std::optional<ClientChanges> clients) {
    push_present({.author = origin.author,
                  .client = origin.client,
                  .sequence = origin.sequence,
                  .summary = std::move(summary),
                  .before = std::move(effects.before),
                  .after = std::move(effects.after),
                  .clients = std::move(clients)});
}

void Authority::cut_motion() {
    const bool moved = revision_ != recorded_;
    if (!moved && !has_motion_) return;
    Record record{.kind = moved ? RecordKind::motion : RecordKind::bookkeeping};
    if (moved && keeps_records_) record.after = changes_since(recorded_, scene_, editor_.index());
    push_present(std::move(record));
}

void Authority::renew_reservation() {
    if (auto renewed = counters_.renew(revision_, record_count_ + 1)) keep_books({.reservation = renewed});
}

void Authority::finish() {
    cut_motion();
    push_present({.kind = RecordKind::bookkeeping, .reservation = counters_.close(revision_)});
}

Checkpoint Authority::checkpoint() {
    if (replayer_) start(Keeping::nothing);
    cut_motion();
    return {scene_.pin(),
            {.kind = RecordKind::bookkeeping,
             .revision = revision_,
             .clock = recorded_clock_,
             .scheduler = scheduler_.whole(),
             .clients = clients_.whole(),
             .reservation = keeps_records_ ? counters_.latest() : counters_.used(revision_),
             .tied = collaboration_->ties.whole()}};
}

std::vector<Record> Authority::take_records() { return std::exchange(records_, {}); }

}  // namespace diorama::server
