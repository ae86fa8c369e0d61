// The ids that the server has granted and the client has not yet minted.
#pragma once

#include <algorithm>
#include <deque>
#include <diorama/scene_info.hpp>
#include <optional>

namespace diorama::client {

class IdStock {
public:
    /// How many to reserve at a time.
    static constexpr std::uint64_t refill = 1U << 20U;

    void add(IdRange ids) { ranges_.push_back(ids); }
    void clear() { ranges_.clear(); }

    /// Takes consecutive ids. Ranges that are passed over are given up, so that minted ids only rise.
    std::optional<IdRange> take(std::uint64_t count) {
        const auto fit = std::ranges::find_if(ranges_, [&](IdRange ids) { return ids.size() >= count; });
        if (fit == ranges_.end()) return std::nullopt;
        const IdRange taken{fit->first, fit->first + count};
        fit->first = taken.end;
        ranges_.erase(ranges_.begin(), fit);
        return taken;
    }

    [[nodiscard]] bool low() const {
        return std::ranges::none_of(ranges_, [](IdRange ids) { return ids.size() >= refill / 4; });
    }

private:
    std::deque<IdRange> ranges_;
};

}  // namespace diorama::client
