// All that a daemon has because it is one of a cluster.
#pragma once

#include "server/cluster/gateway.hpp"
#include "server/cluster/scene_orders.hpp"
#include "server/cluster/steward.hpp"

namespace diorama::server {

///     DIORAMA_LET(membership, ClusterMembership::join(store, options, threads, metrics));
///     // Start the directory with claims(), and the network with the service of open().
///     DIORAMA_TRY(membership->advertise(url));
class ClusterMembership {
public:
    static Result<std::unique_ptr<ClusterMembership>> join(store::SharedStore& store, const ClusterOptions& options,
                                                           unsigned threads, Metrics& metrics);
    ClusterMembership(store::SharedStore& store, const ClusterOptions& options, unsigned threads, Metrics& metrics);
    ClusterMembership(const ClusterMembership&) = delete;
    ClusterMembership& operator=(const ClusterMembership&) = delete;
    ~ClusterMembership();

    Claims& claims() { return steward_; }
    Cluster& cluster() { return courier_; }
    /// For every session, so that it creates and deletes scenes where they belong.
    ServiceFactory scene_orders() { return server::scene_orders(courier_); }
    /// Once. What it is given must last until leave().
    Gateway& open(Gateway::Home home, Storage& storage);
    /// From now on, the other members send work here. `listening` is the URL to give if the options have none.
    Status advertise(const std::string& listening);

    /// Fails with the reason if clients had better go to another member.
    Status check_ready() const;
    [[nodiscard]] MemberId id() const { return tenure_.id(); }
    // These wait for the database.
    Result<ClusterPicture> survey() { return atlas_.survey(); }
    /// Tells the others that this member is about to drain. Fails with `conflict` if none of them takes scenes.
    Status withdraw();
    void drain(const std::function<void(Status)>& done) { steward_.drain(done); }

    // A daemon stops with these, in this order. The network ends after the first, and the directory after the second.
    /// Drains, and waits until the other members know where the scenes are.
    Status hand_over();
    void stop_passing_on();
    void leave() { tenure_.leave(); }

private:
    store::SharedStore& store_;
    std::string advertised_;
    Metrics& metrics_;
    Tenure tenure_;
    Steward steward_;
    Atlas atlas_;
    Courier courier_;
    std::optional<Gateway> gateway_;
};

Status check_cluster_options(const ClusterOptions& options, std::string_view listen);
/// The Host header that other members send, if the options advertise a URL that is fit for them.
std::optional<std::string> advertised_host(const ClusterOptions& options);

}  // namespace diorama::server
