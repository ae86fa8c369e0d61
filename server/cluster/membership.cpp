#include "server/cluster/membership.hpp"

#include <spdlog/spdlog.h>

#include <future>

#include "client/cpp/transport/address.hpp"
#include "client/cpp/transport/trust.hpp"

namespace diorama::server {

std::optional<std::string> advertised_host(const ClusterOptions& options) {
    const std::string& url = options.advertise;
    const auto address = client::parse_address(url);
    if (!address || (!url.starts_with("http://") && !url.starts_with("https://"))) return std::nullopt;
    return address->http_host();
}

Status check_cluster_options(const ClusterOptions& options, std::string_view listen) {
    if (options.lease < limits::lease_min || options.lease > limits::lease) {
        return invalid(
            fmt::format("the lease must be from {} ms to {} s", limits::lease_min.count(), limits::lease.count()));
    }
    if (!options.ca_file.empty()) DIORAMA_TRY(client::load_trust(options.ca_file));
    if (options.advertise.empty()) {
        if (!listen.starts_with("0.0.0.0:") && !listen.starts_with("[::]:")) return {};
        return invalid(
            fmt::format("other members cannot reach {}; say where they can with --advertise", quote(listen)));
    }
    if (advertised_host(options)) return {};
    return invalid(
        fmt::format("--advertise takes http://HOST:PORT or https://HOST:PORT, not {}", quote(options.advertise)));
}

Result<std::unique_ptr<ClusterMembership>> ClusterMembership::join(store::SharedStore& store,
                                                                   const ClusterOptions& options, unsigned threads,
                                                                   Metrics& metrics) {
    auto membership = std::make_unique<ClusterMembership>(store, options, threads, metrics);
    DIORAMA_TRY(membership->tenure_.begin());
    return membership;
}

ClusterMembership::ClusterMembership(store::SharedStore& store, const ClusterOptions& options, unsigned threads,
                                     Metrics& metrics)
    : store_{store},
      advertised_{options.advertise},
      metrics_{metrics},
      tenure_{store,
              options,
              {[this] { return steward_.weigh(); },
               [this](const Error& cause, const std::function<void()>& dropped) {
                   atlas_.forget();
                   steward_.drop_scenes(cause, dropped);
               }}},
      steward_{store, tenure_, metrics},
      atlas_{store, tenure_, std::bind_front(&Steward::on_picture, &steward_)},
      courier_{atlas_, tenure_, store.cluster_key(), options.ca_file, threads, metrics} {}

// NOLINTNEXTLINE(bugprone-exception-escape): threads that cannot be told to stop cannot be left running either
ClusterMembership::~ClusterMembership() {
    stop_passing_on();
    leave();
}

Gateway& ClusterMembership::open(Gateway::Home home, Storage& storage) {
    steward_.begin(home.directory, storage);
    return gateway_.emplace(home, courier_, tenure_, metrics_);
}

Status ClusterMembership::advertise(const std::string& listening) {
    const std::string& url = advertised_.empty() ? listening : advertised_;
    DIORAMA_TRY(tenure_.advertise(url));
    spdlog::info("joined the cluster as member {}, at {}", raw(id()), url);
    return atlas_.begin();
}

Status ClusterMembership::check_ready() const {
    if (tenure_.draining()) return Error{Errc::unavailable, "this daemon is draining"};
    return tenure_.check();
}

Status ClusterMembership::withdraw() {
    // One at a time, or the last two could each count on the other.
    return store_.exclusively([this]() -> Status {
        DIORAMA_LET(picture, survey());
        const MemberId self = id();
        std::erase_if(picture.members, [&](const Member& member) { return member.id == self; });
        if (picture.place() == nullptr) {
            return Error{Errc::conflict, "no other member can take scenes; start one, or stop this daemon instead"};
        }
        DIORAMA_TRY(tenure_.check());
        return store_.set_draining(store::MemberId{raw(self)}, true);
    });
}

Status ClusterMembership::hand_over() {
    const auto drained = std::make_shared<std::promise<Status>>();
    drain([drained](Status outcome) { drained->set_value(std::move(outcome)); });
    Status outcome = drained->get_future().get();
    // Otherwise one of them could send a write here just as the connections close, and not learn its fate.
    if (tenure_.check()) static_cast<void>(store_.await_members());
    return outcome;
}

void ClusterMembership::stop_passing_on() {
    courier_.stop();
    atlas_.stop();
}

}  // namespace diorama::server
