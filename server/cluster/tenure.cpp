#include "server/cluster/tenure.hpp"

#include <spdlog/spdlog.h>

#include <ctime>

#include "server/cluster/census.hpp"

namespace diorama::server {
namespace {

constexpr Uptime renewal_retry_time = std::chrono::milliseconds{100};
constexpr Uptime rejoining_time_max = std::chrono::seconds{1};

/// The steady clock stands still while the machine is suspended.
Uptime uptime() {
    timespec time{};
    ::clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds{time.tv_sec} + Uptime{time.tv_nsec};
}

}  // namespace

Tenure::Tenure(store::SharedStore& store, const ClusterOptions& options, Events events)
    : store_{store}, role_{options.role}, lease_{options.lease}, events_{std::move(events)}, term_{lease_} {}

Tenure::~Tenure() {
    renewer_.stop();
    watchman_.stop();
}

Status Tenure::begin() {
    DIORAMA_TRY(take_turn());
    renewer_.post([this] { keep_renewing(); });
    watchman_.post([this] { keep_watch(); });
    return {};
}

Status Tenure::advertise(std::string url) {
    {
        const std::scoped_lock turn{turn_};
        url_ = std::move(url);
        has_news_ = true;
    }
    return take_turn();
}

Status Tenure::begin_draining() {
    draining_ = true;
    {
        const std::scoped_lock turn{turn_};
        has_news_ = true;
    }
    return take_turn();
}

void Tenure::leave() {
    watchman_.stop();
    renewer_.stop();
    if (id_.exchange({}) == MemberId{}) return;
    if (const auto left = store_.leave(); !left) spdlog::warn("cannot leave the cluster: {}", left.error().message);
}

Status Tenure::check() const {
    const std::scoped_lock lock{mutex_};
    return term_.holds(uptime()) ? Status{} : lapsed();
}

bool Tenure::awaits_others() const {
    const std::scoped_lock lock{mutex_};
    return uptime() < others_due_;
}

Error Tenure::lapsed() const {
    return make_error(Errc::unavailable, "this daemon has stopped serving, because its lease ran out: {}",
                      failure_ ? failure_->message : "the database did not renew it in time");
}

store::Member Tenure::describe() const {
    return {.url = url_, .role = stored_role(role_), .load = events_.weigh(), .version = DIORAMA_VERSION};
}

Status Tenure::join() {
    const Uptime asked_at = uptime();
    DIORAMA_LET(id, store_.join(describe(), lease_));
    const bool again = id_.exchange(MemberId{raw(id)}) != MemberId{};
    if (again) spdlog::info("joined the cluster again, as member {}", raw(id));
    has_news_ = draining_;
    const std::scoped_lock lock{mutex_};
    term_.begin(asked_at);
    phase_ = Phase::holding;
    if (again) others_due_ = uptime() + std::min<Uptime>(lease_ / 3, rejoining_time_max);
    return {};
}

Status Tenure::renew() {
    const Uptime asked_at = uptime();
    auto renewed = store_.renew(describe(), lease_);
    const std::scoped_lock lock{mutex_};
    if (renewed) term_.renew(asked_at, uptime());
    if (!renewed && renewed.error().code == Errc::expired) term_.end();
    return renewed;
}

Status Tenure::take_turn() {
    const std::scoped_lock turn{turn_};
    std::unique_lock lock{mutex_};
    const Phase phase = phase_;
    if (phase != Phase::outside && !term_.holds(uptime())) return lapsed();
    lock.unlock();

    Status outcome = phase == Phase::outside ? join() : renew();
    // A renewal alone wakes no other member.
    if (outcome && has_news_) outcome = store_.set_draining(store::MemberId{raw(id())}, draining_);
    if (outcome) has_news_ = false;

    lock.lock();
    if (!outcome && !failure_ && id() != MemberId{})
        spdlog::warn("cannot renew the lease: {}", outcome.error().message);
    failure_ = outcome ? std::nullopt : std::optional{outcome.error()};
    return outcome;
}

void Tenure::keep_renewing() {
    const Instant began = Instant::clock::now();
    const Uptime interval = term_.renewal_interval();
    const Uptime pause = take_turn() ? interval : std::min(interval, renewal_retry_time);
    renewer_.post_at(began + pause, [this] { keep_renewing(); });
}

void Tenure::keep_watch() {
    std::unique_lock lock{mutex_};
    const Uptime left = term_.left(uptime());
    const Uptime pause = left > Uptime{} ? std::min(left, term_.renewal_interval()) : renewal_retry_time;
    watchman_.post_at(Instant::clock::now() + pause, [this] { keep_watch(); });
    if (left > Uptime{} || phase_ != Phase::holding) return;

    phase_ = Phase::dropping;
    const Error cause = lapsed();
    lock.unlock();
    spdlog::error("{}", cause.message);
    events_.on_lapse(cause, [this] {
        const std::scoped_lock dropped{mutex_};
        phase_ = Phase::outside;
    });
}

}  // namespace diorama::server
