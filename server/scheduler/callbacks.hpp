// The update callbacks of a program that embeds the server.
#pragma once

#include <map>
#include <set>

#include "server/scheduler/stage.hpp"

namespace diorama::server {

class Callbacks {
public:
    using Update = std::function<void(double dt)>;

    explicit Callbacks(Stage& stage) : stage_{stage} {}

    /// A node's callbacks go only once its death is final, since a function that is destroyed cannot be brought back.
    void begin() { open_ = true; }
    void commit();
    void rollback();

    CallbackId add(int priority, std::optional<Slot> node, Update update);
    void remove(CallbackId id);
    void remove_on(Slot node);
    [[nodiscard]] bool empty() const { return callbacks_.empty(); }

    /// Calls those that exist now, in order. `own` runs first among those of priority 0.
    void tick(double dt, const std::function<void()>& own);

private:
    using Order = std::pair<int, CallbackId>;

    struct Callback {
        std::optional<Slot> node;
        Update update;
    };

    void call(CallbackId id, const Callback& callback, double dt);

    Stage& stage_;
    /// Shared, so that one can remove itself while it runs.
    std::map<Order, std::shared_ptr<const Callback>> callbacks_;
    std::map<CallbackId, int> priorities_;
    std::set<std::pair<Slot, CallbackId>> by_node_;
    CallbackId last_id_{};
    bool open_ = false;
    std::vector<CallbackId> doomed_;
};

}  // namespace diorama::server
