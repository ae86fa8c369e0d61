#include "server/host/session.hpp"

#include <spdlog/spdlog.h>

#include <atomic>
#include <diorama/limits.hpp>
#include <mutex>

#include "protocol/codec/wire.hpp"
#include "server/host/scene_checks.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

using protocol::Failure;
using protocol::Message;

void send(Link& link, const Message& message) { link.send({protocol::encode(message)}); }

Status check_hello(const protocol::Hello& hello) {
    if (hello.version == 0) {
        return make_error(Errc::unsupported, "protocol version 0 is unknown; this server speaks up to {}",
                          protocol::version);
    }
    if (!is_utf8(hello.user)) return invalid_field("user", "must be UTF-8");
    return check_limit(hello.user.size(), limits::user_name_bytes, "bytes in a user's name");
}

/// 0 for a message that asks for no answer.
std::uint64_t request_in(const Message& message) {
    return std::visit(
        [](const auto& each) -> std::uint64_t {
            if constexpr (requires { each.request; }) return each.request;
            return 0;
        },
        message);
}

/// Carries jobs to a scene in order, and holds them while it loads.
class SceneRoute {
public:
    using Job = std::function<void(SceneOwner&)>;

    explicit SceneRoute(ConnectionId from) : from_{from} {}

    void post(Job job) {
        const std::lock_guard lock{mutex_};
        if (scene_) return scene_->post_from(from_, std::move(job));
        if (!failed_) early_.push_back(std::move(job));
    }

    /// With no scene, the jobs are dropped.
    void arrive(SharedLease scene) {
        const std::lock_guard lock{mutex_};
        scene_ = std::move(scene);
        failed_ = !scene_;
        for (Job& job : std::exchange(early_, {})) {
            if (scene_) scene_->post_from(from_, std::move(job));
        }
    }

private:
    ConnectionId from_;
    std::mutex mutex_;
    SharedLease scene_;
    bool failed_ = false;
    std::vector<Job> early_;
};

class Session final : public FrameHandler {
public:
    Session(Directory& directory, const Tokens& tokens, std::shared_ptr<Link> link, std::string peer_token,
            std::vector<ServiceFactory> factories)
        : directory_{directory},
          tokens_{tokens},
          link_{std::move(link)},
          peer_token_{std::move(peer_token)},
          factories_{std::move(factories)} {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() override {
        services_.clear();
        if (route_) route_->post([id = id_](SceneOwner& owner) { owner.disconnect(id); });
    }

    [[nodiscard]] std::size_t frame_bytes_max() const override {
        return greeted_ && !ended_ ? limits::message_bytes : limits::hello_bytes;
    }

    void on_frame(std::span<const std::uint8_t> frame, InputTicket ticket) override {
        if (ended_) return;
        auto message = protocol::decode(frame);
        if (!message) return on_fault(message.error());
        if (auto* hello = std::get_if<protocol::Hello>(&*message)) {
            if (const auto welcomed = greet(std::move(*hello)); !welcomed) on_fault(welcomed.error());
            return;
        }
        if (!greeted_) return on_fault(hello_comes_first());
        if (const auto allowed = check(*message); !allowed) return refuse(request_in(*message), allowed.error());
        for (const auto& service : services_) {
            if (service->handle(*message, ticket)) return;
        }
        std::visit(
            Overloaded{[&](std::monostate) { on_fault({Errc::unsupported, "this server does not know that message"}); },
                       [](const protocol::Heartbeat&) {},
                       [&](const protocol::ListScenes& request) { list_scenes(request, ticket); },
                       [&](const protocol::CreateScene& request) { create_scene(request, ticket); },
                       [&](const protocol::DeleteScene& request) { delete_scene(request, ticket); },
                       [&](const auto&) { forward(std::move(*message), std::move(ticket)); }},
            *message);
    }

    void on_fault(const Error& error) override {
        if (!std::exchange(ended_, true)) end_with(*link_, error);
    }

private:
    Status check(const Message& message) const {
        const auto* const deletion = std::get_if<protocol::DeleteScene>(&message);
        return caller_.check(need_of(message), deletion ? deletion->name : scene_);
    }

    void refuse(std::uint64_t request, const Error& error) {
        if (request == 0 || error.code == Errc::unauthorized) return on_fault(error);
        send(*link_, Failure{request, error});
    }

    Status greet(protocol::Hello hello) {
        if (std::exchange(greeted_, true)) return Error{Errc::malformed, "a connection has only one Hello"};
        if (hello.token.empty()) hello.token = std::exchange(peer_token_, {});
        DIORAMA_LET(caller, admit(tokens_, hello));
        caller_ = std::move(caller);
        scene_ = hello.scene;
        revocation_ = caller_.on_revoked([link = link_] { end_with(*link, token_revoked()); });

        SessionContext context{link_, caller_, hello.user, hello.scene, hello.token, id_, !hello.cluster_key.empty()};
        if (hello.scene.empty()) {
            const Rights rights = caller_.rights();
            send(*link_,
                 protocol::Welcome{
                     .version = protocol::version, .user = hello.user, .role = rights.role, .subtree = rights.subtree});
        } else {
            open_scene(hello);
            context.post = [route = route_](SceneRoute::Job job) { route->post(std::move(job)); };
        }
        for (const ServiceFactory& make : factories_) services_.push_back(make(context));
        return {};
    }

    void open_scene(const protocol::Hello& hello) {
        route_ = std::make_shared<SceneRoute>(id_);
        route_->post([id = id_, hello, link = link_, caller = caller_](SceneOwner& owner) {
            if (const auto fits = check_token_fits(caller, owner.uid()); !fits) return end_with(*link, fits.error());
            owner.connect(id, hello, link, caller.rights());
        });
        // Whoever may not create a scene may still ask to, as long as it is there.
        const Status may_create = hello.create ? check(protocol::CreateScene{}) : Status{};
        const auto arrive = [route = route_, link = link_, caller = caller_, may_create](Result<SharedLease> scene) {
            if (!scene && scene.error().code == Errc::not_found && !may_create) scene = may_create.error();
            if (const auto known = caller.check_known(); !known) scene = known.error();
            route->arrive(scene ? *scene : nullptr);
            if (!scene) end_with(*link, scene.error());
        };
        directory_.open(hello.scene, may_create ? hello.create : std::nullopt, arrive);
    }

    void forward(Message message, InputTicket ticket) {
        if (!route_) return on_fault({Errc::malformed, "that message needs a scene, and the Hello named none"});
        route_->post([id = id_, message = std::move(message), ticket = std::move(ticket)](SceneOwner& owner) mutable {
            owner.receive(id, std::move(message), std::move(ticket));
        });
    }

    void list_scenes(const protocol::ListScenes& request, const InputTicket& ticket) {
        directory_.work([&directory = directory_, caller = caller_, link = link_, id = request.request, ticket] {
            auto scenes = scenes_of(directory, caller);
            send(*link, scenes ? Message{protocol::Scenes{id, std::move(*scenes)}} : Failure{id, scenes.error()});
        });
    }

    void create_scene(const protocol::CreateScene& request, const InputTicket& ticket) {
        directory_.create(request.scene, nullptr, [link = link_, id = request.request, ticket](auto created) {
            send(*link, created ? Message{protocol::Scenes{id, {created->info}}} : Failure{id, created.error()});
        });
    }

    void delete_scene(const protocol::DeleteScene& request, const InputTicket& ticket) {
        directory_.remove(request.name, caller_.scene_uid(),
                          [link = link_, id = request.request, ticket](const Status& removed) {
                              send(*link, removed ? Message{protocol::Done{id}} : Failure{id, removed.error()});
                          });
    }

    static ConnectionId new_peer_id() {
        static std::atomic<std::uint64_t> count{0};
        return ConnectionId{++count};
    }

    Directory& directory_;
    const Tokens& tokens_;
    std::shared_ptr<Link> link_;
    std::string peer_token_;
    Caller caller_ = Caller::stranger();
    Caller::Watch revocation_;
    std::string scene_;
    std::vector<ServiceFactory> factories_;
    std::vector<std::unique_ptr<SessionService>> services_;
    ConnectionId id_ = new_peer_id();
    std::shared_ptr<SceneRoute> route_;
    bool greeted_ = false;
    bool ended_ = false;
};

}  // namespace

void end_with(Link& link, const Error& error) {
    spdlog::debug("ending a connection: {}", error.to_string());
    send(link, Failure{0, error});
    link.close();
}

std::unique_ptr<FrameHandler> make_session(Directory& directory, const Tokens& tokens, std::shared_ptr<Link> link,
                                           const Peer& peer, std::vector<ServiceFactory> services) {
    return std::make_unique<Session>(directory, tokens, std::move(link), peer.token, std::move(services));
}

Error hello_comes_first() { return {Errc::malformed, "the first message must be a Hello"}; }

Result<Caller> admit(const Tokens& tokens, protocol::Hello& hello) {
    DIORAMA_LET(holder, tokens.identify(hello.token));
    Caller caller = hello.read_only ? holder.read_only() : std::move(holder);
    DIORAMA_TRY(caller.check(need_of(hello), hello.scene));
    hello.user = caller.user(hello.user);
    DIORAMA_TRY(check_hello(hello));
    return caller;
}

Result<std::vector<SceneInfo>> scenes_of(const Directory& directory, const Caller& caller) {
    if (caller.has_all_scenes()) return directory.list_all();
    DIORAMA_TRY(caller.check_known());
    const auto own = directory.find(caller.token()->scene);
    if (!own && own.error().code != Errc::not_found) return own.error();
    return own && own->uid == caller.scene_uid() ? std::vector{own->info} : std::vector<SceneInfo>{};
}

}  // namespace diorama::server
