// This daemon's place in the cluster: it renews the one lease, notices when that runs out, and joins again.
#pragma once

#include <atomic>
#include <mutex>

#include "server/cluster/lease_term.hpp"
#include "server/cluster/member.hpp"
#include "server/runtime/pool.hpp"
#include "server/store/shared_store.hpp"

namespace diorama::server {

/// Any thread may call it.
class Tenure {
public:
    /// They are called on its own threads.
    struct Events {
        /// What the loaded scenes add to the load.
        std::function<std::uint64_t()> weigh;
        /// Must drop every scene without blocking, and then call `dropped`. Only after that does the daemon join again.
        std::function<void(const Error& cause, std::function<void()> dropped)> on_lapse;
    };

    Tenure(store::SharedStore& store, const ClusterOptions& options, Events events);
    Tenure(const Tenure&) = delete;
    Tenure& operator=(const Tenure&) = delete;
    ~Tenure();

    // These wait for the database.
    /// Once. Nobody is sent here before advertise().
    Status begin();
    Status advertise(std::string url);
    /// For good. If this fails, the others are told later.
    Status begin_draining();
    void leave();

    /// Fails with the cause unless this daemon may serve at this very moment.
    Status check() const;
    /// The same, and it is willing to own more scenes.
    [[nodiscard]] bool takes_scenes() const { return role_ == ClusterRole::owner && !draining_ && check(); }
    /// After an outage of the database, the first member to come back would otherwise be given every orphan.
    [[nodiscard]] bool awaits_others() const;
    [[nodiscard]] bool draining() const { return draining_; }
    [[nodiscard]] MemberId id() const { return id_; }
    [[nodiscard]] std::chrono::milliseconds lease() const { return lease_; }

private:
    enum class Phase : std::uint8_t { outside, holding, dropping };

    [[nodiscard]] store::Member describe() const;
    [[nodiscard]] Error lapsed() const;
    Status join();
    Status renew();
    Status take_turn();
    void keep_renewing();
    void keep_watch();

    store::SharedStore& store_;
    const ClusterRole role_;
    const std::chrono::milliseconds lease_;
    const Events events_;
    std::atomic<MemberId> id_{};
    std::atomic<bool> draining_ = false;

    /// Held over each call to the database.
    std::mutex turn_;
    std::string url_;
    bool has_news_ = false;

    mutable std::mutex mutex_;
    LeaseTerm term_;
    Phase phase_ = Phase::outside;
    Uptime others_due_{};
    std::optional<Error> failure_;

    Pool renewer_{1};
    /// A renewal can hang for longer than the lease.
    Pool watchman_{1};
};

}  // namespace diorama::server
