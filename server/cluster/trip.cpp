#include "server/cluster/trip.hpp"

#include <netinet/tcp.h>
#include <sys/socket.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace diorama::server {
namespace {

/// Far less than the member lets one idle, so that it never closes one just as a request sets out.
constexpr std::chrono::seconds spare_time{5};
constexpr std::size_t spares_max = 64;

auto noting(sockets::ErrorCode& error) { return boost::asio::redirect_error(boost::asio::use_awaitable, error); }

bool is_quiet(client::Channel& channel) {
    char byte = 0;
    return ::recv(channel.stream().socket().native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

/// An answer may take any time, so only the kernel can tell that the way to a living member is broken.
void probe_when_idle(client::Channel& channel) {
    const int descriptor = channel.stream().socket().native_handle();
    const auto set = [&](int level, int name, int value) {
        ::setsockopt(descriptor, level, name, &value, sizeof value);
    };
    constexpr int half_s = limits::member_silence_time.count() / 2;
    set(SOL_SOCKET, SO_KEEPALIVE, 1);
    set(IPPROTO_TCP, TCP_KEEPIDLE, half_s);
    set(IPPROTO_TCP, TCP_KEEPINTVL, 1);
    set(IPPROTO_TCP, TCP_KEEPCNT, half_s);
}

/// Where another thread leaves an answer.
struct Whereabouts {
    std::mutex mutex;
    std::optional<Atlas::Located> located;

    std::optional<Atlas::Located> exchange(std::optional<Atlas::Located> next) {
        const std::scoped_lock lock{mutex};
        return std::exchange(located, std::move(next));
    }
};

}  // namespace

Trip::Trip(Lane& lane, Courier::Itinerary itinerary, bool may_stay)
    : lane_{lane},
      itinerary_{std::move(itinerary)},
      may_stay_{may_stay},
      sleeper_{lane.loop.io()},
      doorbell_{lane.loop.io().get_executor(), [this] { wake(); }} {}

void Trip::start(std::shared_ptr<Trip> trip) {
    auto& io = trip->lane_.loop.io();
    boost::asio::post(io, [&io, trip = std::move(trip)] {
        boost::asio::co_spawn(io, trip->run(), [trip](const std::exception_ptr& failure) {
            trip->hang_up();
            if (!failure) return;
            trip->fail({Errc::unavailable, "passing it on to another daemon failed"});
            std::rethrow_exception(failure);
        });
    });
}

Trip::Task<> Trip::run() {
    while (const auto due = itinerary_.hold.next_try(Instant::clock::now())) {
        while (!cancelled_ && Instant::clock::now() < *due) co_await woken(*due);
        if (cancelled_) co_return;
        const Atlas::Located located = co_await locate();
        const bool is_here =
            located ? *located && (*located)->id == shared().tenure.id() : located.error().code == Errc::not_found;
        if (is_here && may_stay_) co_return stay(itinerary_);
        if (!located) co_return fail(located.error());
        if (!*located) continue;

        const Member member = **located;
        attend(member);
        auto again = co_await visit(member);
        hang_up();
        if (!again) co_return;
        itinerary_.last_failure = std::move(*again);
    }
    fail(itinerary_.last_failure);
}

Trip::Task<Atlas::Located> Trip::locate() {
    const auto answer = std::make_shared<Whereabouts>();
    shared().atlas.locate(itinerary_.to, [answer, wake = waker()](Atlas::Located located) {
        answer->exchange(std::move(located));
        wake();
    });
    for (;;) {
        if (auto located = answer->exchange({})) co_return std::move(*located);
        co_await woken();
    }
}

void Trip::attend(const Member& member) {
    url_ = member.url;
    if (!cancelled_) cut_.reset();
    member_gone_ = std::make_shared<std::atomic<bool>>(false);
    watch_ = shared().atlas.watch(member.id, [gone = member_gone_, wake = waker()] {
        *gone = true;
        wake();
    });
}

void Trip::hang_up() {
    if (channel_) std::exchange(channel_, nullptr)->close();
    input_.consume(input_.size());
    member_gone_.reset();
    watch_.reset();
}

Trip::Task<Status> Trip::dial(Member member) {
    auto address = client::parse_address(member.url, shared().ca_file);
    if (!address) co_return address.error();
    if (cut_) co_return *cut_;
    channel_ = std::make_shared<client::Channel>(lane_.loop.io(), std::move(*address));
    // The channel's own buffer is too large to have one for each client.
    std::vector<std::uint8_t>{}.swap(channel_->received());
    const auto opened = std::make_shared<std::optional<Status>>();
    channel_->open([opened, wake = waker()](Status outcome) {
        *opened = std::move(outcome);
        wake();
    });
    const Instant deadline = Instant::clock::now() + limits::member_silence_time;
    while (!*opened && !cut_ && Instant::clock::now() < deadline) co_await woken(deadline);
    if (cut_) co_return *cut_;
    if (!*opened) co_return make_error(Errc::unavailable, "cannot connect to {}: it does not answer", url_);
    if (**opened) probe_when_idle(*channel_);
    co_return **opened;
}

bool Trip::take_spare(const Member& member) {
    auto& spares = lane_.spares;
    const Instant stale = Instant::clock::now() - spare_time;
    std::erase_if(spares, [&](const Lane::Spare& spare) { return spare.since < stale; });
    while (!channel_) {
        const auto spare = std::ranges::find(spares, member.id, &Lane::Spare::member);
        if (spare == spares.end()) return false;
        if (is_quiet(*spare->channel)) channel_ = spare->channel;
        spares.erase(spare);
    }
    return true;
}

void Trip::leave_spare(const Member& member) {
    if (cut_ || !input_.empty() || lane_.spares.size() >= spares_max) return;
    lane_.spares.push_back({member.id, std::exchange(channel_, nullptr), Instant::clock::now()});
}

Trip::Task<Status> Trip::receive() {
    sockets::ErrorCode error;
    const auto room = input_.room();
    const boost::asio::mutable_buffer buffer{room.data(), room.size()};
    const std::size_t bytes = co_await channel_->stream().async_read_some(buffer, noting(error));
    input_.received(bytes);
    co_return outcome_of(error);
}

Trip::Task<Status> Trip::write(sockets::Buffers buffers) {
    sockets::ErrorCode error;
    co_await channel_->stream().async_write_some(buffers, noting(error));
    co_return outcome_of(error);
}

Status Trip::outcome_of(const sockets::ErrorCode& error) const {
    if (!error) return {};
    if (cut_) return *cut_;
    return make_error(Errc::unavailable, "lost the connection to {}: {}", url_, channel_->stream().explain(error));
}

void Trip::cut(Error cause) {
    if (!cut_) cut_ = std::move(cause);
    if (channel_) channel_->close();
    sleeper_.cancel();
}

void Trip::cancel() {
    cancelled_ = true;
    cut({Errc::unavailable, "the client has gone"});
}

Trip::Task<> Trip::woken(Instant at_the_latest) {
    sockets::ErrorCode cancelled;
    sleeper_.expires_at(at_the_latest);
    co_await sleeper_.async_wait(noting(cancelled));
}

void Trip::wake() {
    if (member_gone_ && *member_gone_) {
        const Status serving = shared().tenure.check();
        cut(serving ? make_error(Errc::unavailable, "{} is no longer in the cluster", url_) : serving.error());
    }
    on_wake();
    sleeper_.cancel();
}

}  // namespace diorama::server
