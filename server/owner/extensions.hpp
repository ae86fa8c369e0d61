// The callbacks and listeners that an embedding program has put into a scene.
#pragma once

#include <deque>
#include <diorama/live_scene.hpp>
#include <map>
#include <memory>
#include <set>

#include "server/owner/authority.hpp"

namespace diorama::server {

class Extensions final : public LiveScene {
public:
    /// `writable` says whether a batch from outside a tick can be taken now.
    Extensions(Authority& authority, std::function<Status()> writable);

    [[nodiscard]] bool empty() const { return listeners_.empty() && !authority_.scheduler().has_callbacks(); }

    Tree tree() override { return Tree{authority_.scene(), authority_.revision()}; }
    [[nodiscard]] SceneClock clock() const override { return authority_.clock(); }
    Result<Receipt> apply(const Batch& commands) override;
    Registration on_update(int priority, Update update) override;
    Result<Registration> on_update(const NodeRef& node, int priority, Update update) override;
    Registration on_change(Listener listener) override;
    Result<Registration> on_change(const NodeRef& node, Listener listener) override;
    void remove(Registration registration) override;

private:
    struct Watch {
        std::optional<NodeId> node;
        std::shared_ptr<Listener> listener;
    };

    Registration add_update(std::optional<Slot> node, int priority, Update update);
    Registration add_listener(std::optional<NodeId> node, Listener listener);
    void deliver(const std::vector<NodeChange>& changes);
    void deliver(const NodeChange& change);
    /// False if it threw.
    bool call(const Listener& listener, const NodeChange& change);

    Authority& authority_;
    std::function<Status()> writable_;
    std::map<Registration, Watch> listeners_;
    /// Listeners to the whole scene are under no node.
    std::set<std::pair<std::optional<NodeId>, Registration>> by_node_;
    std::uint64_t listener_count_ = 0;
    /// Changes that listeners made, which are delivered in their turn.
    std::deque<std::vector<NodeChange>> undelivered_;
    std::size_t rounds_ = 0;
};

}  // namespace diorama::server
