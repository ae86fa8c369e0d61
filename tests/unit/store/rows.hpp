// Rows to try a store with.
#pragma once

#include "server/store/store.hpp"

namespace diorama::server::store::samples {

using Writes = std::vector<Write>;

// Beyond what a signed number holds.
inline constexpr SceneUid lab{0xF000'0000'0000'0001};
inline constexpr SceneUid yard{2};

inline Entry entry_at(Position position, SceneUid scene = lab, Series series = Series::journal) {
    return {{scene, series, position}, Revision{position * 10}, -5, 1, 1, 20, 30, ~position};
}

inline std::vector<Position> positions(Snapshot& snapshot, const Range& range, Order order = Order::oldest_first,
                                       std::size_t most = 100) {
    std::vector<Position> found;
    for (const auto& entry : snapshot.entries(range, order, most).value()) found.push_back(entry.key.position);
    return found;
}

}  // namespace diorama::server::store::samples
