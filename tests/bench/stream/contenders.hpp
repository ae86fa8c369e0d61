// The two servers, each in a process of its own with the same scene, and the checks on what their clients end up with.
#pragma once

#include <diorama/client.hpp>
#include <optional>

#include "protocol/support.hpp"
#include "tests/bench/stream/workload/workload.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace diorama::bench {

struct Ticks {
    int warm_up = 0;
    int measured = 0;
};

struct Tolerance {
    double metres = 0;
    double degrees = 0;
};

/// Makes the workload's scene through a client, and returns the id of its first node.
NodeId create_nodes(Client& client, Workload& workload);

/// Ends the program unless the replica has the workload's poses.
void check_replica(Client& client, const Workload& expected, Tolerance tolerance = {});

class DioramaServer {
public:
    struct Outcome {
        double cpu_s_per_tick = 0;
        Instant first_due{};
    };

    explicit DioramaServer(std::size_t nodes = Workload::usual_nodes, double tick_rate = 60);

    [[nodiscard]] std::uint16_t port() const { return port_; }
    [[nodiscard]] ClientOptions client_options(Encoding encoding = Encoding::packed) const;
    /// A client that does not subscribe.
    Client& writer() { return *writer_; }
    Revision revision() { return writer_->sync().value(); }
    /// Where the nodes should be by now.
    [[nodiscard]] const Workload& expected() const { return expected_; }

    void start(Ticks ticks);
    Outcome finish();
    Outcome run(Ticks ticks);

private:
    testing::TempDir folder_;
    Workload expected_;
    testing::Process process_;
    std::uint16_t port_;
    std::optional<Client> writer_;
};

class ColyseusServer {
public:
    /// Of its clients, the first keeps a replica, and the others read and discard.
    ColyseusServer(std::size_t nodes, std::size_t clients);

    /// The server's CPU seconds a tick. It returns once every client has every tick.
    double run(Ticks ticks);
    /// The seconds from asking to join to having the state, for one more client, which then leaves.
    double join();
    /// The bytes of patches that one client has been sent.
    double patch_bytes();
    /// Ends the program unless the replica is right.
    void check_replica();

private:
    testing::TempDir folder_;
    Workload expected_;
    testing::Process server_;
    testing::Process clients_;
    int ticks_ = 0;
};

}  // namespace diorama::bench
