// The thread that encodes records, and commits those of all scenes together.
#pragma once

#include <condition_variable>
#include <unordered_map>

#include "server/journal/journal.hpp"
#include "server/store/store.hpp"

namespace diorama::server::journal {

/// Any thread may call it. A commit takes whatever came in during the one before, so a slow disk makes them larger.
class Writer {
public:
    /// One scene's records on their way to the store.
    struct Stream;

    Writer(store::Store& store, const JournalOptions& options, Metrics& metrics);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    /// Commits what is left, and gives up on a scene when that fails.
    ~Writer();

    /// Waits until the store has what the scene's last stream left, and fails if that cannot be written.
    Result<std::shared_ptr<Stream>> open(store::SceneUid scene, std::function<void(JournalStatus)> on_status);
    /// Once, before the first append. `last` is the entry that the scene's journal ends with.
    static void start(Stream& stream, const store::SceneRow& row, const store::Entry& last);

    struct Appended {
        std::size_t weight_bytes = 0;
        bool lagging = false;
    };
    Appended append(Stream& stream, std::vector<Record> records);
    /// Calls `then` once all that has been appended is durable, if that ever happens. It must not block.
    void when_durable(Stream& stream, std::function<void()> then);
    /// Nothing more is reported, but what was appended is still written.
    void close(Stream& stream);

    /// Once this returns, nothing more of the scene is written.
    void drop(store::SceneUid scene);

private:
    using Streams = std::vector<std::shared_ptr<Stream>>;

    /// An exception would leave a scene waiting for ever, so it ends the program.
    void run() noexcept;
    /// Begins the turns that are due, and sees that run() is called for the next of the rest.
    Streams take_due();
    void commit_together(const Streams& streams);
    /// Under a backlog, a second thread encodes the streams' next turns while this one waits for the disk.
    Status commit_and_encode_ahead(std::span<const store::Write> writes, const Streams& streams);
    Status commit(std::span<const store::Write> writes);
    void settle(Stream& stream, const Status& outcome);
    void on_committed(Stream& stream);
    void on_failed(Stream& stream, const Error& cause);
    void discard(Stream& stream);
    void release(Stream& stream, std::size_t weight_bytes);
    void forget_if_done(const Stream& stream);
    [[nodiscard]] bool lagging(const Stream& stream) const;

    store::Store& store_;
    JournalOptions options_;
    Metrics& metrics_;
    Runtime& runtime_;

    std::mutex mutex_;
    std::condition_variable stream_settled_;
    std::unordered_map<store::SceneUid, std::shared_ptr<Stream>> streams_;
    /// Those with records that are not durable, and not being committed.
    Streams waiting_;
    std::size_t lag_bytes_ = 0;
    bool stopping_ = false;
    /// The last time for which a retry was posted.
    Instant retry_at_{};
    /// Started by the first backlog.
    std::unique_ptr<Executor> encoder_;
    std::unique_ptr<Executor> thread_;
};

}  // namespace diorama::server::journal
