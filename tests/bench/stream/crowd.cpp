#include "tests/bench/stream/crowd.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wire_generated.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <diorama/limits.hpp>

#include "protocol/codec/wire.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/support/wait.hpp"

namespace diorama::bench {
namespace {

constexpr std::size_t prefix_bytes = 4;
/// As the C++ client does.
constexpr std::uint64_t deltas_per_acknowledgement = limits::window_deltas / 2;

}  // namespace

Instant Crowd::Log::reached(Revision revision) const {
    const auto found = std::ranges::lower_bound(deltas, revision, {}, &Arrival::revision);
    check(found != deltas.end(), "a subscriber got the revision");
    return found->time;
}

Crowd::Crowd(std::uint16_t port, Encoding encoding)
    : port_{port},
      encoding_{encoding},
      poller_{::epoll_create1(EPOLL_CLOEXEC)},
      thread_{[this](const std::stop_token& stop) { run(stop); }} {}

Crowd::~Crowd() {
    thread_ = {};
    for (const Member& member : members_) ::close(member.socket);
    ::close(poller_);
}

void Crowd::resize(std::size_t count) {
    constexpr std::size_t joining_max = 100;
    std::unique_lock lock{mutex_};
    for (; members_.size() > count; members_.pop_back()) ::close(members_.back().socket);
    while (members_.size() < count) {
        for (std::size_t joining = 0; joining < joining_max && members_.size() < count; ++joining) join();
        lock.unlock();
        await(Revision{});
        lock.lock();
    }
    for (Member& member : members_) member.log = {};
}

void Crowd::join() {
    Member& member = members_.emplace_back();
    // Real clients join at different ticks, so they do not all acknowledge at the same one.
    member.acknowledge_at = 2 + members_.size() % deltas_per_acknowledgement;
    member.socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port_), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    check(::connect(member.socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "a subscriber connects");
    const int on = 1;
    ::setsockopt(member.socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    send(member, protocol::Hello{.version = protocol::version, .scene = "stream", .read_only = true});
    send(member, protocol::Subscribe{.request = 1, .encoding = encoding_});
    watch(members_.size() - 1, EPOLL_CTL_ADD);
}

void Crowd::watch(std::size_t index, int operation) {
    epoll_event event{.events = members_[index].stalled ? 0U : EPOLLIN, .data = {.u64 = index}};
    check(::epoll_ctl(poller_, operation, members_[index].socket, &event) == 0, "a socket is watched");
}

void Crowd::stall(std::size_t count) {
    const std::scoped_lock lock{mutex_};
    for (std::size_t index = 0; index < members_.size(); ++index) {
        members_[index].stalled = index + count >= members_.size();
        watch(index, EPOLL_CTL_MOD);
    }
}

void Crowd::await(Revision revision) {
    const auto has_it = [&](const Member& member) { return member.stalled || member.revision >= revision; };
    const auto all_have_it = [&] {
        const std::scoped_lock lock{mutex_};
        return std::ranges::all_of(members_, has_it);
    };
    check(testing::wait_until(all_have_it), "every subscriber catches up");
}

std::vector<Crowd::Log> Crowd::logs_through(Revision revision) {
    await(revision);
    const std::scoped_lock lock{mutex_};
    std::vector<Log> logs;
    for (Member& member : members_) {
        if (!member.stalled) logs.push_back(std::exchange(member.log, {}));
    }
    return logs;
}

void Crowd::run(const std::stop_token& stop) {
    constexpr int wait_ms = 100;
    std::vector<std::uint8_t> room(256 * limits::kibibyte);
    std::array<epoll_event, 256> events{};
    for (auto next_round = Instant::clock::now(); !stop.stop_requested();) {
        const int count = ::epoll_wait(poller_, events.data(), events.size(), wait_ms);
        const std::scoped_lock lock{mutex_};
        for (const epoll_event& event : std::span{events}.first(std::max(count, 0))) {
            if (event.data.u64 < members_.size()) read(members_[event.data.u64], room);
        }
        const auto now = Instant::clock::now();
        if (now < next_round) continue;
        next_round = now + std::chrono::milliseconds{wait_ms};
        for (Member& member : members_) {
            if (now - member.spoke_at > limits::heartbeat_interval) send(member, protocol::Heartbeat{});
        }
    }
}

void Crowd::read(Member& member, std::span<std::uint8_t> room) {
    const auto count = ::recv(member.socket, room.data(), room.size(), MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) return;
    check(count > 0, "the server keeps every subscriber");

    std::span<const std::uint8_t> bytes = room.first(count);
    if (!member.partial_frame.empty()) {
        member.partial_frame.insert(member.partial_frame.end(), bytes.begin(), bytes.end());
        bytes = member.partial_frame;
    }
    while (bytes.size() >= prefix_bytes) {
        const std::size_t size = prefix_bytes + boost::endian::load_little_u32(bytes.data());
        if (size > bytes.size()) break;
        take(member, bytes.first(size));
        bytes = bytes.subspan(size);
    }
    member.partial_frame = std::vector(bytes.begin(), bytes.end());
}

void Crowd::take(Member& member, std::span<const std::uint8_t> frame) {
    member.bytes += frame.size();
    const auto* root = fb::GetSizePrefixedFrame(frame.data());
    check(root->message_as_Failure() == nullptr, "no subscriber is refused");
    const auto* delta = root->message_as_Delta();
    if (delta == nullptr || delta->more()) return;
    member.revision = Revision{delta->revision()};
    member.log.deltas.push_back({*member.revision, Instant::clock::now(), std::exchange(member.bytes, 0)});
    const bool due = ++member.deltas >= member.acknowledge_at;
    if (due) member.acknowledge_at = member.deltas + deltas_per_acknowledgement;
    if (due || delta->snapshot()) send(member, protocol::Received{member.deltas});
}

void Crowd::send(Member& member, const protocol::Message& message) {
    const auto frame = protocol::encode(message);
    check(::send(member.socket, frame.bytes().data(), frame.size(), MSG_NOSIGNAL) == std::ssize(frame),
          "a subscriber writes");
    member.spoke_at = Instant::clock::now();
}

}  // namespace diorama::bench
