// A mirror of a real SceneOwner, over lines that deliver only when they are told to.
#pragma once

#include "server/mirror/mirror.hpp"
#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {

/// Both ends of one line.
class Cable final : public Link {
public:
    void send(std::vector<Output> outputs) override;
    void close() override {}

    /// Hands the owner what the mirror has sent, and the mirror what the owner has. They return how much that was.
    std::size_t carry_up();
    std::size_t carry_down();
    void cut(const Error& cause = {Errc::unavailable, "the cable was cut"});

    Theatre* theatre = nullptr;
    ConnectionId id{};
    /// Empty once either end has hung up.
    std::optional<LineListener> listener;
    std::deque<protocol::Message> up;
    std::deque<protocol::Frame> down;
    std::size_t messages_up = 0;
};

struct Outpost {
    /// The mirror has the scene once this returns.
    explicit Outpost(Theatre& owner);

    /// Does what the host does after each job.
    void run(std::chrono::milliseconds passed = {});
    /// Carries everything both ways, until nothing is on its way.
    void settle();
    /// The newest feed, and the newest line of any kind.
    Cable& feed() { return *feed_; }
    Cable& last_line() { return *cables.back(); }

    std::shared_ptr<TestPeer> join(Rights rights = {.role = Role::viewer});
    std::shared_ptr<TestPeer> subscribe(std::vector<NodeRef> roots = {}, Rights rights = {.role = Role::viewer},
                                        protocol::Subscribe wishes = {});

    /// Where new lines go. With none, they fail.
    Theatre* theatre;
    Metrics metrics;
    Instant now{};
    std::vector<std::shared_ptr<Cable>> cables;
    std::unique_ptr<Mirror> mirror;

private:
    std::unique_ptr<Line> dial(protocol::Hello hello, LineListener listener);

    Cable* feed_ = nullptr;
};

}  // namespace diorama::server
