// The thread that hears of changes, passes them on, and clears up after members that have gone.
#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "server/postgres/claims.hpp"
#include "server/postgres/sessions.hpp"
#include "server/store/shared_assets.hpp"

namespace diorama::server::postgres {

/// A notification only wakes it: the table `topics` says what has changed. Any thread may call it.
class Watcher {
public:
    Watcher(const Database& database, const Claims& claims);
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;
    ~Watcher();

    std::unique_ptr<store::Following> follow(store::Topic topic, std::function<Status()> refresh);
    /// Has it look for changes now.
    void wake() const;

private:
    struct Follower;
    class Handle;

    void run();
    Status look();
    Status connect();
    Status clear_up(store::MemberId member);
    Status refresh(store::Topic topic, store::Serial serial);
    void wait();

    const Database& database_;
    const Claims& claims_;
    int alarm_;
    std::atomic<bool> stopping_ = false;
    std::mutex mutex_;
    std::list<std::weak_ptr<Follower>> followers_;

    // The thread has these to itself.
    std::unique_ptr<Connection> connection_;
    Instant next_clearing_{};

    std::thread thread_;
};

}  // namespace diorama::server::postgres
