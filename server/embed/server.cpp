#include <diorama/server.hpp>
#include <future>
#include <shared_mutex>
#include <thread>

#include "server/asset_service/asset_routes.hpp"
#include "server/asset_service/asset_session.hpp"
#include "server/asset_service/collector.hpp"
#include "server/asset_service/durable_assets.hpp"
#include "server/cluster/cluster_routes.hpp"
#include "server/editor/editor_routes.hpp"
#include "server/embed/cluster_parts.hpp"
#include "server/embed/token_policy.hpp"
#include "server/frames/frame_messages.hpp"
#include "server/frames/frame_routes.hpp"
#include "server/frames/frame_service.hpp"
#include "server/host/session.hpp"
#include "server/http/history_routes.hpp"
#include "server/http/routes.hpp"
#include "server/journal/journal.hpp"
#include "server/models/model_messages.hpp"
#include "server/models/model_routes.hpp"
#include "server/models/model_service.hpp"
#include "server/net/network.hpp"
#include "server/owner/scene_owner.hpp"
#include "server/testkit/hash_route.hpp"
#include "server/testkit/taps.hpp"

namespace diorama {
namespace {

using namespace server;

/// Sockets need less time than the scenes that they feed.
constexpr unsigned scene_threads_per_network_thread = 2;

unsigned thread_count(const ServerOptions& options) {
    return options.threads > 0 ? options.threads : std::max(std::thread::hardware_concurrency(), 1U);
}

unsigned network_thread_count(const ServerOptions& options) {
    return std::max(thread_count(options) / scene_threads_per_network_thread, 1U);
}

Status check(const ServerOptions& options) {
    if (options.store.empty() && (options.cluster.role != ClusterRole::owner || !options.cluster.advertise.empty())) {
        return invalid("--role and --advertise are for a cluster, which needs --store");
    }
    if (options.tick_rate >= limits::tick_rate_hz_min && options.tick_rate <= limits::tick_rate_hz) return {};
    return invalid(fmt::format("the tick rate must be from {} to {}, not {}", limits::tick_rate_hz_min,
                               limits::tick_rate_hz, options.tick_rate));
}

NetworkOptions network_options(const ServerOptions& options, const Tokens& tokens) {
    NetworkOptions network{.listen = options.listen,
                           .unix_socket = options.unix_socket,
                           .allowed_hosts = options.allowed_hosts,
                           .allowed_origins = options.allowed_origins,
                           .threads = network_thread_count(options),
                           .tls = options.tls,
                           .connections_max = options.connections_max,
                           .per_client = options.per_client};
    network.beyond_loopback = tokens.needed();
    if (options.store.empty()) return network;
    network.heartbeat_interval = limits::cluster_heartbeat_interval;
    if (const auto host = advertised_host(options.cluster)) network.allowed_hosts.push_back(*host);
    return network;
}

FrameOptions frame_options(const ServerOptions& options) {
    return {.enabled = options.render,
            .renderer = {.device = options.render_device, .allow_software = options.software_render},
            .encoding_threads = thread_count(options)};
}

/// A call of with_scene(), shared by the callbacks that carry it to the scene. If they are dropped, so is the promise.
struct Visit {
    void run(LiveScene& scene) {
        try {
            work(scene);
            outcome.set_value({});
        } catch (...) {
            outcome.set_value({.thrown = std::current_exception()});
        }
    }

    struct Outcome {
        Status status{};
        std::exception_ptr thrown{};
    };

    const std::function<void(LiveScene&)>& work;
    std::promise<Outcome> outcome{};
};

void enter(SceneOwner& owner, const std::shared_ptr<Visit>& visit) {
    // It runs even if writes are failing: the visitor may only want to read, and apply() gives the cause.
    owner.when_writable([&owner, visit](const Status& /*writable*/) { visit->run(owner.live()); });
}

}  // namespace

class Server::Parts {
public:
    Parts() = default;
    Parts(const Parts&) = delete;
    Parts& operator=(const Parts&) = delete;
    ~Parts() { static_cast<void>(stop()); }

    Status start(const ServerOptions& options) {
        DIORAMA_TRY(check(options));
        DIORAMA_TRY(start_journal(options));
        DIORAMA_TRY(start_scenes(options));
        frames_ = std::make_unique<FrameService>(frame_options(options), *assets_, metrics_);
        if (options.cluster.role == ClusterRole::render) DIORAMA_TRY(check_worker_can_draw(*frames_));
        services_.push_back(frame_messages(*frames_));
        models_ = std::make_unique<ModelService>(*directory_, *asset_rights_, metrics_);
        services_.push_back(model_messages(*models_));
        add_routes(options);
        DIORAMA_TRY(taps_.start({options.trace, options.faults, options.fault_seed}, router_));
        DIORAMA_LET(network,
                    Network::start(network_options(options, tokens_), taps_.around(service(options)), metrics_));
        network_ = std::move(network);
        url_ = network_->url();
        return cluster_ ? cluster_->membership().advertise(url_) : Status{};
    }

    [[nodiscard]] const std::string& url() const { return url_; }
    [[nodiscard]] Directory& directory() { return *directory_; }
    /// stop() waits while this is held. A job posted to a scene whose threads had ended would never run.
    [[nodiscard]] std::shared_lock<std::shared_mutex> hold_open() { return std::shared_lock{open_}; }

    Status reload_certificate() {
        const auto running = hold_open();
        return network_ ? network_->reload_certificate() : Error{Errc::unavailable, "the server has stopped"};
    }

    Status stop() {
        const std::scoped_lock lock{open_};
        if (!stopped_) {
            const Status handed_over = cluster_ ? cluster_->hand_over() : Status{};
            // The network goes first, so that requests in progress are still answered.
            network_.reset();
            if (cluster_) cluster_->stop_passing_on();
            taps_.stop();
            if (frames_) frames_->stop();
            collector_.reset();
            following_tokens_.reset();
            stopped_ = directory_ ? directory_->stop() : Status{};
            if (cluster_) cluster_->leave();
            if (!handed_over) stopped_ = handed_over;
        }
        return *stopped_;
    }

private:
    Status start_journal(const ServerOptions& options) {
        if (options.store.empty() && options.data.empty()) return {};
        if (!options.store.empty()) {
            DIORAMA_LET(cluster, ClusterParts::join(options, network_thread_count(options), metrics_));
            cluster_ = std::move(cluster);
        }
        const JournalOptions keeping{.retention = {options.retention_age, options.retention_bytes}};
        DIORAMA_LET(journal, cluster_ ? Journal::start(cluster_->store(), keeping, metrics_)
                                      : Journal::start(options.data, keeping, metrics_));
        journal_ = std::move(journal);
        return {};
    }

    Status start_scenes(const ServerOptions& options) {
        store::Store* const store = journal_ ? &journal_->store() : nullptr;
        DIORAMA_TRY(tokens_.load(store));
        DIORAMA_TRY(apply_token_policy(options, tokens_));
        DIORAMA_LET(assets, AssetLibrary::open(store ? make_durable_store(*store) : make_memory_store(),
                                               {.grace = options.asset_grace, .metrics = &metrics_}));
        assets_ = std::move(assets);
        asset_rights_ = std::make_unique<AssetRights>(*assets_, tokens_, store);
        DIORAMA_TRY(asset_rights_->load());
        DIORAMA_LET(directory, Directory::start(scene_options(options), journal_.get(), metrics_));
        directory_ = std::move(directory);
        DIORAMA_LET(collector,
                    AssetCollector::start(*asset_rights_, uploads_, *directory_, store, options.asset_grace));
        collector_ = std::move(collector);
        DIORAMA_LET(following, tokens_.follow([this](TokenId token) {
            directory_->post_to_loaded([token](SceneOwner& owner) { owner.revoke(token); });
        }));
        following_tokens_ = std::move(following);
        services_.push_back(serve_assets(*asset_rights_, uploads_, *directory_));
        return {};
    }

    DirectoryOptions scene_options(const ServerOptions& options) {
        return {.threads = thread_count(options),
                .idle_time = options.idle_time,
                .tick_rate = options.tick_rate,
                .prepare = std::bind_front(&Parts::guard_scene, this),
                .on_deleted = std::bind_front(&Parts::forget_scene, this),
                .manual_clock = options.manual_clock,
                .claims = cluster_ ? &cluster_->membership().claims() : nullptr};
    }

    void guard_scene(const StoredScene& scene, Authority& authority) {
        authority.check_tokens_with([this](TokenId token) { return tokens_.find(token).has_value(); });
        asset_rights_->guard(scene.uid, authority);
    }

    void forget_scene(protocol::SceneUid scene) {
        tokens_.forget_scene(scene);
        asset_rights_->forget_scene(scene);
    }

    void add_routes(const ServerOptions& options) {
        add_status_routes(router_, *directory_, metrics_);
        add_cluster_routes(router_, cluster_ ? &cluster_->membership() : nullptr);
        add_write_routes(router_, *directory_);
        add_read_routes(router_, *directory_);
        add_hash_route(router_, *directory_);
        add_collab_routes(router_, *directory_);
        add_token_routes(router_, *directory_, tokens_);
        add_asset_routes(router_, *asset_rights_, *directory_);
        add_frame_routes(router_, *directory_, *frames_);
        add_history_routes(router_, *directory_, journal_.get());
        add_model_routes(router_, *directory_, *models_);
        add_editor_routes(router_, options.allowed_origins);
    }

    Service service(const ServerOptions& options) {
        if (cluster_) {
            return cluster_->open({*directory_, scene_options(options), *journal_, tokens_, router_, services_,
                                   *asset_rights_, uploads_, *frames_});
        }
        return {[this](std::shared_ptr<Link> link, const Peer& peer) {
                    return make_session(*directory_, tokens_, std::move(link), peer, services_);
                },
                [this](HttpRequest request, HttpReply reply) { router_.handle(std::move(request), std::move(reply)); },
                [this](const HttpRequest& head) { return router_.screen(head); }};
    }

    Taps taps_;
    Metrics metrics_;
    Tokens tokens_;
    Router router_{[this](std::function<void()> job) { directory_->work(std::move(job)); }, tokens_};
    std::unique_ptr<ClusterParts> cluster_;
    std::unique_ptr<Journal> journal_;
    std::shared_ptr<AssetLibrary> assets_;
    std::unique_ptr<AssetRights> asset_rights_;
    Uploads uploads_;
    std::unique_ptr<FrameService> frames_;
    std::unique_ptr<ModelService> models_;
    std::unique_ptr<HomeDirectory> directory_;
    std::unique_ptr<AssetCollector> collector_;
    std::unique_ptr<store::Following> following_tokens_;
    std::vector<ServiceFactory> services_;
    std::unique_ptr<Network> network_;
    std::string url_;

    std::shared_mutex open_;
    std::optional<Status> stopped_;
};

Result<Server> Server::start(const ServerOptions& options) {
    auto parts = std::make_unique<Parts>();
    DIORAMA_TRY(parts->start(options));
    return Server{std::move(parts)};
}

Server::Server(std::unique_ptr<Parts> parts) : parts_{std::move(parts)} {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

const std::string& Server::url() const { return parts_->url(); }

Status Server::reload_certificate() { return parts_->reload_certificate(); }

Status Server::stop() { return parts_->stop(); }

Status Server::with_scene(const std::string& name, const SceneSettings& settings,
                          const std::function<void(LiveScene&)>& work) {
    const auto running = parts_->hold_open();
    auto visit = std::make_shared<Visit>(Visit{work});
    auto finished = visit->outcome.get_future();
    // Held here, so that the scene stays loaded while the visit waits its turn.
    const auto held = std::make_shared<SharedLease>();
    parts_->directory().open(name, settings, [held, visit = std::move(visit)](Result<SharedLease> lease) {
        if (!lease) return visit->outcome.set_value({.status = lease.error()});
        *held = *lease;
        (*lease)->post([visit](SceneOwner& owner) { enter(owner, visit); });
    });

    Visit::Outcome outcome;
    try {
        outcome = finished.get();
    } catch (const std::future_error&) {
        return Error{Errc::unavailable, "the scene closed before the work could run"};
    }
    if (outcome.thrown) std::rethrow_exception(outcome.thrown);
    return outcome.status;
}

}  // namespace diorama
