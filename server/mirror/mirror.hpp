// A relay's copy of one scene, with its own subscribers. Like the SceneOwner that it stands in for, it does no I/O.
#pragma once

#include "server/mirror/feed.hpp"
#include "server/mirror/tree_copier.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {

/// It follows the owner's deltas over one line, and serves every read from its own tree. What only the owner can
/// answer goes over a line of that client's own. Handles are the mirror's own, and so is its epoch.
///
/// Nothing may read it, or connect to it, before when_ready() has succeeded. It closes itself when the scene is
/// deleted, or no owner can be reached.
class Mirror final : public SceneOwner {
public:
    struct Source {
        std::string scene;
        /// It lets the feed read the whole scene.
        std::string token;
        /// To whichever daemon owns the scene. Its listeners are called as any other job of the scene's.
        Dial dial;
    };

    Mirror(Source source, protocol::Epoch epoch, Metrics& metrics, Instant now);
    ~Mirror() override;

    /// Calls `then` once it has the scene, at any revision.
    void when_ready(const std::function<void(Status)>& then);
    void when_at(Revision at_least, const std::function<void(Status)>& then) override;

    /// `hello.token` is the client's secret, for its line to the owner.
    void connect(ConnectionId id, protocol::Hello hello, std::shared_ptr<Link> link, Rights rights) override;
    void receive(ConnectionId id, protocol::Message message, InputTicket ticket) override;
    /// A batch is applied by the owner, and its delta may hold later changes too. `then` is told if it does.
    void in_turn(ConnectionId id, std::optional<protocol::Submit> batch, InputTicket ticket,
                 std::function<void(Status)> then, Revision at_least) override;
    void disconnect(ConnectionId id) override;

    std::size_t advance(Instant now) override;
    [[nodiscard]] std::optional<Instant> next_wake() const override;
    void close(Error reason) override;

private:
    class Guest;

    /// True if that revision will do, with no question to the owner.
    [[nodiscard]] bool has(Revision at_least) const { return at_least != Revision{} && check_reached(at_least); }
    /// The guest is sent each delta at once, until one reaches that revision.
    void deliver_through(ConnectionId guest, Revision revision);
    Status on_welcome(const protocol::Welcome& welcome);
    Status on_delta(protocol::Delta delta);
    void follow_clock(Revision revision, const SceneClock& clock);

    Dial dial_;
    TreeCopier copier_;
    Feed feed_;
    bool has_tree_ = false;
    std::map<ConnectionId, std::shared_ptr<Guest>> guests_;
    std::map<ConnectionId, Revision> awaited_;
};

}  // namespace diorama::server
