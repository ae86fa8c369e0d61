#include <diorama/client.hpp>

#include "client/cpp/waiting.hpp"

namespace diorama {
namespace {

using client::Core;
using client::Driver;
using client::wait_for;

/// A subscriber is answered with the next tick, unless it asks for a flush.
void hasten(Core& core) {
    if (core.subscribes() && core.status().state == ConnectionState::connected) std::ignore = core.sync(nullptr);
}

template <class List>
ListenerId listen(Driver& driver, List& list, typename List::Listener listener) {
    const std::lock_guard lock{driver};
    const auto id = driver.listeners().new_id();
    list.add(id, std::move(listener));
    return id;
}

}  // namespace

Client::Reading::Reading(Driver& driver, client::Lens lens) : driver_{driver}, outer_{driver.begin_reading(lens)} {}
Client::Reading::~Reading() { driver_.end_reading(outer_); }
Tree Client::Reading::tree() const { return driver_.replica().tree(); }

Result<Client> Client::connect(ClientOptions options) {
    DIORAMA_LET(driver, Driver::connect(std::move(options)));
    return Client{std::move(driver)};
}

Client::Client(std::shared_ptr<Driver> driver) : driver_{std::move(driver)} {}
Client::Client(Client&& other) noexcept = default;

Client& Client::operator=(Client&& other) noexcept {
    const Client replaced{std::exchange(driver_, std::move(other.driver_))};
    return *this;
}

// NOLINTNEXTLINE(bugprone-exception-escape): a Result throws only when it is read unchecked
Client::~Client() { close(); }

void Client::close() {
    if (driver_) driver_->close();
}

SceneClock Client::clock() const {
    const std::lock_guard lock{*driver_};
    return driver_->replica().clock();
}

std::vector<NodeId> Client::view() const {
    return driver_->inspect([](const Core& core) { return core.view(); });
}

SceneSettings Client::settings() const {
    return driver_->inspect([](const Core& core) { return core.settings(); });
}

ConnectionStatus Client::status() const {
    return driver_->inspect([](const Core& core) { return core.status(); });
}

ListenerId Client::on_change(std::function<void(const Tree&, const NodeChange&)> listener) {
    return listen(*driver_, driver_->listeners().changes, std::move(listener));
}

ListenerId Client::on_event(std::function<void(const Tree&, const Event&)> listener) {
    return listen(*driver_, driver_->listeners().events, std::move(listener));
}

ListenerId Client::on_events_missed(std::function<void()> listener) {
    return listen(*driver_, driver_->listeners().missed_events, std::move(listener));
}

ListenerId Client::on_connection(std::function<void(const ConnectionStatus&)> listener) {
    return listen(*driver_, driver_->listeners().statuses, std::move(listener));
}

ListenerId Client::on_roster(std::function<void(const SceneRoster&)> listener) {
    const auto id = listen(*driver_, driver_->listeners().rosters, std::move(listener));
    // A client that is closed, or has no scene, has no roster to tell of.
    std::ignore = driver_->change([](Core& core) { return core.follow_roster(); });
    return id;
}

void Client::remove_listener(ListenerId listener) {
    const std::lock_guard lock{*driver_};
    driver_->listeners().remove(listener);
}

Status Client::submit(Batch batch, SubmitOptions options) {
    DIORAMA_TRY(driver_->change([&](Core& core) { return core.submit(std::move(batch), std::move(options)); }));
    return {};
}

Result<IdRange> Client::mint_ids(std::uint64_t count) {
    // Another thread may take the ids that this one reserved.
    while (true) {
        if (const auto ids = driver_->change([&](Core& core) { return core.mint(count); })) return *ids;
        DIORAMA_TRY(
            wait_for<Status>(*driver_, [&](Core& core, const auto& reply) { return core.reserve_ids(count, reply); }));
    }
}

Result<NodeId> Client::mint_node_id() {
    DIORAMA_LET(ids, mint_ids(1));
    return NodeId{ids.first};
}

Result<EntityId> Client::mint_entity_id() {
    DIORAMA_LET(ids, mint_ids(1));
    return EntityId{ids.first};
}

Result<Receipt> Client::apply(Batch batch, Commit commit, Gesture gesture) {
    const auto submit = [&](Core& core, const BatchCallback& reply) {
        SubmitOptions options{.transient = commit == Commit::transient, .gesture = gesture};
        (commit == Commit::durable ? options.on_durable : options.on_applied) = reply;
        auto ticket = core.submit(std::move(batch), std::move(options));
        if (ticket) hasten(core);
        return ticket;
    };
    return wait_for<Result<Receipt>>(*driver_, submit, "; the batch may still apply");
}

Result<Revision> Client::sync() {
    return wait_for<Result<Revision>>(*driver_, [](Core& core, const auto& reply) { return core.sync(reply); });
}

Status Client::flush() {
    DIORAMA_LET(deadline, driver_->deadline());
    driver_->change(hasten);
    if (!driver_->wait(deadline, [](const Core& core) { return core.settled(); })) {
        return driver_->timed_out("; the batches may still apply");
    }
    // The last callbacks run under the replica's lock.
    const std::lock_guard callbacks_done{*driver_};
    return driver_->inspect([](const Core& core) { return core.usable(); });
}

Result<Revision> Client::step(std::optional<double> dt, std::uint32_t ticks) {
    return wait_for<Result<Revision>>(
        *driver_, [&](Core& core, const auto& reply) { return core.step(dt, ticks, reply); },
        "; the step may still run");
}

Status Client::set_view(ViewRoots view) {
    return wait_for<Status>(
        *driver_, [&](Core& core, const auto& reply) { return core.set_view(std::move(view), reply); },
        "; the view may still change");
}

Result<std::vector<SceneInfo>> Client::list_scenes() {
    return wait_for<Result<std::vector<SceneInfo>>>(
        *driver_, [](Core& core, const auto& reply) { return core.list_scenes(reply); });
}

Result<SceneInfo> Client::create_scene(std::string name, SceneSettings settings) {
    const auto create = [&](Core& core, const auto& reply) {
        return core.create_scene({std::move(name), settings}, reply);
    };
    DIORAMA_LET(scenes, wait_for<Result<std::vector<SceneInfo>>>(*driver_, create, "; the scene may still be created"));
    if (scenes.empty()) return Error{Errc::malformed, "the server's answer names no scene"};
    return std::move(scenes.front());
}

Status Client::delete_scene(std::string name) {
    return wait_for<Status>(
        *driver_, [&](Core& core, const auto& reply) { return core.delete_scene(std::move(name), reply); },
        "; the scene may still be deleted");
}

}  // namespace diorama
