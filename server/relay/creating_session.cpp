#include "server/relay/creating_session.hpp"

#include <diorama/limits.hpp>
#include <mutex>
#include <utility>

#include "protocol/codec/wire.hpp"
#include "server/host/session.hpp"

namespace diorama::server {
namespace {

/// Shared by the connection and the owner's answer, which come on different threads.
struct Creation {
    void on_created() {
        const std::scoped_lock lock{mutex};
        if (!std::exchange(errand, nullptr)) return;
        session = begin();
        for (const protocol::Frame& frame : std::exchange(early, {})) {
            session->on_frame(frame.bytes(), std::make_shared<protocol::Frame>(frame));
        }
    }

    void on_refused(const Error& cause) {
        const std::scoped_lock lock{mutex};
        if (!std::exchange(errand, nullptr)) return;
        early.clear();
        end_with(*link, cause);
    }

    std::shared_ptr<Link> link;
    std::function<std::unique_ptr<FrameHandler>()> begin;

    std::mutex mutex;
    /// Null once there is an outcome, or nobody waits for one.
    std::unique_ptr<Uplink> errand;
    /// Their tickets bound them.
    std::vector<protocol::Frame> early;
    std::unique_ptr<FrameHandler> session;
};

class CreatingSession final : public FrameHandler {
public:
    explicit CreatingSession(std::shared_ptr<Creation> creation) : creation_{std::move(creation)} {}
    CreatingSession(const CreatingSession&) = delete;
    CreatingSession& operator=(const CreatingSession&) = delete;
    ~CreatingSession() override {
        const std::scoped_lock lock{creation_->mutex};
        creation_->errand.reset();
        creation_->session.reset();
    }

    [[nodiscard]] std::size_t frame_bytes_max() const override {
        const std::scoped_lock lock{creation_->mutex};
        return creation_->session ? creation_->session->frame_bytes_max() : limits::message_bytes;
    }

    void on_frame(std::span<const std::uint8_t> frame, InputTicket ticket) override {
        const std::scoped_lock lock{creation_->mutex};
        if (creation_->session) return creation_->session->on_frame(frame, std::move(ticket));
        if (creation_->errand) creation_->early.push_back(copy_frame(frame, std::move(ticket)));
    }

    void on_fault(const Error& error) override {
        creation_->on_refused(error);
        const std::scoped_lock lock{creation_->mutex};
        if (creation_->session) creation_->session->on_fault(error);
    }

private:
    std::shared_ptr<Creation> creation_;
};

}  // namespace

std::unique_ptr<FrameHandler> create_scene_first(Cluster& cluster, const protocol::Hello& hello,
                                                 std::shared_ptr<Link> link,
                                                 std::function<std::unique_ptr<FrameHandler>()> begin) {
    const auto creation = std::make_shared<Creation>();
    creation->link = std::move(link);
    creation->begin = std::move(begin);
    // With the client's identity, it would end that client's other connection.
    protocol::Hello order = hello;
    order.identity.reset();
    const std::scoped_lock lock{creation->mutex};
    creation->errand = cluster.connect(
        {.scene = hello.scene, .may_create = true}, std::move(order),
        {[creation](std::span<const std::uint8_t> /*welcome*/, const InputTicket&) { creation->on_created(); },
         [creation](const Error& cause) { creation->on_refused(cause); }});
    return std::make_unique<CreatingSession>(creation);
}

}  // namespace diorama::server
