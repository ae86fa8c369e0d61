#include "server/host/session.hpp"

#include <spdlog/spdlog.h>

#include <atomic>
#include <diorama/limits.hpp>
#include <mutex>

#include "protocol/codec/wire.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

using protocol::Failure;
using protocol::Message;

void send(Link& link, const Message& message) { link.send({protocol::encode(message)}); }

void end_with(Link& link, const Error& error) {
    spdlog::debug("ending a connection: {}", error.to_string());
    send(link, Failure{0, error});
    link.close();
}

Status check_hello(const protocol::Hello& hello) {
    if (hello.version == 0) {
        return make_error(Errc::unsupported, "protocol version 0 is unknown; this server speaks up to {}",
                          protocol::version);
    }
    if (!is_utf8(hello.user)) return invalid_field("user", "must be UTF-8");
    return check_limit(hello.user.size(), limits::user_name_bytes, "bytes in a user's name");
}

/// Carries jobs to a scene in order, and holds them while it loads.
class SceneRoute {
public:
    using Job = std::function<void(SceneOwner&)>;

    void post(Job job) {
        const std::lock_guard lock{mutex_};
        if (scene_) return scene_->post(std::move(job));
        if (!failed_) early_.push_back(std::move(job));
    }

    /// With no scene, the jobs are dropped.
    void arrive(SharedLease scene) {
        const std::lock_guard lock{mutex_};
        scene_ = std::move(scene);
        failed_ = !scene_;
        for (Job& job : std::exchange(early_, {})) {
            if (scene_) scene_->post(std::move(job));
        }
    }

private:
    std::mutex mutex_;
    SharedLease scene_;
    bool failed_ = false;
    std::vector<Job> early_;
};

class Session final : public FrameHandler {
public:
    Session(Directory& directory, std::shared_ptr<Link> link, std::vector<ServiceFactory> factories)
        : directory_{directory}, link_{std::move(link)}, factories_{std::move(factories)} {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() override {
        services_.clear();
        if (route_) route_->post([id = id_](SceneOwner& owner) { owner.disconnect(id); });
    }

    [[nodiscard]] std::size_t frame_bytes_max() const override {
        return greeted_ ? limits::message_bytes : limits::hello_bytes;
    }

    void on_frame(std::span<const std::uint8_t> frame, InputTicket ticket) override {
        if (ended_) return;
        auto message = protocol::decode(frame);
        if (!message) return on_fault(message.error());
        if (const auto* hello = std::get_if<protocol::Hello>(&*message)) return greet(*hello);
        if (!greeted_) return on_fault({Errc::malformed, "the first message must be a Hello"});
        for (const auto& service : services_) {
            if (service->handle(*message, ticket)) return;
        }
        std::visit(
            Overloaded{[&](std::monostate) { on_fault({Errc::unsupported, "this server does not know that message"}); },
                       [](const protocol::Heartbeat&) {},
                       [&](const protocol::ListScenes& request) {
                           send(*link_, protocol::Scenes{request.request, directory_.list()});
                       },
                       [&](const protocol::CreateScene& request) { create_scene(request, ticket); },
                       [&](const protocol::DeleteScene& request) { delete_scene(request, ticket); },
                       [&](const auto&) { forward(std::move(*message), std::move(ticket)); }},
            *message);
    }

    void on_fault(const Error& error) override {
        if (!std::exchange(ended_, true)) end_with(*link_, error);
    }

private:
    void greet(const protocol::Hello& hello) {
        if (std::exchange(greeted_, true)) return on_fault({Errc::malformed, "a connection has only one Hello"});
        if (const auto valid = check_hello(hello); !valid) return on_fault(valid.error());
        SessionContext context{link_, hello.user, id_};
        if (hello.scene.empty()) {
            send(*link_, protocol::Welcome{.version = protocol::version});
        } else {
            open_scene(hello);
            context.post = [route = route_](SceneRoute::Job job) { route->post(std::move(job)); };
        }
        for (const ServiceFactory& make : factories_) services_.push_back(make(context));
    }

    void open_scene(const protocol::Hello& hello) {
        route_ = std::make_shared<SceneRoute>();
        route_->post([id = id_, hello, link = link_](SceneOwner& owner) { owner.connect(id, hello, link); });
        directory_.open(hello.scene, hello.create, [route = route_, link = link_](Result<SharedLease> scene) {
            route->arrive(scene ? *scene : nullptr);
            if (!scene) end_with(*link, scene.error());
        });
    }

    void forward(Message message, InputTicket ticket) {
        if (!route_) return on_fault({Errc::malformed, "that message needs a scene, and the Hello named none"});
        route_->post([id = id_, message = std::move(message), ticket = std::move(ticket)](SceneOwner& owner) mutable {
            owner.receive(id, std::move(message), std::move(ticket));
        });
    }

    void create_scene(const protocol::CreateScene& request, const InputTicket& ticket) {
        directory_.create(request.scene, nullptr, [link = link_, id = request.request, ticket](auto created) {
            send(*link, created ? Message{protocol::Scenes{id, {created->info}}} : Failure{id, created.error()});
        });
    }

    void delete_scene(const protocol::DeleteScene& request, const InputTicket& ticket) {
        directory_.remove(request.name, [link = link_, id = request.request, ticket](const Status& removed) {
            send(*link, removed ? Message{protocol::Done{id}} : Failure{id, removed.error()});
        });
    }

    static ConnectionId new_peer_id() {
        static std::atomic<std::uint64_t> count{0};
        return ConnectionId{++count};
    }

    Directory& directory_;
    std::shared_ptr<Link> link_;
    std::vector<ServiceFactory> factories_;
    std::vector<std::unique_ptr<SessionService>> services_;
    ConnectionId id_ = new_peer_id();
    std::shared_ptr<SceneRoute> route_;
    bool greeted_ = false;
    bool ended_ = false;
};

}  // namespace

std::unique_ptr<FrameHandler> make_session(Directory& directory, std::shared_ptr<Link> link,
                                           std::vector<ServiceFactory> services) {
    return std::make_unique<Session>(directory, std::move(link), std::move(services));
}

}  // namespace diorama::server
