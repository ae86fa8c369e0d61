// The load that `diorama bench` puts on a server, and what it measures.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <diorama/client.hpp>
#include <mutex>

namespace diorama::cli {

struct LoadOptions {
    std::size_t nodes = 10'000;
    std::size_t writers = 1;
    std::size_t subscribers = 10;
    /// Of each writer.
    double batches_per_s = 60;
    std::size_t nodes_per_batch = 100;
};

/// Times, each kept to within 1%, in a fixed amount of memory. Any thread may add one.
class Latencies {
public:
    void add(std::chrono::steady_clock::duration time);
    [[nodiscard]] std::uint64_t count() const { return count_; }
    /// The time that this share of them did not exceed. Nothing if there are none.
    [[nodiscard]] std::optional<double> percentile_ms(double share) const;

private:
    /// Each is 1% longer than the one before, from a microsecond to over an hour.
    std::array<std::atomic<std::uint64_t>, 2304> buckets_{};
    std::atomic<std::uint64_t> count_ = 0;
};

/// Writers that move the nodes of an empty scene at a steady rate, and subscribers that watch them.
class Load {
public:
    using Clock = std::chrono::steady_clock;

    /// Each time runs from when a batch was due, so a server that holds its writers up cannot hide that.
    struct Figures {
        Latencies applied;
        Latencies durable;
        /// One for each subscriber that a batch reached.
        Latencies delivered;
        /// Batches that were not sent, because too many of the writer's were not yet durable.
        std::atomic<std::uint64_t> skipped = 0;
    };

    Load(LoadOptions options, ClientOptions connection);

    /// Makes the nodes, and connects the clients. It ends early if `cancelled` returns true.
    Status prepare(const std::function<bool()>& cancelled);
    /// Sends the next batch, and returns when the one after it is due.
    Result<Clock::time_point> send_batch(Clock::time_point start);
    /// Waits for all that was sent, and fails unless every replica shows it. Returns how long it took to be durable.
    Result<Clock::duration> finish();

    [[nodiscard]] const Figures& figures() const { return figures_; }

private:
    Status create_nodes();
    Status add_subscriber();
    [[nodiscard]] Batch batch_number(std::uint64_t number, Clock::time_point due) const;
    [[nodiscard]] std::size_t node_in(std::uint64_t number, std::size_t row) const;
    BatchCallback timed(Latencies& latencies, Clock::time_point due);
    [[nodiscard]] bool shows_every_move(const Tree& tree) const;
    Status health();

    LoadOptions options_;
    ClientOptions connection_;
    std::uint64_t first_id_ = 0;
    std::uint64_t batches_ = 0;
    /// For each node, one more than the number of the last batch that moved it, or 0.
    std::vector<std::uint64_t> moved_by_;

    Figures figures_;
    std::mutex mutex_;
    Status failure_;

    // Last, so that their threads end before what those use.
    std::vector<Client> writers_;
    std::vector<Client> subscribers_;
};

}  // namespace diorama::cli
