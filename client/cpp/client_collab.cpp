// The methods of Client for undo, locks and presence.
#include <diorama/client.hpp>

#include "client/cpp/requests.hpp"
#include "client/cpp/waiting.hpp"

namespace diorama {

struct Lease::State {
    std::weak_ptr<client::Driver> driver;
    client::Ticket ticket = 0;
    /// Under the replica's lock.
    std::function<void(const Error&)> on_lost;
};

Lease::Lease(std::shared_ptr<State> state, NodeId node) : state_{std::move(state)}, node_{node} {}
Lease::Lease(Lease&& other) noexcept = default;

Lease& Lease::operator=(Lease&& other) noexcept {
    const Lease replaced{std::exchange(state_, std::move(other.state_)), std::exchange(node_, other.node_)};
    return *this;
}

// NOLINTNEXTLINE(bugprone-exception-escape): a Result throws only when it is read unchecked
Lease::~Lease() { release(); }

bool Lease::held() const {
    const auto driver = state_ ? state_->driver.lock() : nullptr;
    return driver && driver->inspect([&](const client::Core& core) { return core.holds(state_->ticket); });
}

void Lease::release() {
    const auto driver = state_ ? state_->driver.lock() : nullptr;
    if (!driver) return;
    const std::lock_guard no_callback_runs{*driver};
    state_->on_lost = nullptr;
    driver->change([&](client::Core& core) { core.unlock(state_->ticket); });
}

Result<Lease> Client::lock(NodeRef node, LockOptions options) {
    const auto state = std::make_shared<Lease::State>(Lease::State{driver_, 0, std::move(options.on_lost)});
    const auto on_lost = [state](const Error& cause) {
        if (state->on_lost) std::exchange(state->on_lost, nullptr)(cause);
    };
    const auto take = [&](client::Core& core, const auto& reply) {
        auto ticket = core.lock(std::move(node), options.seconds, on_lost, reply);
        if (ticket) state->ticket = *ticket;
        return ticket;
    };
    // If the wait fails, its destructor gives back a lock that is granted late.
    Lease lease{state, root_id};
    DIORAMA_LET(top, client::wait_for<Result<NodeId>>(*driver_, take));
    lease.node_ = top;
    return lease;
}

Status Client::break_lock(NodeRef node) {
    const client::AskOptions once{.kind = client::Pending::Kind::order, .if_sent = "; the lock may still be broken"};
    DIORAMA_TRY(client::ask<protocol::Done>(*this, protocol::ReleaseLock{0, std::move(node), true}, once));
    return {};
}

Result<Receipt> Client::undo() { return apply({op::Undo{}}); }
Result<Receipt> Client::redo() { return apply({op::Redo{}}); }

Gesture Client::new_gesture() {
    return driver_->change([](client::Core& core) { return core.new_gesture(); });
}

Membership Client::whoami() const {
    return driver_->inspect([](const client::Core& core) { return core.membership(); });
}

Status Client::set_presence(std::optional<Presence> presence) {
    return driver_->change([&](client::Core& core) { return core.set_presence(std::move(presence)); });
}

Result<SceneRoster> Client::roster() {
    const auto latest = [&] { return driver_->inspect([](const client::Core& core) { return core.roster(); }); };
    DIORAMA_TRY(driver_->change([](client::Core& core) { return core.follow_roster(); }));
    if (!latest()) {
        DIORAMA_LET(deadline, driver_->deadline());
        driver_->wait(deadline, [](const client::Core& core) { return core.roster() || !core.usable(); });
    }
    if (const auto known = latest()) return *known;
    DIORAMA_TRY(driver_->inspect([](const client::Core& core) { return core.usable(); }));
    return driver_->timed_out({});
}

}  // namespace diorama
