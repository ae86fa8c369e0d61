#include "server/owner/extensions.hpp"

#include <spdlog/spdlog.h>

#include <diorama/limits.hpp>

#include "protocol/support.hpp"

namespace diorama::server {
namespace {

// A registration's lowest bit tells a listener from an update callback.
bool is_listener(Registration registration) { return raw(registration) % 2 == 1; }

}  // namespace

Extensions::Extensions(Authority& authority, std::function<Status()> writable)
    : authority_{authority}, writable_{std::move(writable)} {}

Result<Receipt> Extensions::apply(const Batch& commands) {
    if (!authority_.ticking()) DIORAMA_TRY(writable_());
    DIORAMA_TRY(check_limit(rounds_, limits::listener_rounds, "rounds of listeners answering their own changes"));
    return authority_.apply(commands, {.author = "server"});
}

Registration Extensions::add_update(std::optional<Slot> node, int priority, Update update) {
    auto call = [this, update = std::move(update)](double dt) { update(*this, dt); };
    return Registration{raw(authority_.scheduler().add_callback(priority, node, std::move(call))) * 2};
}

Registration Extensions::on_update(int priority, Update update) { return add_update({}, priority, std::move(update)); }

Result<Registration> Extensions::on_update(const NodeRef& node, int priority, Update update) {
    DIORAMA_LET(slot, authority_.scene().resolve(node));
    return add_update(slot, priority, std::move(update));
}

Registration Extensions::add_listener(std::optional<NodeId> node, Listener listener) {
    if (listeners_.empty()) authority_.listen([this](const auto& changes) { deliver(changes); });
    const Registration registration{listener_count_++ * 2 + 1};
    listeners_.emplace(registration, Watch{node, std::make_shared<Listener>(std::move(listener))});
    by_node_.emplace(node, registration);
    return registration;
}

Registration Extensions::on_change(Listener listener) { return add_listener({}, std::move(listener)); }

Result<Registration> Extensions::on_change(const NodeRef& node, Listener listener) {
    DIORAMA_LET(slot, authority_.scene().resolve(node));
    return add_listener(authority_.scene().state().ids[slot], std::move(listener));
}

void Extensions::remove(Registration registration) {
    if (!is_listener(registration)) return authority_.scheduler().remove_callback(CallbackId{raw(registration) / 2});
    const auto watch = listeners_.find(registration);
    if (watch == listeners_.end()) return;
    by_node_.erase({watch->second.node, registration});
    listeners_.erase(watch);
    if (listeners_.empty()) authority_.listen({});
}

void Extensions::deliver(const std::vector<NodeChange>& changes) {
    undelivered_.push_back(changes);
    if (rounds_ > 0) return;
    while (!undelivered_.empty()) {
        ++rounds_;
        for (const auto& group : std::exchange(undelivered_, {})) {
            for (const NodeChange& change : group) deliver(change);
        }
    }
    rounds_ = 0;
}

void Extensions::deliver(const NodeChange& change) {
    // Listed first, since a listener may add and remove others.
    std::vector<Registration> concerned;
    for (const auto node : {std::optional<NodeId>{}, std::optional{change.node}}) {
        for (auto entry = by_node_.lower_bound({node, {}}); entry != by_node_.end() && entry->first == node; ++entry) {
            concerned.push_back(entry->second);
        }
    }
    for (const Registration registration : concerned) {
        const auto found = listeners_.find(registration);
        if (found == listeners_.end()) continue;
        const Watch watch = found->second;
        const bool threw = !call(*watch.listener, change);
        if (threw || (watch.node && change.kind == NodeChange::Kind::destroyed)) remove(registration);
    }
}

bool Extensions::call(const Listener& listener, const NodeChange& change) {
    try {
        listener(*this, change);
        return true;
    } catch (const std::exception& thrown) {
        spdlog::error("a node listener threw, and is dropped: {}", quote(thrown.what()));
    } catch (...) {
        spdlog::error("a node listener threw, and is dropped");
    }
    return false;
}

}  // namespace diorama::server
