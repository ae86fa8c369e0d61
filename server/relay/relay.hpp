// What a member of a cluster answers for scenes that it does not own.
#pragma once

#include "server/cluster/deputy.hpp"
#include "server/http/router.hpp"
#include "server/relay/render_workers.hpp"

namespace diorama::server {

class AssetRights;
class Directory;
class Uploads;
struct DirectoryOptions;
struct Metrics;

/// With the role relay or render, it serves connections and reads from mirrors. With any role, it takes to a render
/// worker the frames that this daemon cannot draw.
class Relay final : public Deputy {
public:
    /// All of it must outlive the Relay.
    struct Daemon {
        Cluster& cluster;
        Directory& scenes;
        const Tokens& tokens;
        AssetRights& assets;
        Uploads& uploads;
        FrameService& frames;
        Metrics& metrics;
    };

    /// `scene_orders` creates and deletes scenes for the mirrors' connections.
    Relay(ClusterRole role, const Daemon& daemon, const DirectoryOptions& options, ServiceFactory scene_orders);
    Relay(const Relay&) = delete;
    Relay& operator=(const Relay&) = delete;
    ~Relay() override;

    /// For the daemon's own sessions, where it must come before frame_messages().
    [[nodiscard]] ServiceFactory passed_frames() { return workers_.messages(); }

    std::unique_ptr<FrameHandler> take_connection(const Errand& errand, const protocol::Hello& hello,
                                                  const std::shared_ptr<Link>& link) override;
    bool take_request(const Errand& errand, HttpRequest& request, HttpReply& reply) override;

    /// Ends the mirrors' connections, and joins their threads.
    void stop();

private:
    Daemon daemon_;
    RenderWorkers workers_;
    /// Null with the role owner.
    std::unique_ptr<Directory> mirrors_;
    Router router_;
    std::vector<ServiceFactory> services_;
};

}  // namespace diorama::server
