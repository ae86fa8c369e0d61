// Keeps a recent picture of the cluster, and finds the member that something should go to.
#pragma once

#include "server/cluster/cluster.hpp"
#include "server/cluster/picture.hpp"
#include "server/cluster/tenure.hpp"

namespace diorama::server {

/// Any thread may call it.
class Atlas {
public:
    /// Nothing means that nobody can serve it at present.
    using Located = Result<std::optional<Member>>;
    using Watch = std::shared_ptr<const void>;

    /// `on_picture` is told of each new one, one call at a time.
    Atlas(store::SharedStore& store, const Tenure& tenure, std::function<void(const ClusterPicture&)> on_picture);
    Atlas(const Atlas&) = delete;
    Atlas& operator=(const Atlas&) = delete;
    ~Atlas() { stop(); }

    // These wait for the database.
    Status begin();
    /// Takes a new picture.
    Result<ClusterPicture> survey();
    /// Nothing is called after it.
    void stop();

    [[nodiscard]] std::vector<Member> members() const;
    /// Calls `done` on any thread, or at once.
    void locate(const Destination& to, const std::function<void(Located)>& done);
    /// While the result lives, `gone` is called, on any thread or at once, when that member's lease ends or ours does.
    [[nodiscard]] Watch watch(MemberId member, std::function<void()> gone);
    /// This daemon's lease has run out, so it can no longer know who owns what.
    void forget() { show({}); }

private:
    using Watchers = std::vector<std::weak_ptr<const std::function<void()>>>;

    void keep_surveying();
    void show(ClusterPicture picture);
    Located locate_in_store(const Destination& to);

    store::SharedStore& store_;
    const Tenure& tenure_;
    std::function<void(const ClusterPicture&)> on_picture_;

    /// Held over a survey, so that an old picture never replaces a newer one.
    std::mutex surveying_;
    std::atomic<Instant> next_survey_{};

    mutable std::mutex mutex_;
    ClusterPicture picture_;
    std::map<MemberId, Watchers> watchers_;

    Pool surveyor_{1};
    Pool lookups_{2};
    std::vector<std::unique_ptr<store::Following>> following_;
};

}  // namespace diorama::server
