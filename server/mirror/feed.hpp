// A relay's one subscription to a scene, through any number of connections and owners.
#pragma once

#include "protocol/packing/delta_reader.hpp"
#include "protocol/support.hpp"
#include "server/mirror/line.hpp"

namespace diorama::server {

class Feed {
public:
    /// A failure of either of the first two is passed to the third, after which nothing is called.
    struct Listener {
        std::function<Status(const protocol::Welcome&)> on_welcome;
        /// It is whole and plain.
        std::function<Status(protocol::Delta)> on_delta;
        std::function<void(const Error&)> on_lost;
    };

    /// It dials at the first advance().
    Feed(protocol::Hello hello, Dial dial, Listener listener, Instant now);

    /// Calls `then` once the listener has all that the owner had at this call, or the feed has stopped.
    /// However many wait, the owner is asked one question at a time.
    void when_current(std::function<void()> then);

    void advance(Instant now);
    [[nodiscard]] std::optional<Instant> next_wake() const;
    void stop();

private:
    /// The question is a Subscribe, since its answer always ends with a delta, which has the clock too.
    enum class Question : std::uint8_t { none, asked, answered };

    void ask(std::optional<protocol::ResumePoint> resume = {});
    Status on_message(protocol::Message message, std::size_t bytes);
    Status on_chunk(protocol::Delta chunk, std::size_t bytes);
    void on_current();
    void on_end(const Error& cause);

    protocol::Hello hello_;
    Dial dial_;
    Listener listener_;
    Instant now_;
    bool stopped_ = false;

    /// What belongs to one connection.
    struct Connection {
        std::unique_ptr<Line> line{};
        protocol::Epoch epoch{};
        Question question = Question::none;
        std::uint64_t deltas = 0;
        std::uint64_t acknowledged = 0;
        std::size_t unacknowledged_bytes = 0;
    };
    Connection connection_;
    protocol::DeltaReader reader_;
    std::optional<protocol::ResumePoint> position_;

    std::optional<Instant> dial_at_;
    Instant::duration retry_{};
    /// Set until an owner welcomes it.
    std::optional<Instant> give_up_at_;
    Error last_cause_{Errc::unavailable, "it does not answer"};

    /// Those who came before the open question was asked, and after.
    std::vector<std::function<void()>> waiting_;
    std::vector<std::function<void()>> waiting_next_;
};

}  // namespace diorama::server
