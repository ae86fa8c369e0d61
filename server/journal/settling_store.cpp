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
    std::vector<store::Write> writes;
    // Or else it would create the scene anew, if another owner has deleted it since.
    if (undo_->epoch != 0) writes.emplace_back(store::AtEpoch{undo_->uid, undo_->epoch});
    writes.emplace_back(*undo_);
    // A scene that has changed hands, or whose name another daemon has taken, stays as the others found it.
    auto undone = count(inner_->commit(writes));
    if (!undone && !store::is_fenced(undone.error()) && undone.error().code != Errc::conflict) return undone;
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
