#include "server/relay/render_workers.hpp"

#include <utility>

#include "protocol/codec/wire.hpp"
#include "server/frames/frame_service.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

/// The worker's answers go to the client as they are. If the worker is lost, so are the requests and streams that it
/// had, and the client is told as it would be of any loss: its connection ends.
UplinkHandler pass_back_to(const std::shared_ptr<Link>& link) {
    return {[link, welcomed = false](std::span<const std::uint8_t> frame, InputTicket ticket) mutable {
                if (std::exchange(welcomed, true)) link->send({copy_frame(frame, std::move(ticket))});
            },
            [link](const Error& cause) {
                const Error lost = make_error(Errc::unavailable, "the render worker was lost: {}", cause.message);
                link->send({protocol::encode(protocol::Failure{0, lost})});
                link->close();
            }};
}

class PassedFrames final : public SessionService {
public:
    PassedFrames(RenderWorkers& workers, Cluster& cluster, SessionContext context)
        : workers_{workers}, cluster_{cluster}, context_{std::move(context)} {}

    bool handle(protocol::Message& message, InputTicket& ticket) override {
        auto* const render = std::get_if<protocol::Render>(&message);
        if (!worker_ && context_.post && (render || std::holds_alternative<protocol::WatchFrames>(message))) dial();
        if (!worker_) return false;
        if (render) {
            pass_on(std::move(*render), ticket);
        } else if (std::holds_alternative<protocol::NextFrame>(message)) {
            worker_->send(held(message, ticket));
        } else if (std::holds_alternative<protocol::WatchFrames>(message) ||
                   std::holds_alternative<protocol::StopFrames>(message)) {
            in_turn({}, {}, [worker = worker_, frame = held(message, ticket)](Revision, const Status&) {
                worker->send(frame);
            });
        } else {
            return false;
        }
        return true;
    }

private:
    static protocol::Frame held(const protocol::Message& message, const InputTicket& ticket) {
        return copy_frame(protocol::encode(message).bytes(), ticket);
    }

    void dial() {
        const auto member = workers_.choose();
        if (!member) return;
        const protocol::Hello hello{.version = protocol::version,
                                    .user = context_.user,
                                    .scene = context_.scene,
                                    .token = context_.token,
                                    .read_only = true};
        worker_ = cluster_.connect({.member = *member}, hello, pass_back_to(context_.link));
    }

    /// The batch is this daemon's business. The worker is only told what revision it made.
    void pass_on(protocol::Render render, const InputTicket& ticket) {
        auto batch = std::exchange(render.batch, std::nullopt);
        const Revision at_least = render.at_least;
        const bool needs_present = batch || at_least == Revision{};
        in_turn(std::move(batch), at_least,
                [worker = worker_, link = context_.link, render = std::move(render), needs_present, ticket](
                    Revision present, const Status& applied) mutable {
                    if (!applied)
                        return link->send({protocol::encode(protocol::Failure{render.request, applied.error()})});
                    if (needs_present) render.at_least = present;
                    worker->send(held(std::move(render), ticket));
                });
    }

    void in_turn(std::optional<protocol::Submit> batch, Revision at_least,
                 std::function<void(Revision, const Status&)> then) const {
        context_.post([peer = context_.peer, batch = std::move(batch), at_least,
                       then = std::move(then)](SceneOwner& owner) mutable {
            const auto tell = [&owner, then = std::move(then)](const Status& turn) {
                then(owner.authority().revision(), turn);
            };
            owner.in_turn(peer, std::move(batch), {}, tell, at_least);
        });
    }

    RenderWorkers& workers_;
    Cluster& cluster_;
    SessionContext context_;
    std::shared_ptr<Uplink> worker_;
};

}  // namespace

std::vector<MemberId> RenderWorkers::workers() const {
    std::vector<MemberId> found;
    for (const Member& member : cluster_.members()) {
        if (member.role != ClusterRole::render) continue;
        if (member.id == cluster_.self()) return {};
        if (!member.draining) found.push_back(member.id);
    }
    return found;
}

void RenderWorkers::start() {
    constexpr std::chrono::milliseconds look_interval{500};
    if (!workers().empty()) return frames_.describe([](const RendererStatus& /*remembered*/) {});
    frames_.run_at(Instant::clock::now() + look_interval, [this] { start(); });
}

std::optional<MemberId> RenderWorkers::choose() {
    if (frames_.usable()) return std::nullopt;
    const auto found = workers();
    return found.empty() ? std::nullopt : std::optional{found[turn_++ % found.size()]};
}

ServiceFactory RenderWorkers::messages() {
    return
        [this](SessionContext context) { return std::make_unique<PassedFrames>(*this, cluster_, std::move(context)); };
}

}  // namespace diorama::server
