#include "server/testkit/faulty_connection.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "protocol/codec/wire.hpp"
#include "protocol/packing/compression.hpp"

namespace diorama::server {
namespace {

constexpr std::uint64_t delay_ms_max = 20;
constexpr std::uint64_t stall_ms_min = 100;
constexpr std::uint64_t stall_ms_max = 300;
constexpr std::size_t counted_users_max = 100'000;

/// Empty for a broken frame, which is the session's to refuse.
protocol::Message message_in(const protocol::Frame& frame) {
    auto message = protocol::decode(frame.bytes());
    if (!message) return {};
    auto* const chunk = std::get_if<protocol::Delta>(&*message);
    if (chunk == nullptr) return std::move(*message);
    const auto content = protocol::decompress(std::move(*chunk));
    return protocol::Delta{.more = content && content->more};
}

bool is_progress(const protocol::Message& message) {
    if (const auto* chunk = std::get_if<protocol::Delta>(&message)) return !chunk->more;
    return std::holds_alternative<protocol::Applied>(message) || std::holds_alternative<protocol::Refused>(message);
}

/// One falls in or just after the size prefix, where readers most often go wrong, and two anywhere.
Cuts cuts_in(std::size_t bytes, const FaultPlan& plan, const FramePlace& place) {
    const auto cut = [&](std::size_t last, std::uint64_t turn) {
        return plan.extent(Fault::split, place, 1, std::min(last, bytes - 1), turn);
    };
    const std::set<std::size_t> cuts{cut(sizeof(std::uint32_t), 0), cut(bytes, 1), cut(bytes, 2)};
    return {cuts.begin(), cuts.end()};
}

}  // namespace

void FaultyConnection::send(std::vector<Output> outputs) {
    {
        const std::scoped_lock lock{mutex_};
        std::ranges::move(outputs, std::back_inserter(outputs_));
    }
    weather_.thread.post([self = shared_from_this()] { self->pump(); });
}

void FaultyConnection::close() { send({protocol::Frame{}}); }

Cuts FaultyConnection::take_cuts(const protocol::Frame& frame) {
    const std::scoped_lock lock{mutex_};
    if (cuts_.empty() || cuts_.front().first.bytes().data() != frame.bytes().data()) return {};
    Cuts cuts = std::move(cuts_.front().second);
    cuts_.pop_front();
    return cuts;
}

void FaultyConnection::receive(protocol::Frame frame, InputTicket ticket) {
    if (cut_) return;
    auto message = message_in(frame);
    if (!key_) identify(message);
    from_client_.waiting.push_back({std::move(frame), std::move(ticket), std::move(message)});
    pump();
}

void FaultyConnection::identify(const protocol::Message& first) {
    const auto* const hello = std::get_if<protocol::Hello>(&first);
    const std::string user = hello != nullptr ? hello->user : "";
    if (weather_.connections_by_user.size() >= counted_users_max) weather_.connections_by_user.clear();
    key_ = connection_key(user, weather_.connections_by_user[user]++);
}

void FaultyConnection::on_fault(const Error& error) {
    if (session_) session_->on_fault(error);
}

void FaultyConnection::end() {
    if (weather_.held != Held::both) {
        for (const Passenger& late : from_client_.waiting) session_->on_frame(late.frame.bytes(), late.ticket);
    }
    cut_ = true;
    pump();
    session_.reset();
}

void FaultyConnection::disconnect() {
    if (std::exchange(cut_, true)) return;
    count(Fault::disconnect);
    from_client_.waiting.clear();
    wire_->close();
}

void FaultyConnection::resync() {
    resyncer_.want();
    pump();
}

void FaultyConnection::pump() {
    collect_outputs();
    for (bool moved = true; moved && !cut_;) {
        if (const auto request = resyncer_.take_request()) {
            count(Fault::resync);
            session_->on_frame(request->bytes(), {});
        }
        moved = advance(from_client_);
        moved |= advance(from_server_);
    }
    if (!cut_) return;
    from_client_.waiting.clear();
    from_server_.waiting.clear();
}

void FaultyConnection::collect_outputs() {
    std::vector<Output> outputs;
    {
        const std::scoped_lock lock{mutex_};
        outputs.swap(outputs_);
    }
    if (cut_) return;
    const auto queue_chunks = [this](const std::shared_ptr<FrameSource>& source) {
        for (std::size_t index = 0; !source->frame(index).empty(); ++index) queue_output(source->frame(index));
    };
    for (const Output& output : outputs) {
        std::visit(Overloaded{[this](const protocol::Frame& frame) { queue_output(frame); }, queue_chunks}, output);
    }
}

void FaultyConnection::queue_output(protocol::Frame frame) {
    auto message = message_in(frame);
    if (resyncer_.on_answer(message)) from_server_.waiting.push_back({std::move(frame), {}, std::move(message)});
}

bool FaultyConnection::advance(Lane& lane) {
    const bool held = weather_.held == Held::both || (weather_.held == Held::server && lane.sender == Sender::server);
    if (cut_ || held || lane.waiting.empty() || Instant::clock::now() < lane.free_at) return false;
    const auto place = lane.waiting.front().place;
    if (!place) {
        meet_faults(lane, lane.waiting.front());
        return true;
    }
    const Passenger passenger = std::move(lane.waiting.front());
    lane.waiting.pop_front();
    lane.sender == Sender::client ? pass_to_session(passenger, *place) : pass_to_wire(passenger, *place);
    return true;
}

void FaultyConnection::meet_faults(Lane& lane, Passenger& passenger) {
    const FramePlace place{key_.value_or(0), lane.sender, lane.count};
    passenger.place = place;
    // Heartbeats come by the clock, so counting them would spoil a repeat.
    if (passenger.frame.empty() || std::holds_alternative<protocol::Heartbeat>(passenger.message)) return;
    ++lane.count;
    if (served_ && weather_.plan.strikes(Fault::disconnect, place)) return disconnect();
    for (const Fault fault : {Fault::delay, Fault::stall}) {
        if (weather_.plan.strikes(fault, place)) hold_for(fault, place, lane);
    }
}

void FaultyConnection::hold_for(Fault fault, const FramePlace& place, Lane& lane) {
    count(fault);
    const std::chrono::milliseconds time{fault == Fault::stall
                                             ? weather_.plan.extent(fault, place, stall_ms_min, stall_ms_max)
                                             : weather_.plan.extent(fault, place, 1, delay_ms_max)};
    const Instant until = Instant::clock::now() + time;
    for (Lane* each : {&from_client_, &from_server_}) {
        if (each == &lane || fault == Fault::stall) each->free_at = std::max(each->free_at, until);
    }
    weather_.thread.post_at(until, [self = shared_from_this()] { self->pump(); });
}

void FaultyConnection::pass_to_session(const Passenger& passenger, const FramePlace& place) {
    resyncer_.on_request(passenger.message);
    session_->on_frame(passenger.frame.bytes(), passenger.ticket);
    const bool counts = !std::holds_alternative<protocol::Heartbeat>(passenger.message);
    if (counts && weather_.plan.strikes(Fault::resync, place)) resyncer_.want();
}

void FaultyConnection::pass_to_wire(const Passenger& passenger, const FramePlace& place) {
    if (passenger.frame.empty()) {
        cut_ = true;
        return wire_->close();
    }
    served_ |= is_progress(passenger.message);
    if (weather_.plan.strikes(Fault::split, place)) {
        count(Fault::split);
        const std::scoped_lock lock{mutex_};
        cuts_.emplace_back(passenger.frame, cuts_in(passenger.frame.size(), weather_.plan, place));
    }
    wire_->send({passenger.frame});
}

void FaultyConnection::count(Fault fault) {
    ++weather_.fired.at(raw(fault));
    if (weather_.trace != nullptr) weather_.trace->record(number_, fault);
}

}  // namespace diorama::server
