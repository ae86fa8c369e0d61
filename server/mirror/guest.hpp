// One client of a mirror: which of its messages the mirror answers, which the owner does, and in what order.
#pragma once

#include <deque>
#include <set>

#include "server/mirror/delta_gate.hpp"
#include "server/mirror/mirror.hpp"

namespace diorama::server {

/// What needs the owner is passed on at once. A read waits for the answers to the writes before it, and then for the
/// mirror to catch up, and the messages after it wait too. So the client cannot tell that there are two lines.
class Mirror::Guest : public std::enable_shared_from_this<Guest> {
public:
    /// The arguments of receive() or in_turn().
    struct Turn {
        protocol::Message message;
        InputTicket ticket{};
        std::function<void(Status)> then{};
        Revision at_least{};
        bool follows_batch = false;
        bool caught_up = false;
    };

    Guest(Mirror& mirror, ConnectionId id, protocol::Hello hello, std::shared_ptr<Link> link, const Rights& rights);

    void take(Turn turn);
    void end(const Error& cause);

private:
    [[nodiscard]] bool is_viewer() const { return rights_.role < Role::editor; }
    [[nodiscard]] bool awaits_owner() const { return !known_as_ || !gate_->all_answered() || !steps_.empty(); }
    void welcome_viewer();
    void proceed();
    void pass_on(Turn& turn);
    void serve(Turn turn);
    /// Calls `then` once the mirror has caught up, unless the guest has gone by then.
    void when_current(std::function<void()> then);
    void send(const protocol::Message& message);

    Line& line();
    void on_answer(protocol::Welcome welcome);
    void on_answer(const protocol::Applied& applied);
    void on_answer(const protocol::Refused& refused);
    void on_answer(const protocol::Done& done);
    void on_answer(const protocol::Failure& failure);
    void on_answer(protocol::Roster roster);

    Mirror& mirror_;
    ConnectionId id_;
    protocol::Hello hello_;
    Rights rights_;
    /// Null once the connection has been ended.
    std::shared_ptr<Link> link_;
    std::shared_ptr<DeltaGate> gate_;
    /// A viewer has none, until it wants the roster.
    std::unique_ptr<Line> line_;
    /// The connection's id, as the client was told it, and as the owner has it.
    std::optional<ConnectionId> known_as_;
    ConnectionId id_at_owner_{};

    std::deque<Turn> turns_;
    bool catching_up_ = false;
    /// The requests of the steps that are not yet answered.
    std::multiset<std::uint64_t> steps_;
    Result<Revision> last_batch_{Revision{}};
};

}  // namespace diorama::server
