// How a daemon that cannot draw has its frames drawn by another.
#pragma once

#include <atomic>

#include "server/cluster/cluster.hpp"
#include "server/host/session_service.hpp"

namespace diorama::server {

class FrameService;

/// Starts the renderer, and waits. Others would send their frames to a worker that has none, so it must not start.
Status check_worker_can_draw(FrameService& frames);

/// Any thread may call it. It must outlive the connections, and the frame service's threads.
class RenderWorkers {
public:
    RenderWorkers(Cluster& cluster, FrameService& frames) : cluster_{cluster}, frames_{frames} {}

    /// Begins to watch for a first worker, and then finds out whether this daemon can draw, before a request does.
    void start();

    /// Each worker in turn. Nothing if this daemon can draw, or the cluster has no other.
    [[nodiscard]] std::optional<MemberId> choose();

    /// Passes on a request for frames. If that worker leaves the cluster without answering, another is asked.
    void ask(MemberId worker, HttpRequest request, HttpReply reply);

    /// Takes a connection's frame messages while there is a worker to choose. It must come before frame_messages().
    [[nodiscard]] ServiceFactory messages();

private:
    /// None if this daemon is one itself, so that no request goes round in circles.
    [[nodiscard]] std::vector<MemberId> workers() const;

    Cluster& cluster_;
    FrameService& frames_;
    std::atomic<std::size_t> turn_ = 0;
};

}  // namespace diorama::server
