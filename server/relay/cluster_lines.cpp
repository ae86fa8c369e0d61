#include "server/relay/cluster_lines.hpp"

#include <utility>

#include "protocol/codec/wire.hpp"

namespace diorama::server {
namespace {

using PostToLines = std::function<void(std::function<void()>)>;

/// Only the lines' thread touches it.
struct Earpiece {
    void hear(Result<protocol::Message> message, std::size_t bytes) {
        if (!message)
            return end(make_error(Errc::unavailable, "the owner sent a bad frame: {}", message.error().message));
        const auto* const failure = std::get_if<protocol::Failure>(&*message);
        if (failure && failure->request == 0) return end(failure->error);
        if (open) listener.on_message(std::move(*message), bytes);
    }

    void end(const Error& cause) {
        if (std::exchange(open, false)) listener.on_end(cause);
    }

    LineListener listener;
    bool open = true;
};

class ClusterLine final : public Line {
public:
    ClusterLine(Cluster& cluster, const PostToLines& post, protocol::Hello hello, LineListener listener)
        : earpiece_{std::make_shared<Earpiece>(Earpiece{std::move(listener)})} {
        const auto on_frame = [post, earpiece = earpiece_](std::span<const std::uint8_t> frame, InputTicket ticket) {
            post([earpiece, message = protocol::decode(frame), bytes = frame.size(),
                  ticket = std::move(ticket)]() mutable { earpiece->hear(std::move(message), bytes); });
        };
        const auto on_end = [post, earpiece = earpiece_](const Error& cause) {
            post([earpiece, cause] { earpiece->end(cause); });
        };
        Destination owner{.scene = hello.scene};
        uplink_ = cluster.connect(std::move(owner), std::move(hello), {on_frame, on_end});
    }
    ClusterLine(const ClusterLine&) = delete;
    ClusterLine& operator=(const ClusterLine&) = delete;
    ~ClusterLine() override { earpiece_->open = false; }

    void send(const protocol::Message& message, InputTicket ticket) override {
        const protocol::Frame frame = protocol::encode(message);
        using Held = std::pair<protocol::Frame, InputTicket>;
        uplink_->send({std::make_shared<Held>(frame, std::move(ticket)), frame.bytes()});
    }

private:
    std::shared_ptr<Earpiece> earpiece_;
    std::unique_ptr<Uplink> uplink_;
};

}  // namespace

Dial dial_owner(Cluster& cluster, std::function<void(std::function<void()>)> post) {
    return [&cluster, post = std::move(post)](protocol::Hello hello, LineListener listener) {
        return std::make_unique<ClusterLine>(cluster, post, std::move(hello), std::move(listener));
    };
}

}  // namespace diorama::server
