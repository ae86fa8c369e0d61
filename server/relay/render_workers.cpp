#include "server/relay/render_workers.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <utility>

#include "protocol/codec/wire.hpp"
#include "server/frames/frame_service.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

/// Takes a worker's answers back to the client. Any thread may call it.
class ReturnPath {
public:
    explicit ReturnPath(std::shared_ptr<Link> link) : link_{std::move(link)} {}

    /// The answer to that request must show the revision that its batch made, and no later one.
    void require(std::uint64_t request, Revision revision) {
        const std::lock_guard lock{mutex_};
        required_[request] = revision;
    }

    void on_frame(std::span<const std::uint8_t> frame, InputTicket ticket) {
        if (!std::exchange(welcomed_, true)) return;
        const auto late = too_late(frame);
        link_->send({late ? protocol::encode(*late) : copy_frame(frame, std::move(ticket))});
    }

    /// The requests and streams went with the worker. The client learns that as of any loss: its connection ends.
    void on_end(const Error& cause) {
        refuse(0, make_error(Errc::unavailable, "the render worker was lost: {}", cause.message));
        link_->close();
    }

    void refuse(std::uint64_t request, const Error& error) {
        link_->send({protocol::encode(protocol::Failure{request, error})});
    }

private:
    std::optional<protocol::Failure> too_late(std::span<const std::uint8_t> frame) {
        const std::lock_guard lock{mutex_};
        if (required_.empty()) return std::nullopt;
        const auto answer = protocol::decode(frame);
        if (!answer) return std::nullopt;
        if (const auto* const failure = std::get_if<protocol::Failure>(&*answer)) required_.erase(failure->request);
        const auto* const rendered = std::get_if<protocol::Rendered>(&*answer);
        if (!rendered) return std::nullopt;
        const auto required = required_.extract(rendered->request);
        if (!required || required.mapped() == rendered->revision) return std::nullopt;
        return protocol::Failure{rendered->request, moved_on_from(required.mapped())};
    }

    std::shared_ptr<Link> link_;
    bool welcomed_ = false;
    std::mutex mutex_;
    std::map<std::uint64_t, Revision> required_;
};

class PassedFrames final : public SessionService {
public:
    PassedFrames(RenderWorkers& workers, Cluster& cluster, SessionContext context)
        : workers_{workers}, cluster_{cluster}, context_{std::move(context)} {}

    bool handle(protocol::Message& message, InputTicket& ticket) override {
        auto* const render = std::get_if<protocol::Render>(&message);
        // frame_messages() refuses it, and its batch too, which would be applied before a worker saw the shots.
        if (render && !check_shots(render->shots)) return false;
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
        back_ = std::make_shared<ReturnPath>(context_.link);
        worker_ = cluster_.connect(
            {.member = *member}, hello,
            {std::bind_front(&ReturnPath::on_frame, back_), std::bind_front(&ReturnPath::on_end, back_)});
    }

    /// The batch is this daemon's business. The worker is only told what revision it made.
    void pass_on(protocol::Render render, const InputTicket& ticket) {
        auto batch = std::exchange(render.batch, std::nullopt);
        const Revision at_least = render.at_least;
        auto ask = [worker = worker_, back = back_, render = std::move(render), has_batch = batch.has_value(), ticket](
                       Revision present, const Status& applied) mutable {
            if (!applied) return back->refuse(render.request, applied.error());
            if (has_batch) back->require(render.request, present);
            if (has_batch || render.at_least == Revision{}) render.at_least = present;
            worker->send(held(std::move(render), ticket));
        };
        in_turn(std::move(batch), at_least, std::move(ask));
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
    std::shared_ptr<ReturnPath> back_;
    std::shared_ptr<Uplink> worker_;
};

}  // namespace

Status check_worker_can_draw(FrameService& frames) {
    const auto started = std::make_shared<std::promise<void>>();
    frames.describe([started](const RendererStatus& /*remembered*/) { started->set_value(); });
    started->get_future().wait();
    const Status usable = frames.usable();
    if (usable) return {};
    return make_error(Errc::unavailable, "--role render needs a renderer: {}", usable.error().message);
}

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

void RenderWorkers::ask(MemberId worker, HttpRequest request, HttpReply reply) {
    constexpr unsigned unavailable_status = 503;
    auto unless_gone = [this, worker, again = request, reply = std::move(reply)](HttpResponse response) mutable {
        const bool gone = response.status == unavailable_status && std::ranges::count(workers(), worker) == 0;
        const auto next = gone ? choose() : std::nullopt;
        next ? ask(*next, std::move(again), std::move(reply)) : reply(std::move(response));
    };
    cluster_.ask({.member = worker}, std::move(request), std::move(unless_gone));
}

ServiceFactory RenderWorkers::messages() {
    return
        [this](SessionContext context) { return std::make_unique<PassedFrames>(*this, cluster_, std::move(context)); };
}

}  // namespace diorama::server
