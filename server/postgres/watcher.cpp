#include "server/postgres/watcher.hpp"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace diorama::server::postgres {
namespace {

// A daemon that is frozen or cut off half way through sending a transaction would hold its locks for ever. The server
// has no timeout for that: it counts as neither running a statement nor idle.
constexpr const char* end_stuck_sessions = R"(
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND application_name LIKE 'dioramad %'
  AND backend_xid IS NOT NULL AND wait_event_type = 'Client' AND query_start < clock_timestamp() - interval '200 ms'
  AND split_part(application_name, ' ', 2) NOT IN (SELECT tag FROM members WHERE lease_end > clock_timestamp()))";

// Until then a member may come back from an outage, and find that it still has its scenes.
constexpr const char* evict_the_long_gone = R"(
WITH gone AS (
  DELETE FROM members WHERE id IN (
    SELECT id FROM members WHERE lease_end < clock_timestamp() - interval '10 minutes' FOR UPDATE SKIP LOCKED)
  AND EXISTS (SELECT FROM members WHERE id = $1 AND lease_end > clock_timestamp()) RETURNING id)
SELECT announce($2) WHERE (SELECT count(*) FROM gone) > 0)";

}  // namespace

struct Watcher::Follower {
    store::Topic topic{};
    /// Held over a call. The function is empty once the following has ended.
    std::mutex calling;
    std::function<Status()> refresh;
    store::Serial seen = 0;
};

class Watcher::Handle final : public store::Following {
public:
    explicit Handle(std::shared_ptr<Follower> follower) : follower_{std::move(follower)} {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;

    ~Handle() override {
        const std::scoped_lock lock{follower_->calling};
        follower_->refresh = nullptr;
    }

private:
    std::shared_ptr<Follower> follower_;
};

Watcher::Watcher(const Database& database, const Claims& claims)
    : database_{database},
      claims_{claims},
      alarm_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)},
      thread_{[this] { run(); }} {}

Watcher::~Watcher() {
    stopping_ = true;
    wake();
    thread_.join();
    ::close(alarm_);
}

std::unique_ptr<store::Following> Watcher::follow(store::Topic topic, std::function<Status()> refresh) {
    const auto follower = std::make_shared<Follower>();
    follower->topic = topic;
    follower->refresh = std::move(refresh);
    const std::scoped_lock lock{mutex_};
    followers_.remove_if([](const auto& old) { return old.expired(); });
    followers_.emplace_back(follower);
    wake();
    return std::make_unique<Handle>(follower);
}

// If it fails, the next poll does as well.
void Watcher::wake() const { ::eventfd_write(alarm_, 1); }

void Watcher::run() {
    for (bool failing = false; !stopping_; wait()) {
        const auto looked = look();
        if (!looked && !failing) spdlog::warn("cannot follow the cluster's changes: {}", looked.error().message);
        if (looked && failing) spdlog::info("following the cluster's changes again");
        failing = !looked;
    }
}

void Watcher::wait() {
    const auto interval = database_.options.poll_interval;
    if (connection_ && connection_->usable()) {
        connection_->wait_for_notice(alarm_, interval);
    } else {
        pollfd alarm{alarm_, POLLIN, 0};
        ::poll(&alarm, 1, static_cast<int>(interval.count()));
    }
    eventfd_t rings = 0;
    ::eventfd_read(alarm_, &rings);
}

Status Watcher::connect() {
    connection_.reset();
    DIORAMA_LET(connection, database_.connect("watch", database_.options.silence_max));
    // All that it writes, it would write again.
    DIORAMA_TRY(connection->run(std::vector{Query{"SET synchronous_commit = off"}, Query{"LISTEN diorama"}}));
    connection_ = std::move(connection);
    return {};
}

Status Watcher::look() {
    const auto member = claims_.member();
    if (!connection_ || !connection_->usable()) DIORAMA_TRY(connect());
    DIORAMA_TRY(clear_up(member));
    DIORAMA_LET(topics, connection_->run(Query{"SELECT topic, serial FROM topics ORDER BY topic"}));
    store::Serial latest = 0;
    Status outcome;
    for (int row = 0; row < topics.size(); ++row) {
        store::Topic topic{};
        store::Serial serial = 0;
        topics[row].read(topic, serial);
        latest = std::max(latest, serial);
        if (auto refreshed = refresh(topic, serial); !refreshed) outcome = std::move(refreshed);
    }
    DIORAMA_TRY(std::move(outcome));
    DIORAMA_TRY(connection_->run(Query{"UPDATE members SET seen = $2 WHERE id = $1 AND seen < $2", member, latest}));
    return {};
}

Status Watcher::clear_up(store::MemberId member) {
    const auto now = Instant::clock::now();
    if (member == store::MemberId{} || now < next_clearing_) return {};
    next_clearing_ = now + database_.options.poll_interval;
    DIORAMA_TRY(connection_->run(
        std::vector{Query{end_stuck_sessions}, Query{evict_the_long_gone, member, store::Topic::owners}}));
    return {};
}

Status Watcher::refresh(store::Topic topic, store::Serial serial) {
    std::unique_lock lock{mutex_};
    const auto followers = followers_;
    lock.unlock();
    for (const auto& weak : followers) {
        const auto follower = weak.lock();
        if (!follower || follower->topic != topic) continue;
        const std::scoped_lock calling{follower->calling};
        // It can also fall, when the database is restored from a backup.
        if (!follower->refresh || follower->seen == serial) continue;
        DIORAMA_TRY(follower->refresh());
        follower->seen = serial;
    }
    return {};
}

}  // namespace diorama::server::postgres
