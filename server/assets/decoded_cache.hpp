// Keeps the decoded assets that were used last, within a budget.
#pragma once

#include <diorama/types.hpp>
#include <list>
#include <mutex>
#include <unordered_map>

namespace diorama::server {

/// An asset has one decoded form, so its kind tells what a value points at. Any thread may call it.
class DecodedCache {
public:
    using Value = std::shared_ptr<const void>;

    explicit DecodedCache(std::size_t bytes_max) : bytes_max_{bytes_max} {}

    /// Null if it is not here.
    Value find(const AssetId& id) {
        const std::scoped_lock lock{mutex_};
        const auto found = by_id_.find(id);
        if (found == by_id_.end()) return nullptr;
        by_use_.splice(by_use_.begin(), by_use_, found->second);
        return found->second->value;
    }

    /// Returns the value to use, which is another thread's if that came first.
    Value add(const AssetId& id, Value value, std::size_t bytes) {
        const std::scoped_lock lock{mutex_};
        if (const auto found = by_id_.find(id); found != by_id_.end()) return found->second->value;
        by_use_.push_front({id, value, bytes + entry_bytes});
        by_id_[id] = by_use_.begin();
        bytes_ += by_use_.front().bytes;
        while (bytes_ > bytes_max_) drop(std::prev(by_use_.end()));
        return value;
    }

    void forget(const AssetId& id) {
        const std::scoped_lock lock{mutex_};
        if (const auto found = by_id_.find(id); found != by_id_.end()) drop(found->second);
    }

    [[nodiscard]] std::size_t bytes() const {
        const std::scoped_lock lock{mutex_};
        return bytes_;
    }

private:
    /// Roughly what the smallest entry takes.
    static constexpr std::size_t entry_bytes = 1024;

    struct Entry {
        AssetId id;
        Value value;
        std::size_t bytes = 0;
    };

    void drop(std::list<Entry>::iterator entry) {
        bytes_ -= entry->bytes;
        by_id_.erase(entry->id);
        by_use_.erase(entry);
    }

    std::size_t bytes_max_;
    mutable std::mutex mutex_;
    /// The latest first.
    std::list<Entry> by_use_;
    std::unordered_map<AssetId, std::list<Entry>::iterator> by_id_;
    std::size_t bytes_ = 0;
};

}  // namespace diorama::server
