// Which of a cluster's addresses to try next, and how long to wait for it. It reads no clock.
#pragma once

#include <optional>
#include <vector>

#include "client/cpp/transport/address.hpp"
#include "protocol/support.hpp"

namespace diorama::client {

class AddressRotation {
public:
    /// A cluster's daemon speaks every second, so one that is silent for this long has frozen or is cut off.
    static constexpr std::chrono::seconds first_patience{3};
    /// Trying a silent daemon is slow, so it is passed over while the others take on its scenes.
    static constexpr std::chrono::seconds passed_over_time{10};

    explicit AddressRotation(std::vector<Address> addresses);

    /// The first call chooses the first address.
    void advance(Instant now);
    /// The next advance() chooses the current address again.
    void stay() { staying_ = true; }
    [[nodiscard]] const Address& current() const { return entries_[current_].address; }
    /// How long the current address may be silent. Absent if there is no other to go to.
    [[nodiscard]] std::optional<std::chrono::seconds> patience() const;
    /// The next try has twice the patience, in case the daemon or the link is merely slow.
    void note_silence(Instant now);

private:
    struct Entry {
        Address address{};
        std::chrono::seconds patience = first_patience;
        std::optional<Instant> silent_at{};

        [[nodiscard]] bool was_silent_since(Instant time) const { return silent_at && *silent_at > time; }
    };

    std::vector<Entry> entries_;
    std::size_t current_;
    bool staying_ = false;
};

}  // namespace diorama::client
