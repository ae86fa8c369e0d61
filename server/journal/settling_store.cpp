#include "server/journal/settling_store.hpp"

#include "protocol/support.hpp"

namespace diorama::server::journal {

Status SettlingStore::commit(std::span<const store::Write> writes) {
    const std::scoped_lock lock{commit_mutex_};
    DIORAMA_TRY(settle());
    return writes.empty() ? Status{} : count(inner_->commit(writes));
}

Status SettlingStore::commit_or_undo(std::span<const store::Write> writes, store::SceneRow undo) {
    const std::scoped_lock lock{commit_mutex_};
    DIORAMA_TRY(settle());
    auto outcome = count(inner_->commit(writes));
    if (!outcome && !store::is_fenced(outcome.error())) set_undo(std::move(undo));
    return outcome;
}

store::SceneRow SettlingStore::settled(store::SceneRow row) {
    const std::scoped_lock lock{undo_mutex_};
    return undo_ && undo_->uid == row.uid ? *undo_ : std::move(row);
}

Status SettlingStore::settle() {
    if (!undo_) return {};
    const store::Write write = *undo_;
    // A scene that has changed hands stays as its new owner found it.
    if (auto undone = count(inner_->commit({&write, 1})); !undone && !store::is_fenced(undone.error())) return undone;
    set_undo({});
    return {};
}

void SettlingStore::set_undo(std::optional<store::SceneRow> undo) {
    const std::scoped_lock lock{undo_mutex_};
    undo_ = std::move(undo);
}

Status SettlingStore::count(Status outcome) {
    if (!outcome && !store::is_fenced(outcome.error())) metrics_.store_failures.add();
    return outcome;
}

}  // namespace diorama::server::journal
