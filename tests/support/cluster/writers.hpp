// Clients that write to one scene all the time, and the check of what became of their batches.
#pragma once

#include <diorama/client.hpp>
#include <memory>
#include <thread>

#include "tests/support/daemon.hpp"

namespace diorama::testing {

/// Each batch creates a node that is named after its writer and its number, and adds 1 to that writer's counter.
///
///     Writers writers{"lab"};
///     writers.add(fleet.urls());
///     writers.await_progress();
///     fleet.owner_of("lab").kill();
///     writers.await_progress();
///     CHECK(writers.finish(survivor) == "");
class Writers {
public:
    /// The scene must exist.
    explicit Writers(std::string scene);
    Writers(const Writers&) = delete;
    Writers& operator=(const Writers&) = delete;
    ~Writers();

    /// A client of the library, with a replica, which keeps several batches on their way.
    void add(const std::string& servers);
    /// One that posts a batch at a time, and never sends one again.
    void add_http(const Daemon& daemon);

    /// Waits until each writer has had several batches made durable that it sent after this call began.
    void await_progress() const;
    /// The messages of all errors so far.
    [[nodiscard]] std::vector<std::string> errors() const;

    /// Stops them, and reads the scene and its history through `reader`. Returns a line for each broken promise:
    /// - a durable batch is there once, with the node and the revision of its receipt, and in its writer's order;
    /// - a refused one is absent, and one whose fate is unknown is there at most once;
    /// - no batch is there in part;
    /// - every replica equals the server.
    [[nodiscard]] std::string finish(const Daemon& reader);

private:
    struct Writer;

    Writer& new_writer();

    std::string scene_;
    std::vector<std::unique_ptr<Writer>> writers_;
};

}  // namespace diorama::testing
