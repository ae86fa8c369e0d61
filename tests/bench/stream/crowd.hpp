// Many subscribers on one thread. Each reads all that it is sent and acknowledges it, but keeps no replica, so that a
// thousand of them leave the server its processor.
#pragma once

#include <deque>
#include <diorama/scene_info.hpp>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "protocol/messages.hpp"
#include "protocol/support.hpp"

namespace diorama::bench {

class Crowd {
public:
    struct Arrival {
        Revision revision{};
        Instant time{};
        /// All that was read since the delta before.
        std::size_t bytes = 0;
    };

    /// What one subscriber was sent.
    struct Log {
        /// When it first had this revision, or a later one.
        [[nodiscard]] Instant reached(Revision revision) const;

        std::vector<Arrival> deltas{};
    };

    Crowd(std::uint16_t port, Encoding encoding);
    Crowd(const Crowd&) = delete;
    Crowd& operator=(const Crowd&) = delete;
    ~Crowd();

    /// Returns once each new subscriber has its snapshot.
    void resize(std::size_t count);
    /// The last `count` subscribers stop reading, and the others read.
    void stall(std::size_t count);
    /// Waits until all that read have the revision, and returns their logs since the last call.
    std::vector<Log> logs_through(Revision revision);

private:
    struct Member {
        int socket = -1;
        bool stalled = false;
        std::vector<std::uint8_t> partial_frame{};
        std::optional<Revision> revision{};
        std::size_t bytes = 0;
        std::uint64_t deltas = 0;
        std::uint64_t acknowledge_at = 0;
        Instant spoke_at{};
        Log log{};
    };

    void join();
    void watch(std::size_t index, int operation);
    void await(Revision revision);
    void run(const std::stop_token& stop);
    static void read(Member& member, std::span<std::uint8_t> room);
    static void take(Member& member, std::span<const std::uint8_t> frame);
    static void send(Member& member, const protocol::Message& message);

    std::uint16_t port_;
    Encoding encoding_;
    int poller_;
    std::mutex mutex_;
    std::deque<Member> members_;
    std::jthread thread_;
};

}  // namespace diorama::bench
