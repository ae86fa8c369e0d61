#include "server/owner/authority.hpp"

#include <diorama/limits.hpp>

#include "protocol/support.hpp"
#include "server/owner/collaboration.hpp"

namespace diorama::server {

Authority::Authority()
    : collaboration_{std::make_unique<Collaboration>(editor_)}, scheduler_{editor_, collaboration_->guard} {
    editor_.observe(scheduler_);
}

Authority::~Authority() = default;

Result<IdRange> Authority::reserve_ids(ClientId client, std::uint64_t count) {
    DIORAMA_LET(changes, clients_.grant(client, count));
    const IdRange granted = changes.rows.front().ids.back();
    keep_books({.clients = std::move(changes)});
    return granted;
}

ClientId Authority::admit_client(const Rights& rights) {
    const ClientId client = counters_.new_client();
    if (client != ClientId{} && rights.token != TokenId{} && rights.role >= Role::editor) {
        keep_books({.clients = clients_.bind(client, rights.token)});
    }
    renew_reservation();
    return client;
}

void Authority::tick(double dt) {
    DIORAMA_ASSERT(can_advance() && !ticking_);
    const double scaled = std::min(dt * clock_.time_scale, limits::duration_s);
    clock_.time += scaled;
    has_motion_ = true;
    if (scheduler_.idle()) return;

    ticking_ = true;
    const auto apply = [this](const Batch& commands, const Actor& actor, std::size_t& steps) -> Status {
        DIORAMA_TRY(apply_in_tick(commands, {.author = std::string{actor.user}, .rights = actor.rights}, steps));
        return {};
    };
    Tick tick{scaled, clock_.time, new_events_, apply};
    if (scheduler_.tick(tick).needs_revision) clock_revision_ = next_revision();
    ticking_ = false;
    if (!editor_.changed() && new_events_.empty() && clock_revision_ <= revision_) return;
    advance_revision();
    settle();
}

void Authority::skip(double dt) { clock_.time += dt * clock_.time_scale; }

void Authority::arrive_at(Revision revision, const SceneClock& clock, bool clock_matters) {
    DIORAMA_ASSERT(!keeps_records_ && revision >= revision_);
    revision_ = revision;
    clock_ = clock;
    if (clock_matters) clock_revision_ = revision;
}

void Authority::advance_revision() {
    revision_ = next_revision();
    collaboration_->forget_dead(editor_);
    editor_.stamp_with(next_revision());
    for (Event& event : new_events_) {
        event.revision = revision_;
        events_.add(std::move(event));
    }
    new_events_.clear();
    if (auditor_) auditor_->on_revision();
}

void Authority::settle() {
    renew_reservation();
    // Last, because a listener may apply a batch of its own.
    if (const auto listener = listener_) listener(editor_.take_report());
}

void Authority::listen(std::function<void(const std::vector<NodeChange>&)> listener) {
    listener_ = std::move(listener);
    editor_.keep_report(listener_ != nullptr);
}

void Authority::trim() {
    events_.trim(remembered_.event_bytes);
    ChangeIndex& index = editor_.index();
    if (index.departures.size() <= remembered_.moves) return;
    // The next motion record needs them, so it is cut first. Trimming well below the limit keeps that rare.
    cut_motion();
    index.trim(remembered_.moves * 3 / 4);
}

}  // namespace diorama::server
