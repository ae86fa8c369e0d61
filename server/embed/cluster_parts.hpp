// The parts that a server has because it is one of a cluster, and the order in which they start and stop.
#pragma once

#include <diorama/server.hpp>

#include "server/cluster/membership.hpp"
#include "server/relay/relay.hpp"

namespace diorama::server {

class ClusterParts {
public:
    /// The rest of the server. All of it must last until leave().
    struct Home {
        HomeDirectory& directory;
        const DirectoryOptions& scene_options;
        Storage& storage;
        Tokens& tokens;
        const Router& router;
        /// The cluster's own are put in front of them.
        std::vector<ServiceFactory>& services;
        AssetRights& assets;
        Uploads& uploads;
        FrameService& frames;
    };

    /// Opens the shared store, and takes a lease.
    static Result<std::unique_ptr<ClusterParts>> join(const ServerOptions& options, unsigned threads, Metrics& metrics);
    ClusterParts(std::shared_ptr<store::SharedStore> store, std::unique_ptr<ClusterMembership> membership,
                 ClusterRole role, Metrics& metrics);

    [[nodiscard]] const std::shared_ptr<store::SharedStore>& store() const { return store_; }
    [[nodiscard]] ClusterMembership& membership() { return *membership_; }

    /// Once. Returns what the network is to serve.
    Service open(const Home& home);

    // A server stops with these, in this order. The network ends after the first, and the directory after the second.
    Status hand_over() { return membership_->hand_over(); }
    void stop_passing_on();
    void leave() { membership_->leave(); }

private:
    std::shared_ptr<store::SharedStore> store_;
    std::unique_ptr<ClusterMembership> membership_;
    ClusterRole role_;
    Metrics& metrics_;
    std::unique_ptr<Relay> relay_;
};

}  // namespace diorama::server
