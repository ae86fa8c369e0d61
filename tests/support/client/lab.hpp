// What the client's tests share: a daemon with the scene "lab", and ways to change and compare it.
#pragma once

#include <diorama/client.hpp>
#include <mutex>
#include <random>

#include "tests/support/daemon.hpp"

namespace diorama::testing {

using Lines = std::vector<std::string>;

/// Gathers lines from a client's thread.
class Log {
public:
    void add(std::string line);
    [[nodiscard]] Lines lines() const;
    /// Logs each change as "KIND NAME", and each event as "event NAME".
    void listen_to(Client& client);

private:
    mutable std::mutex mutex_;
    Lines lines_;
};

struct Lab {
    /// By default it connects to "lab" on the daemon, and creates that with a manual clock.
    [[nodiscard]] Client join(ClientOptions options = {}) const;
    /// Syncs, and says how the replica differs from the server's GET nodes within the view. Empty if it does not.
    [[nodiscard]] std::string difference(Client& client) const;

    Daemon daemon;
    /// It outlives the clients of a test.
    Log log;
};

op::Create named(std::string name, NodeRef parent = {});
Lines names_in(const Client& client);
NodeId random_node(const Client& client, std::mt19937& random);
/// Edits the nodes that `client` sees, in every way that replicates. The server may refuse it.
Batch random_batch(const Client& client, std::mt19937& random);

}  // namespace diorama::testing
