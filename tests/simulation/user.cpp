#include "tests/simulation/user.hpp"

namespace diorama::simulation {

User::User(World& world, const Chronicle& chronicle, Ledger& ledger, Daemon& daemon, ClientOptions options)
    : world_{world},
      chronicle_{chronicle},
      ledger_{ledger},
      daemon_{daemon},
      options_{std::move(options)},
      // Only a first snapshot that is not reported is built as its chunks come.
      reports_{!world.random.one_in(world.plan.large ? 2 : 5)},
      // The frames tell a delta from an update that a prediction made.
      core_{options_, true},
      check_{world, chronicle, core_, options_, reports_} {
    core_.report_changes(reports_);
    act();
}

void User::submit(Batch batch, bool transient) {
    const BatchId id{options_.user, core_.outbox().next_ticket()};
    if (world_.random.one_in(4)) gesture_ = world_.random.one_in(2) ? core_.new_gesture() : Gesture{};
    SubmitOptions options{.transient = transient, .gesture = gesture_};
    options.on_applied = [this, id](const Result<Receipt>& answer) {
        ledger_.on_told_applied(id, answer);
        if (answer && !closed()) check_shown(answer->revision, "a batch was applied");
    };
    if (!transient) {
        options.on_durable = [this, id](const Result<Receipt>& answer) {
            ledger_.on_told_durable(id, answer, closed());
        };
    }
    if (core_.submit(batch, std::move(options))) ledger_.on_submitted(id, std::move(batch), transient ? 1 : 2);
    act();
}

void User::step_clock() {
    const auto ticks = world_.random.among<std::uint32_t>({1, 1, 2, 3, 12});
    const auto done = [this](const Result<Revision>& reached) {
        --open_requests_;
        if (!reached) return;
        ledger_.promise(*reached);
        check_shown(*reached, "a step was done");
    };
    if (core_.step({}, ticks, done)) ++open_requests_;
    act();
}

void User::sync() {
    const auto done = [this, asked_at = &chronicle_.head()](const Result<Revision>& reached) {
        --open_requests_;
        if (!reached) return;
        if (*reached < asked_at->revision && !asked_at->lost) world_.fail("{} synced to the past", options_.user);
        check_shown(*reached, "it was in sync");
    };
    if (core_.sync(done)) ++open_requests_;
    act();
}

void User::set_view(const std::vector<NodeId>& roots) {
    const auto done = [this, roots](const Status& granted) {
        --open_requests_;
        check_.on_view_answered(roots, static_cast<bool>(granted));
    };
    if (!core_.set_view({roots.begin(), roots.end()}, done)) return;
    ++open_requests_;
    check_.on_view_asked(roots);
    act();
}

std::optional<NodeId> User::mint() {
    const auto ids = core_.mint(1);
    return ids ? std::optional{NodeId{ids->first}} : std::nullopt;
}

void User::leave() {
    world_.note("{} leaves", options_.user);
    core_.close({Errc::unavailable, "the user left"});
    act();
}

bool User::at_rest() const {
    return core_.status().state == ConnectionState::connected && core_.settled() && open_requests_ == 0;
}

void User::check_shown(Revision revision, std::string_view answer) {
    if (!core_.subscribes() || core_.replica().revision() >= revision) return;
    world_.fail("{} heard that {} before its replica had revision {}", options_.user, answer, raw(revision));
}

void User::dial() {
    if (closed()) return;
    greeted_ = false;
    connection_ = daemon_.connect({options_.user, [this](Bytes frame) { on_frame(frame); }, [this] { on_lost(); }});
    if (connection_ == nullptr) return on_lost();
    core_.on_connected(world_.loop.now());
    act();
}

void User::on_frame(Bytes frame) {
    if (!std::exchange(greeted_, true)) {
        if (const auto welcome = read_as<protocol::Welcome>(frame)) check_.on_welcome(welcome->epoch);
    }
    core_.on_frame(frame, world_.loop.now());
    const bool whole = deliver_notices();
    if (whole && connection_ != nullptr) connection_->count_delta();
    act();

    const bool mid_delta = world_.plan.large && !whole && connection_ != nullptr && read_as<protocol::Delta>(frame);
    if (mid_delta && world_.strikes(check_.filled() ? Fault::cut_in_later_snapshot : Fault::cut_in_first_snapshot, 3)) {
        on_lost();
    }
}

void User::on_lost() {
    if (connection_ != nullptr) std::exchange(connection_, nullptr)->hang_up();
    core_.on_disconnected({Errc::unavailable, "the connection is lost"}, world_.loop.now());
    act();
    check_.on_disconnected();
}

/// The core mends a replica that a delta does not fit, and so would hide the fault.
void User::check_reason() {
    const auto& reason = core_.status().reason;
    if (!reason) return;
    const bool root_has_died = reason->code == Errc::not_found && !check_.filled();
    const bool passing = reason->code == Errc::unavailable && !reason->message.starts_with("the server sent");
    if (!passing && !root_has_died) world_.fail("{} hung up: {}", options_.user, reason->to_string());
}

bool User::deliver_notices() {
    bool whole_delta = false;
    for (const client::Notice& notice : core_.take_notices()) {
        if (const auto* const completion = std::get_if<client::Completion>(&notice)) (*completion)();
        const auto* const update = std::get_if<client::Update>(&notice);
        if (update == nullptr || update->frames.empty()) continue;
        check_.on_delta(*update);
        whole_delta = true;
    }
    return whole_delta;
}

void User::act() {
    deliver_notices();
    if (core_.take_hang_up()) {
        check_reason();
        if (connection_ != nullptr) std::exchange(connection_, nullptr)->hang_up();
    }
    if (core_.take_dial()) world_.loop.after(world_.random.between(100us, 3ms), [this] { dial(); });
    for (const protocol::Frame& frame : core_.take_frames(world_.loop.now())) {
        if (connection_ != nullptr) connection_->send(frame);
    }
    set_alarm();
}

void User::set_alarm() {
    const auto wake = core_.next_wake();
    if (!wake || (alarm_ && *alarm_ <= *wake)) return;
    alarm_ = wake;
    world_.loop.after(std::max(0us, std::chrono::ceil<Duration>(*wake - world_.loop.now())), [this, wake] {
        if (alarm_ == wake) alarm_.reset();
        core_.advance(world_.loop.now());
        act();
    });
}

}  // namespace diorama::simulation
