#include "server/scheduler/callbacks.hpp"

#include <spdlog/spdlog.h>

namespace diorama::server {

void Callbacks::commit() {
    open_ = false;
    for (const CallbackId id : std::exchange(doomed_, {})) remove(id);
}

void Callbacks::rollback() {
    open_ = false;
    doomed_.clear();
}

CallbackId Callbacks::add(int priority, std::optional<Slot> node, Update update) {
    const CallbackId id = last_id_ = CallbackId{raw(last_id_) + 1};
    callbacks_[{priority, id}] = std::make_shared<const Callback>(Callback{node, std::move(update)});
    priorities_[id] = priority;
    if (node) {
        by_node_.emplace(*node, id);
        stage_.mark(*node);
    }
    return id;
}

void Callbacks::remove(CallbackId id) {
    const auto priority = priorities_.extract(id);
    if (!priority) return;
    // It outlives the bookkeeping, since destroying the user's function may come back here.
    const auto removed = callbacks_.extract({priority.mapped(), id});
    if (const auto node = removed.mapped()->node) by_node_.erase({*node, id});
}

void Callbacks::remove_on(Slot node) {
    for (auto at = by_node_.lower_bound({node, CallbackId{}}); at != by_node_.end() && at->first == node; ++at) {
        doomed_.push_back(at->second);
    }
    if (!open_) commit();
}

void Callbacks::tick(double dt, const std::function<void()>& own) {
    const CallbackId newest = last_id_;
    // A call may add or remove any callback, so the next is looked up afresh.
    const auto call_from = [&](Order first, int last_priority) {
        for (auto at = callbacks_.lower_bound(first); at != callbacks_.end() && at->first.first <= last_priority;) {
            const auto [order, callback] = *at;
            if (order.second <= newest) call(order.second, *callback, dt);
            at = callbacks_.upper_bound(order);
        }
    };
    call_from({std::numeric_limits<int>::min(), CallbackId{}}, -1);
    own();
    call_from({0, CallbackId{}}, std::numeric_limits<int>::max());
}

void Callbacks::call(CallbackId id, const Callback& callback, double dt) {
    if (callback.node && stage_.paused(*callback.node)) return;
    try {
        return callback.update(dt);
    } catch (const std::exception& error) {
        spdlog::error("dropped an update callback that threw {}", quote(error.what()));
    } catch (...) {
        spdlog::error("dropped an update callback that threw something other than a std::exception");
    }
    remove(id);
}

}  // namespace diorama::server
