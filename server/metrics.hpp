// What the daemon counts. Any thread may add to it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace diorama::server {

class Counter {
public:
    void add(std::uint64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

private:
    std::atomic<std::uint64_t> value_{0};
};

class Gauge {
public:
    void add(std::int64_t amount) { value_.fetch_add(amount, std::memory_order_relaxed); }
    [[nodiscard]] std::int64_t value() const { return value_.load(std::memory_order_relaxed); }

private:
    std::atomic<std::int64_t> value_{0};
};

struct Histogram {
    static constexpr std::array bounds_s{1e-5, 1e-4, 5e-4, 1e-3, 2e-3, 4e-3, 8e-3, 0.016, 0.033, 0.1, 1.0};

    void observe(double seconds) {
        buckets[std::ranges::lower_bound(bounds_s, seconds) - bounds_s.begin()].add();
        sum_ns.add(static_cast<std::uint64_t>(seconds * 1e9));
    }

    /// Not cumulative. The last one has no upper bound.
    std::array<Counter, bounds_s.size() + 1> buckets;
    Counter sum_ns;
};

struct Metrics {
    Gauge connections;
    Gauge backlog_bytes;
    Counter bytes_received;
    Counter bytes_sent;
    Counter http_requests;

    Counter batches_applied;
    Counter batches_refused;
    Counter batches_repeated;

    Counter deltas_encoded;
    Counter deltas_sent;
    Counter snapshots_sent;
    Counter catch_ups;
    Counter resumes;

    Histogram tick_time;
    Counter tick_overruns;
    Counter ticks_dropped;

    Histogram commit_time;
    Gauge journal_lag_bytes;
    Counter journal_records;
    Counter journal_bytes;
    Counter checkpoints;
    Counter store_failures;

    Gauge assets;
    Gauge asset_bytes;
    Counter assets_collected;

    Histogram render_time;
    Gauge render_queue;
    Counter frames_rendered;
    Counter frames_refused;
    Counter draw_calls;
    Counter render_upload_bytes;

    Gauge forwarded_connections;
    Counter forwarded_requests;
    Counter scenes_taken;
    Counter scenes_lost;
    Gauge followed_scenes;
};

/// One loaded scene's present figures.
struct SceneGauges {
    std::size_t nodes = 0;
    std::size_t clients = 0;
    std::size_t subscribers = 0;
    std::uint64_t revision = 0;
    /// How far the slowest subscriber's last delta is behind the scene.
    std::uint64_t lag_revisions = 0;
};

}  // namespace diorama::server
