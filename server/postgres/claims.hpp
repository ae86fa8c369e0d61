// Which member this store is, and the epoch at which it took each of its scenes.
#pragma once

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "server/store/shared_store.hpp"

namespace diorama::server::postgres {

/// No scene is ever at this epoch, so a write that is made at it is fenced.
inline constexpr store::Epoch not_claimed = 0;
inline constexpr store::Epoch first_epoch = 1;

/// Only a belief, which the database checks with every write. Any thread may call it.
class Claims {
public:
    [[nodiscard]] store::MemberId member() const {
        const std::scoped_lock lock{mutex_};
        return member_;
    }

    /// Forgets all claims, and returns who it was.
    store::MemberId become(store::MemberId member) {
        const std::scoped_lock lock{mutex_};
        epochs_.clear();
        return std::exchange(member_, member);
    }

    [[nodiscard]] store::Epoch epoch(store::SceneUid scene) const {
        const std::scoped_lock lock{mutex_};
        const auto found = epochs_.find(scene);
        return found == epochs_.end() ? not_claimed : found->second;
    }

    /// It does not count if the store has become another member meanwhile.
    void add(store::MemberId member, store::SceneUid scene, store::Epoch epoch) {
        const std::scoped_lock lock{mutex_};
        if (member == member_) epochs_[scene] = std::max(epochs_[scene], epoch);
    }

    void remove(store::SceneUid scene) {
        const std::scoped_lock lock{mutex_};
        epochs_.erase(scene);
    }

private:
    mutable std::mutex mutex_;
    store::MemberId member_{};
    std::unordered_map<store::SceneUid, store::Epoch> epochs_;
};

}  // namespace diorama::server::postgres
