#include "client/cpp/transport/rotation.hpp"

#include <algorithm>
#include <diorama/limits.hpp>
#include <utility>

namespace diorama::client {

AddressRotation::AddressRotation(std::vector<Address> addresses) : current_{addresses.size() - 1} {
    DIORAMA_ASSERT(!addresses.empty());
    for (auto& address : addresses) entries_.push_back({std::move(address)});
}

void AddressRotation::advance(Instant now) {
    if (std::exchange(staying_, false)) return;
    const auto passed_over = [&](const Entry& entry) { return entry.was_silent_since(now - passed_over_time); };
    const bool no_choice = std::ranges::all_of(entries_, passed_over);
    do {
        current_ = (current_ + 1) % entries_.size();
    } while (!no_choice && passed_over(entries_[current_]));

    Entry& entry = entries_[current_];
    if (!entry.was_silent_since(now - limits::silence_time)) entry.patience = first_patience;
}

std::optional<std::chrono::seconds> AddressRotation::patience() const {
    if (entries_.size() == 1) return std::nullopt;
    return entries_[current_].patience;
}

void AddressRotation::note_silence(Instant now) {
    Entry& entry = entries_[current_];
    entry.silent_at = now;
    entry.patience = std::min(2 * entry.patience, limits::silence_time);
}

}  // namespace diorama::client
