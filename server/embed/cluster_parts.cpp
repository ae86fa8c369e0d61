#include "server/embed/cluster_parts.hpp"

#include "server/postgres/postgres_store.hpp"

namespace diorama::server {

Result<std::unique_ptr<ClusterParts>> ClusterParts::join(const ServerOptions& options, unsigned threads,
                                                         Metrics& metrics) {
    DIORAMA_TRY(check_cluster_options(options.cluster, options.listen));
    DIORAMA_LET(opened, postgres::open_store(options.store));
    std::shared_ptr<store::SharedStore> store = std::move(opened);
    DIORAMA_LET(membership, ClusterMembership::join(*store, options.cluster, threads, metrics));
    return std::make_unique<ClusterParts>(std::move(store), std::move(membership), options.cluster.role, metrics);
}

ClusterParts::ClusterParts(std::shared_ptr<store::SharedStore> store, std::unique_ptr<ClusterMembership> membership,
                           ClusterRole role, Metrics& metrics)
    : store_{std::move(store)}, membership_{std::move(membership)}, role_{role}, metrics_{metrics} {}

Service ClusterParts::open(const Home& home) {
    Cluster& cluster = membership_->cluster();
    home.tokens.admit_relays(cluster.key());
    const Relay::Daemon daemon{cluster, home.directory, home.tokens, home.assets, home.uploads, home.frames, metrics_};
    relay_ = std::make_unique<Relay>(role_, daemon, home.scene_options, membership_->scene_orders());
    home.services.insert(home.services.begin(), {membership_->scene_orders(), relay_->passed_frames()});

    Gateway& gateway = membership_->open({home.directory, home.tokens, home.router, home.services}, home.storage);
    gateway.set_deputy(*relay_);
    return gateway.service();
}

void ClusterParts::stop_passing_on() {
    if (relay_) relay_->stop();
    membership_->stop_passing_on();
}

}  // namespace diorama::server
