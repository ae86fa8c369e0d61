// The Core's streams of frames. They are kept apart from the outbox, where one would stop later batches from settling.
#include "client/cpp/core.hpp"
#include "protocol/codec/wire.hpp"

namespace diorama::client {

Result<Ticket> Core::watch_frames(Shot shot, double rate, OnAnswer listener) {
    DIORAMA_TRY(has_scene());
    // First what was asked before, so that the first frame shows it.
    if (phase_ == Phase::open) outbox_.send(frames_);
    const Ticket ticket = outbox_.spend_ticket();
    const auto request = protocol::encode(protocol::WatchFrames{ticket, std::move(shot), rate});
    watches_.emplace(ticket, Watch{request, std::move(listener)});
    if (phase_ == Phase::open) frames_.push_back(request);
    return ticket;
}

void Core::next_frame(Ticket stream) {
    if (phase_ == Phase::open && watches_.contains(stream)) send(protocol::NextFrame{stream});
}

void Core::stop_frames(Ticket stream) {
    if (watches_.erase(stream) > 0 && phase_ == Phase::open) send(protocol::StopFrames{stream});
}

void Core::restart_watches() {
    if (!watches_.empty()) outbox_.send(frames_);
    for (const auto& [ticket, watch] : watches_) frames_.push_back(watch.request);
}

void Core::tell_watch(Ticket stream, Result<protocol::Message> answer) {
    const auto watch = watches_.find(stream);
    if (watch == watches_.end()) return;
    const bool ends = !answer;
    as_notice(watch->second.listener)(std::move(answer));
    if (ends) watches_.erase(watch);
}

}  // namespace diorama::client
