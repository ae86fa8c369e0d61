#include "server/owner/authority.hpp"

#include <diorama/limits.hpp>

#include "protocol/support.hpp"
#include "server/owner/batch.hpp"

namespace diorama::server {

/// Works on copies, so that a refused batch uses up nothing.
class Authority::BatchIds final : public IdSource {
public:
    explicit BatchIds(const Counters& counters) : next{counters.next_server_id}, end_{counters.server_id_end()} {}

    Result<std::uint64_t> mint() override {
        if (next < end_) return next++;
        return Error{Errc::unavailable, "the store has not yet reserved more ids; try again"};
    }

    Status claim(std::uint64_t id) override {
        if (take_id(granted, id)) return {};
        return invalid(
            fmt::format("{} is not an unused id that this client was granted; leave it out, and the server "
                        "chooses one",
                        id));
    }

    std::uint64_t next;
    std::vector<IdRange> granted;

private:
    std::uint64_t end_;
};

Authority::Authority() { editor_.observe(scheduler_); }
Authority::~Authority() = default;

Result<Receipt> Authority::transact(const Work& work, std::string_view author, BatchIds& ids, Effects* effects) {
    Transaction transaction{editor_, ids, clock_, author};
    if (check_assets_) transaction.check_assets = &check_assets_;
    editor_.begin();
    scheduler_.begin();
    if (auto status = work(transaction); !status) {
        editor_.rollback();
        scheduler_.rollback();
        return std::move(status).error();
    }
    editor_.commit(effects);
    scheduler_.commit();
    counters_.next_server_id = ids.next;
    if (std::exchange(clock_, transaction.clock) != clock_) clock_revision_ = next_revision();
    std::ranges::move(transaction.events, std::back_inserter(new_events_));
    transaction.receipt.revision = next_revision();
    return std::move(transaction.receipt);
}

Result<Receipt> Authority::apply(const Batch& commands, const BatchOrigin& origin) {
    if (std::size_t steps = 0; ticking_) return apply_in_tick(commands, origin.author, steps);
    DIORAMA_ASSERT(can_advance());
    if (origin.transient) DIORAMA_TRY(check_transient(commands));
    const bool recorded = keeps_records_ && !origin.transient;
    const bool remembered = origin.client != ClientId{} && !origin.transient;
    if (recorded) cut_motion();

    BatchIds ids{counters_};
    if (remembered) ids.granted = clients_.unused_ids(origin.client);
    Effects effects;
    auto outcome = transact([&](Transaction& transaction) { return run_batch(transaction, scheduler_, commands); },
                            origin.author, ids, recorded ? &effects : nullptr);

    std::optional<ClientChanges> clients;
    if (remembered) {
        clients = outcome ? clients_.answer(origin.client, {origin.sequence, *outcome}, origin.settled, ids.granted)
                          : clients_.answer(origin.client, {origin.sequence, {}, outcome.error()}, origin.settled,
                                            clients_.unused_ids(origin.client));
    }
    if (!outcome) {
        if (clients) keep_books({.clients = std::move(clients)});
        return outcome;
    }
    advance_revision();
    if (recorded) {
        record_batch(std::move(effects), origin, summarise(commands), std::move(clients));
    } else if (!keeps_records_ && scheduler_.has_changes()) {
        has_motion_ = true;
    }
    settle();
    return outcome;
}

Result<Receipt> Authority::apply_in_tick(const Batch& commands, std::string_view author, std::size_t& steps) {
    BatchIds ids{counters_};
    const auto work = [&](Transaction& transaction) {
        auto status = run_batch(transaction, scheduler_, commands);
        steps += transaction.steps_spent();
        return status;
    };
    return transact(work, author, ids, nullptr);
}

Result<Receipt> Authority::restore(const Checkpoint& past, const std::string& author) {
    DIORAMA_ASSERT(can_advance() && !ticking_);
    cut_motion();
    BatchIds ids{counters_};
    Effects effects;
    const auto work = [&](Transaction& transaction) {
        restore_tree(transaction.editor, past.state);
        return Status{};
    };
    auto receipt = transact(work, author, ids, keeps_records_ ? &effects : nullptr);
    scheduler_.replace(past.rest.scheduler);
    advance_revision();
    record_batch(std::move(effects), {.author = author}, fmt::format("restore revision {}", raw(past.rest.revision)),
                 {});
    settle();
    return receipt;
}

Result<IdRange> Authority::reserve_ids(ClientId client, std::uint64_t count) {
    DIORAMA_LET(changes, clients_.grant(client, count));
    const IdRange granted = changes.rows.front().ids.back();
    keep_books({.clients = std::move(changes)});
    return granted;
}

ClientId Authority::admit_client() {
    const ClientId client = counters_.new_client();
    renew_reservation();
    return client;
}

void Authority::tick(double dt) {
    DIORAMA_ASSERT(can_advance() && !ticking_);
    const double scaled = std::min(dt * clock_.time_scale, limits::duration_s);
    clock_.time += scaled;
    has_motion_ = true;
    if (scheduler_.idle()) return scene_.update_worlds();

    ticking_ = true;
    const auto apply = [this](const Batch& commands, std::string_view author, std::size_t& steps) -> Status {
        DIORAMA_TRY(apply_in_tick(commands, author, steps));
        return {};
    };
    Tick tick{scaled, clock_.time, new_events_, apply};
    if (scheduler_.tick(tick).needs_revision) clock_revision_ = next_revision();
    ticking_ = false;
    scene_.update_worlds();
    if (!editor_.changed() && new_events_.empty() && clock_revision_ <= revision_) return;
    advance_revision();
    settle();
}

void Authority::skip(double dt) { clock_.time += dt * clock_.time_scale; }

void Authority::advance_revision() {
    revision_ = next_revision();
    editor_.stamp_with(next_revision());
    for (Event& event : new_events_) {
        event.revision = revision_;
        events_.add(std::move(event));
    }
    new_events_.clear();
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
    events_.trim();
    ChangeIndex& index = editor_.index();
    if (index.departures.size() <= limits::remembered_moves) return;
    // The next motion record needs them, so it is cut first. Trimming well below the limit keeps that rare.
    cut_motion();
    index.trim(limits::remembered_moves * 3 / 4);
}

}  // namespace diorama::server
