// A map that can undo a batch, and knows what the journal has yet to hear.
#pragma once

#include <map>
#include <optional>
#include <vector>

namespace diorama::server {

struct NoIndex {
    void add(const auto& /*value*/) {}
    void remove(const auto& /*value*/) {}
};

/// `Index` is told of each value that comes or goes.
template <class Key, class Value, class Index = NoIndex>
class Ledger {
public:
    void begin() { open_ = true; }

    void commit() {
        open_ = false;
        for (const auto& [key, old_value] : undo_) note(key, old_value.has_value());
        for (const auto& [key, old_value] : undo_) drop_if_unheard(key);
        undo_.clear();
    }

    void rollback() {
        open_ = false;
        for (; !undo_.empty(); undo_.pop_back()) exchange(undo_.back().first, std::move(undo_.back().second));
    }

    void put(Key key, Value value) { change(key, std::move(value)); }
    void erase(Key key) {
        if (values_.contains(key)) change(key, std::nullopt);
    }
    void clear() {
        while (!values_.empty()) erase(values_.begin()->first);
    }

    /// A change made through these is neither undone nor noted, and must not affect the index.
    [[nodiscard]] Value* find(Key key) {
        const auto found = values_.find(key);
        return found == values_.end() ? nullptr : &found->second;
    }
    void for_each(auto&& visit) {
        for (auto& [key, value] : values_) visit(value);
    }

    [[nodiscard]] const std::map<Key, Value>& values() const { return values_; }
    [[nodiscard]] std::size_t size() const { return values_.size(); }
    [[nodiscard]] const Index& index() const { return index_; }

    /// The keys that the open batch put or erased, each with the value that it replaced.
    [[nodiscard]] const auto& replaced() const { return undo_; }

    [[nodiscard]] bool has_changes() const { return !changed_.empty(); }
    /// Reports each key that was put or erased since the last call.
    void take_changes(std::vector<Key>& erased, auto&& on_put) {
        for (const auto& [key, was_present] : changed_) {
            const Value* value = find(key);
            value ? on_put(*value) : erased.push_back(key);
        }
        changed_.clear();
    }
    void forget_changes() { changed_.clear(); }

private:
    void change(Key key, std::optional<Value> value) {
        auto old_value = exchange(key, std::move(value));
        if (open_) {
            undo_.emplace_back(key, std::move(old_value));
        } else {
            note(key, old_value.has_value());
            drop_if_unheard(key);
        }
    }

    std::optional<Value> exchange(Key key, std::optional<Value> value) {
        std::optional<Value> old_value;
        if (auto entry = values_.extract(key)) {
            index_.remove(entry.mapped());
            old_value = std::move(entry.mapped());
        }
        if (value) index_.add(values_.emplace(key, std::move(*value)).first->second);
        return old_value;
    }

    void note(Key key, bool was_present) { changed_.try_emplace(key, was_present); }

    /// What came and went unheard leaves no trace, so a scene with no journal does not grow.
    void drop_if_unheard(Key key) {
        const auto noted = changed_.find(key);
        if (noted != changed_.end() && !noted->second && !values_.contains(key)) changed_.erase(noted);
    }

    std::map<Key, Value> values_;
    Index index_;
    bool open_ = false;
    std::vector<std::pair<Key, std::optional<Value>>> undo_;
    /// For each, whether it was present when changes were last taken.
    std::map<Key, bool> changed_;
};

}  // namespace diorama::server
