#include "client/cpp/outbox.hpp"

#include <diorama/limits.hpp>

#include "protocol/codec/wire.hpp"
#include "protocol/support.hpp"

namespace diorama::client {

Ticket Outbox::add(Pending pending) {
    pending.ticket = next_;
    batches_ += pending.is_batch() ? 1 : 0;
    bytes_ += pending.frame.size();
    entries_.emplace_hint(entries_.end(), next_, std::move(pending));
    return next_++;
}

Pending* Outbox::find(Ticket ticket) {
    const auto entry = entries_.find(ticket);
    return entry == entries_.end() ? nullptr : &entry->second;
}

Pending Outbox::take(Entries::iterator entry) {
    Pending pending = std::move(entry->second);
    entries_.erase(entry);
    batches_ -= pending.is_batch() ? 1 : 0;
    bytes_ -= pending.frame.size();
    return pending;
}

std::optional<Pending> Outbox::take(Ticket ticket) {
    const auto entry = entries_.find(ticket);
    if (entry == entries_.end()) return std::nullopt;
    return take(entry);
}

std::vector<Pending> Outbox::take_if(const std::function<bool(const Pending&)>& wanted, Ticket last) {
    std::vector<Pending> taken;
    for (auto next = entries_.begin(); next != entries_.end() && next->first <= last;) {
        const auto entry = next++;
        if (wanted(entry->second)) taken.push_back(take(entry));
    }
    return taken;
}

void Outbox::send(std::vector<protocol::Frame>& frames) {
    for (auto entry = entries_.lower_bound(first_unsent_); entry != entries_.end(); ++entry) {
        entry->second.sent = true;
        if (!entry->second.frame.empty() && !entry->second.sent_ahead) frames.push_back(entry->second.frame);
    }
    first_unsent_ = next_;
}

void Outbox::send_batches_ahead(std::vector<protocol::Frame>& frames) {
    for (auto& [ticket, pending] : entries_) {
        pending.sent_ahead = pending.sent && pending.is_batch();
        if (pending.sent_ahead) frames.push_back(pending.frame);
    }
}

void Outbox::rewind() {
    first_unsent_ = 1;
    for (auto& [ticket, pending] : entries_) {
        pending.receipt.reset();
        if (!pending.sent || !std::exchange(pending.in_render, false)) continue;
        // The batch goes again alone. In a Render, a full queue could refuse a batch that has in fact been applied.
        auto message = protocol::decode(pending.frame.bytes());
        auto* const render = message ? std::get_if<protocol::Render>(&*message) : nullptr;
        if (render == nullptr || !render->batch) continue;
        bytes_ -= pending.frame.size();
        pending.frame = protocol::encode(std::move(*render->batch));
        bytes_ += pending.frame.size();
    }
}

Status Outbox::room() const {
    DIORAMA_TRY(check_limit(batches_ + 1, limits::unsettled_batches, "batches waiting to be durable"));
    return check_limit(bytes_, limits::unsettled_bytes, "bytes of batches waiting to be durable");
}

}  // namespace diorama::client
