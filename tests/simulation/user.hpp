// The real client core, driven as its thread would drive it.
#pragma once

#include "tests/simulation/daemon.hpp"
#include "tests/simulation/replica_check.hpp"

namespace diorama::simulation {

/// It must last as long as the loop runs.
class User {
public:
    /// It begins to connect at once.
    User(World& world, const Chronicle& chronicle, Ledger& ledger, Daemon& daemon, ClientOptions options);

    void submit(Batch batch, bool transient);
    void step_clock();
    void sync();
    void set_view(const std::vector<NodeId>& roots);
    std::optional<NodeId> mint();
    void leave();

    /// Null while it has none.
    [[nodiscard]] Connection* connection() const { return connection_; }
    [[nodiscard]] bool closed() const { return core_.status().state == ConnectionState::closed; }
    /// It is connected, and all that it asked has been answered.
    [[nodiscard]] bool at_rest() const;
    [[nodiscard]] bool caught_up_with(Revision revision) {
        return !core_.subscribes() || check_.caught_up_with(revision);
    }

private:
    void dial();
    void on_frame(Bytes frame);
    void on_lost();
    void check_shown(Revision revision, std::string_view answer);
    void check_reason();
    /// Returns true if a whole delta was among them.
    bool deliver_notices();
    void act();
    void set_alarm();

    World& world_;
    const Chronicle& chronicle_;
    Ledger& ledger_;
    Daemon& daemon_;
    ClientOptions options_;
    bool reports_;
    client::Core core_;
    ReplicaCheck check_;

    Connection* connection_ = nullptr;
    bool greeted_ = false;
    std::optional<Instant> alarm_;
    Gesture gesture_{};
    std::size_t open_requests_ = 0;
};

}  // namespace diorama::simulation
