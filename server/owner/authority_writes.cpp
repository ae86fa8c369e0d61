// The part of Authority that runs transactions.

#include <ranges>

#include "protocol/support.hpp"
#include "server/owner/authority.hpp"
#include "server/owner/batch.hpp"
#include "server/owner/collaboration.hpp"
#include "server/undo/reverter.hpp"

namespace diorama::server {
namespace {

/// Works on copies, so that a refused batch uses up nothing.
class BatchIds final : public IdSource {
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

/// A record with a higher one could not be read back.
Status check_last_serial(std::uint64_t serial) {
    if (serial < id_end) return {};
    return Error{Errc::limit_exceeded, "the scene has started as many actions and clips as it ever can"};
}

}  // namespace

class Authority::Write {
public:
    Write(Authority& scene, const BatchOrigin& origin)
        : ids{scene.counters_},
          transaction{scene.editor_, ids, scene.clock_, origin.author},
          scene_{scene},
          origin_{origin},
          actor_{origin.author, origin.rights, origin.connection},
          author_{origin.author, origin.author.empty() ? origin.client : ClientId{}, origin.rights.subtree} {
        transaction.subtree = origin.rights.subtree;
        if (!scene.check_assets_) return;
        check_assets_ = [this](const Entity& entity) {
            return scene_.check_assets_(entity, reverter_ ? Rights{} : origin_.rights);
        };
        transaction.check_assets = &check_assets_;
    }

    Result<Receipt> run(const Batch& commands, Effects* effects) {
        if (!scene_.ticking_) direction_ = direction_of(commands);
        if (direction_) return run([&](BatchContext& context) { return revert(context); }, effects);
        return run([&](BatchContext& context) { return run_batch(context, commands); }, effects);
    }

    /// Every transaction passes here.
    Result<Receipt> run(const std::function<Status(BatchContext&)>& work, Effects* effects) {
        DIORAMA_TRY(scene_.check_writer(origin_.rights));
        BatchContext context{transaction, scene_.scheduler_, *scene_.collaboration_, actor_};
        scene_.editor_.begin();
        scene_.scheduler_.begin(actor_);
        Status status = work(context);
        if (status && !context.clearing_up) status = context.check_locks();
        if (status) status = check_last_serial(raw(scene_.scheduler_.last_serial()));
        if (!status) {
            scene_.editor_.rollback();
            scene_.scheduler_.rollback();
            return std::move(status).error();
        }
        commit(context, effects);
        return std::move(transaction.receipt);
    }

    BatchIds ids;
    Transaction transaction;

private:
    Status revert(BatchContext& context) {
        const auto* batches = context.collaboration.history.next(author_, *direction_);
        if (!batches) {
            return make_error(Errc::conflict, "there is nothing to {}", direction_ == Direction::undo ? "undo" : "redo")
                .in_command(0);
        }
        reverter_.emplace(transaction, context.scheduler, context.collaboration.provenance, author_);
        for (const auto& batch : std::views::reverse(*batches)) DIORAMA_TRY(reverter_->revert(batch));
        return {};
    }

    void commit_tree(BatchContext& context, Effects* effects) {
        Collaboration& collaboration = context.collaboration;
        for (const auto& [node, connection] : context.new_ties) collaboration.ties.tie(node, connection);
        const bool undoable = !scene_.ticking_ && !context.clearing_up && (!origin_.transient || origin_.gesture != 0);
        Reversal reversal = collaboration.recorder.record(undoable);
        if (!reversal.dead.empty()) reversal.dead_clips = context.scheduler.orphaned_clips();
        const bool lacks_values = !reversal.dead.empty() && reversal.dead_values.empty();
        scene_.editor_.commit(effects, lacks_values ? &reversal.dead_values : nullptr);

        // A tick's revision is shared with all else that moves in it, so it has no one author.
        if (!scene_.ticking_) collaboration.provenance.sign(reversal.revision, author_);
        if (reverter_ && direction_) {
            reverter_->finish(reversal);
            collaboration.history.turn(author_, *direction_, std::move(reversal));
        } else {
            collaboration.history.add(author_, {origin_.client, origin_.gesture}, std::move(reversal));
        }
    }

    void commit(BatchContext& context, Effects* effects) {
        commit_tree(context, effects);
        scene_.scheduler_.commit();
        scene_.counters_.next_server_id = ids.next;
        if (std::exchange(scene_.clock_, transaction.clock) != transaction.clock) {
            scene_.clock_revision_ = scene_.next_revision();
        }
        std::ranges::move(transaction.events, std::back_inserter(scene_.new_events_));
        transaction.receipt.revision = scene_.next_revision();
    }

    Authority& scene_;
    const BatchOrigin& origin_;
    Actor actor_;
    Author author_;
    AssetCheck check_assets_;
    std::optional<Direction> direction_;
    std::optional<Reverter> reverter_;
};

Status Authority::check_writer(const Rights& rights) const {
    if (rights.role < Role::editor) return Error{Errc::forbidden, "a viewer cannot change the scene"};
    if (rights.token == TokenId{} || !token_lives_ || token_lives_(rights.token)) return {};
    return Error{Errc::unauthorized, "the token has been revoked"};
}

Result<Receipt> Authority::apply(const Batch& commands, const BatchOrigin& origin) {
    if (std::size_t steps = 0; ticking_) return apply_in_tick(commands, origin, steps);
    DIORAMA_ASSERT(can_advance());
    // Its answer is the same each time, so it needs no row in the retry table, and a viewer cannot fill the store.
    if (origin.rights.role < Role::editor) return check_writer(origin.rights).error();
    if (origin.transient) DIORAMA_TRY(check_transient(commands));
    const bool recorded = keeps_records_ && !origin.transient;
    const bool remembered = origin.client != ClientId{} && !origin.transient;
    if (recorded) cut_motion();

    Write write{*this, origin};
    if (remembered) write.ids.granted = clients_.unused_ids(origin.client);
    Effects effects;
    auto outcome = write.run(commands, recorded ? &effects : nullptr);
    if (auditor_) auditor_->on_answer(origin, outcome);

    std::optional<ClientChanges> clients;
    if (remembered) {
        clients = outcome
                      ? clients_.answer(origin.client, {origin.sequence, *outcome}, origin.settled, write.ids.granted)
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

Result<Receipt> Authority::apply_in_tick(const Batch& commands, const BatchOrigin& origin, std::size_t& steps) {
    Write write{*this, origin};
    auto receipt = write.run(commands, nullptr);
    steps += write.transaction.steps_spent();
    return receipt;
}

Result<Receipt> Authority::restore(const Checkpoint& past, const BatchOrigin& origin) {
    DIORAMA_ASSERT(can_advance() && !ticking_);
    if (origin.rights.confined()) return Error{Errc::forbidden, "a confined token cannot restore the scene"};
    cut_motion();
    Effects effects;
    const auto work = [&](BatchContext& context) -> Status {
        DIORAMA_TRY(check_restored_work(context, past.rest.scheduler));
        const Serial last = std::max(scheduler_.last_serial(), past.rest.scheduler.last_serial);
        DIORAMA_TRY(check_last_serial(raw(last) + past.rest.scheduler.actions.started.size()));
        restore_tree(editor_, past.state);
        for (const NodeId node : past.rest.tied) context.new_ties.emplace(node, ConnectionId{});
        return Status{};
    };
    DIORAMA_LET(receipt, Write{*this, origin}.run(work, keeps_records_ ? &effects : nullptr));
    scheduler_.replace(past.rest.scheduler);
    cancel_revoked_work();
    advance_revision();
    record_batch(std::move(effects), origin, fmt::format("restore revision {}", raw(past.rest.revision)), {});
    settle();
    return std::move(receipt);
}

void Authority::destroy_strays() {
    if (!collaboration_->ties.has_strays()) return;
    cut_motion();
    std::vector<NodeId> strays = collaboration_->ties.take_strays();
    if (strays.empty()) return;
    const BatchOrigin origin{.author = "server"};
    Effects effects;
    const auto work = [&](BatchContext& context) {
        context.clearing_up = true;
        for (const NodeId node : strays) {
            if (const auto slot = scene_.find(node)) editor_.destroy(*slot);
        }
        return Status{};
    };
    Write{*this, origin}.run(work, keeps_records_ ? &effects : nullptr).value();
    advance_revision();
    record_batch(std::move(effects), origin, "destroy tied nodes", {});
    settle();
}

void Authority::cancel_work_of(TokenId token) {
    scheduler_.cancel([&](TokenId other) { return other == token; });
    has_motion_ |= scheduler_.has_changes();
    cut_motion();
}

void Authority::cancel_revoked_work() {
    if (token_lives_) scheduler_.cancel([&](TokenId token) { return !token_lives_(token); });
}

}  // namespace diorama::server
