// What waits to be written to one connection.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>

#include "server/link.hpp"
#include "server/metrics.hpp"

namespace diorama::server {

/// Any thread fills it. The connection's own thread makes the other calls.
class Outbox final : public Link {
public:
    /// `wake` is called after each send() and close(), on the caller's thread.
    Outbox(Gauge& all_backlogs, std::function<void()> wake) : all_backlogs_{all_backlogs}, wake_{std::move(wake)} {}

    void send(std::vector<Output> outputs) override;
    void close() override;
    /// Once this is true, nothing more is queued.
    [[nodiscard]] bool closed() const { return closed_; }

    /// The frames for one write, which count as backlog until the next call. None if nothing waits.
    const std::vector<protocol::Frame>& next_write();
    [[nodiscard]] std::size_t backlog_bytes() const { return static_cast<std::size_t>(backlog_bytes_.load()); }
    /// Drops what is left. The outbox may then outlive the gauge.
    void abandon();

private:
    void add_backlog(std::int64_t bytes);
    void take_from(FrameSource& source);
    void add_to_write(protocol::Frame frame);

    Gauge& all_backlogs_;
    std::function<void()> wake_;
    std::atomic<bool> closed_ = false;
    std::atomic<std::int64_t> backlog_bytes_ = 0;

    std::mutex mutex_;
    std::vector<Output> arrived_;

    // Used without the mutex, so that a sender never waits while a source encodes.
    std::deque<Output> waiting_;
    std::size_t source_index_ = 0;
    std::vector<protocol::Frame> write_;
    std::int64_t write_bytes_ = 0;
};

}  // namespace diorama::server
