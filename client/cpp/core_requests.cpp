// The Core's batches and requests, and their answers.
#include <diorama/limits.hpp>

#include "client/cpp/core.hpp"
#include "client/cpp/prediction.hpp"
#include "protocol/codec/wire.hpp"

namespace diorama::client {
namespace {

using namespace protocol;
using Kind = Pending::Kind;

void call_once(BatchCallback& callback, const Result<Receipt>& outcome) {
    if (callback) std::exchange(callback, nullptr)(outcome);
}

template <class T>
Status status_of(const Result<T>& result) {
    return result ? Status{} : Status{result.error()};
}

/// The server ends a connection that sends more.
Result<Frame> encode_within_limit(const Message& message) {
    auto frame = encode(message);
    DIORAMA_TRY(check_limit(frame.size() - sizeof(std::uint32_t), limits::message_bytes, "bytes in a message"));
    return frame;
}

}  // namespace

Status Core::has_scene() const {
    DIORAMA_TRY(usable());
    if (options_.scene.empty()) return invalid("this client was connected without a scene");
    return {};
}

template <class Outcome>
void Core::complete(Reply<Outcome> done, std::type_identity_t<Outcome> outcome) {
    if (done) notices_.emplace_back([done = std::move(done), outcome = std::move(outcome)] { done(outcome); });
}

Result<Ticket> Core::submit(Batch batch, SubmitOptions options) {
    return add_batch(std::move(batch), std::move(options), std::nullopt);
}

Result<Ticket> Core::render(std::vector<Shot> shots, std::optional<Batch> batch, SubmitOptions options, OnAnswer done,
                            Revision at_least) {
    DIORAMA_TRY(has_scene());
    if (!batch) {
        return request(Render{outbox_.next_ticket(), {}, std::move(shots), at_least}, Kind::question, std::move(done));
    }
    DIORAMA_TRY(add_batch(std::move(*batch), std::move(options), std::move(shots)));
    // It has no frame, since the batch's is the request.
    return outbox_.add({.kind = Kind::order, .on_answer = as_notice(std::move(done))});
}

Result<Ticket> Core::add_batch(Batch batch, SubmitOptions options, std::optional<std::vector<Shot>> shots) {
    DIORAMA_TRY(has_scene());
    DIORAMA_TRY(check_limit(batch.size(), limits::batch_commands, "commands in a batch"));
    DIORAMA_TRY(outbox_.room());
    if (options.transient && options.on_durable) return invalid("a transient batch is never durable");
    if (options.transient && phase_ != Phase::open) {
        return Error{Errc::unavailable, "a transient batch does not wait for the connection to return"};
    }
    // A viewer's batch is sure to be refused.
    const bool predicted = prediction_ && welcome_.role != Role::viewer;
    if (predicted) mint_missing_ids(batch, [this](std::uint64_t count) { return mint(count); });
    auto to_predict = predicted ? batch : Batch{};

    const Ticket ticket = outbox_.next_ticket();
    Submit submit{ticket, std::move(batch), outbox_.settled(), options.transient, raw(options.gesture)};
    DIORAMA_LET(frame, encode_within_limit(shots ? Message{Render{ticket + 1, std::move(submit), std::move(*shots)}}
                                                 : Message{std::move(submit)}));
    if (predicted) prediction_->add(ticket, std::move(to_predict));
    return outbox_.add({.kind = options.transient ? Kind::transient_batch : Kind::batch,
                        .frame = std::move(frame),
                        .on_applied = std::make_shared<BatchCallback>(std::move(options.on_applied)),
                        .on_durable = std::move(options.on_durable),
                        .in_render = shots.has_value()});
}

void Core::handle(Applied applied) {
    auto* const batch = outbox_.find(applied.sequence);
    if (batch == nullptr || !batch->is_batch()) return;
    const auto tell = [callback = batch->on_applied, receipt = applied.receipt](const Status&) {
        call_once(*callback, receipt);
    };
    hold(applied.receipt.revision, tell, applied.sequence);
    if (prediction_) {
        const Revision revision = applied.receipt.revision;
        const bool shown = stream_.deltas > 0 && revision <= replica_.revision();
        shown ? prediction_->drop(applied.sequence) : prediction_->on_applied(applied.sequence, revision);
    }
    batch->receipt = std::move(applied.receipt);
    if (batch->kind == Kind::transient_batch) outbox_.take(applied.sequence);
    if (applied.sequence <= stream_.durable) settle_durable();
}

void Core::settle_durable() {
    for (auto& batch : outbox_.take_if([](const Pending& pending) { return !!pending.receipt; }, stream_.durable)) {
        if (!batch.on_durable || !batch.receipt) continue;
        held_.push_back({.release = [callback = std::move(batch.on_durable),
                                     receipt = std::move(*batch.receipt)](const Status&) { callback(receipt); }});
    }
}

void Core::fail(Pending pending, const Error& error) {
    if (!pending.is_batch()) {
        pending.on_answer(error);
        return;
    }
    if (prediction_) prediction_->drop(pending.ticket);
    // They queue behind earlier answers, so that callbacks come in the order of the batches.
    held_.push_back(
        {.release = [callback = pending.on_applied, error](const Status&) { call_once(*callback, error); }});
    if (!pending.on_durable) return;
    held_.push_back({.release = [callback = std::move(pending.on_durable), error](const Status&) { callback(error); }});
}

void Core::answer(Ticket ticket, Result<Message> answer) {
    auto pending = outbox_.take(ticket);
    if (!pending) return tell_watch(ticket, std::move(answer));
    if (!answer) {
        fail(std::move(*pending), answer.error());
    } else if (pending->is_batch()) {
        fail(std::move(*pending), {Errc::expired, "the server's answer does not fit a batch"});
    } else {
        pending->on_answer(std::move(answer));
    }
}

template <class Answer>
Result<Ticket> Core::ask(const Message& request, Kind kind, Reply<Result<Answer>> on_answer) {
    DIORAMA_TRY(usable());
    DIORAMA_LET(frame, encode_within_limit(request));
    const auto unwrap = [](Result<Message> message) -> Result<Answer> {
        if (!message) return std::move(message).error();
        if (auto* const answer = std::get_if<Answer>(&*message)) return std::move(*answer);
        return Error{Errc::malformed, "the server's answer does not fit the request"};
    };
    return outbox_.add({.kind = kind,
                        .frame = std::move(frame),
                        .on_answer = [unwrap, on_answer = std::move(on_answer)](Result<Message> message) {
                            on_answer(unwrap(std::move(message)));
                        }});
}

Result<Ticket> Core::request(const Message& request, Kind kind, std::function<void(Result<Message>)> done) {
    DIORAMA_TRY(usable());
    DIORAMA_LET(frame, encode_within_limit(request));
    return outbox_.add({.kind = kind, .frame = std::move(frame), .on_answer = as_notice(std::move(done))});
}

OnAnswer Core::as_notice(OnAnswer done) {
    // An answer can be large, so it is moved all the way.
    return [this, done = std::move(done)](Result<Message> answer) {
        notices_.emplace_back(
            [done, held = std::make_shared<Result<Message>>(std::move(answer))] { done(std::move(*held)); });
    };
}

Reply<Result<Done>> Core::when_shown(Reply<Result<Revision>> done) {
    return [this, done = std::move(done)](const Result<Done>& answer) {
        if (!answer) {
            complete(done, answer.error());
        } else if (done) {
            hold(answer->revision, [done, revision = answer->revision](const Status& shown) {
                done(shown ? Result<Revision>{revision}
                           : make_error(Errc::expired, "the replica did not reach revision {}: {}", raw(revision),
                                        shown.error().message));
            });
        }
    };
}

Result<Ticket> Core::sync(Reply<Result<Revision>> done) {
    DIORAMA_TRY(has_scene());
    return ask<Done>(Sync{outbox_.next_ticket()}, Kind::question, when_shown(std::move(done)));
}

Result<Ticket> Core::step(std::optional<double> dt, std::uint32_t ticks, Reply<Result<Revision>> done) {
    DIORAMA_TRY(has_scene());
    return ask<Done>(Step{outbox_.next_ticket(), dt, ticks}, Kind::order, when_shown(std::move(done)));
}

Result<Ticket> Core::set_view(ViewRoots view, Reply<Status> done) {
    DIORAMA_TRY(has_scene());
    if (!subscribes()) return invalid("this client was connected without a subscription");
    DIORAMA_TRY(check_limit(view.size(), limits::view_roots, "roots in a view"));
    const Subscribe request = subscription(outbox_.next_ticket(), view);
    return ask<Subscribed>(request, Kind::question,
                           [this, view = std::move(view), done = std::move(done)](const Result<Subscribed>& answer) {
                               if (answer) options_.view = view;
                               complete(done, status_of(answer));
                           });
}

Reply<Result<Scenes>> Core::with_scenes(Reply<Result<std::vector<SceneInfo>>> done) {
    return [this, done = std::move(done)](const Result<Scenes>& answer) {
        complete(done, answer ? Result{answer->scenes} : answer.error());
    };
}

Result<Ticket> Core::list_scenes(Reply<Result<std::vector<SceneInfo>>> done) {
    return ask<Scenes>(ListScenes{outbox_.next_ticket()}, Kind::question, with_scenes(std::move(done)));
}

Result<Ticket> Core::create_scene(SceneInfo scene, Reply<Result<std::vector<SceneInfo>>> done) {
    return ask<Scenes>(CreateScene{outbox_.next_ticket(), std::move(scene)}, Kind::question,
                       with_scenes(std::move(done)));
}

Result<Ticket> Core::delete_scene(std::string name, Reply<Status> done) {
    const bool own = !name.empty() && name == options_.scene;
    return ask<Done>(DeleteScene{outbox_.next_ticket(), std::move(name)}, Kind::order,
                     [this, own, done = std::move(done)](const Result<Done>& answer) {
                         // Deleting its own scene may close this client before the answer comes.
                         const bool gone = own && !answer && answer.error().code == Errc::not_found;
                         complete(done, gone ? Status{} : status_of(answer));
                     });
}

Result<Ticket> Core::reserve_ids(std::uint64_t count, Reply<Status> done) {
    DIORAMA_TRY(has_scene());
    DIORAMA_TRY(check_limit(count, limits::ids_per_reservation, "ids minted at once"));
    return ask<IdsReserved>(ReserveIds{outbox_.next_ticket(), std::max(count, IdStock::refill)}, Kind::question,
                            [this, done = std::move(done)](const Result<IdsReserved>& answer) {
                                reserving_ = false;
                                if (answer) ids_.add(answer->ids);
                                complete(done, status_of(answer));
                            });
}

std::optional<IdRange> Core::mint(std::uint64_t count) {
    const auto ids = ids_.take(count);
    if (ids && ids_.low() && !reserving_) reserving_ = !!reserve_ids(IdStock::refill, nullptr);
    return ids;
}

bool Core::withdraw(Ticket ticket) {
    const auto* const pending = outbox_.find(ticket);
    if (pending == nullptr || pending->sent) return false;
    if (prediction_) prediction_->drop(ticket);
    outbox_.take(ticket);
    return true;
}

}  // namespace diorama::client
