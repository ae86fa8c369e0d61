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
    if (!outcome) set_undo(std::move(undo));
    return outcome;
}

store::SceneRow SettlingStore::settled(store::SceneRow row) {
    const std::scoped_lock lock{undo_mutex_};
    return undo_ && undo_->uid == row.uid ? *undo_ : std::move(row);
}

Status SettlingStore::settle() {
    if (!undo_) return {};
    const store::Write write = *undo_;
    DIORAMA_TRY(count(inner_->commit({&write, 1})));
    set_undo({});
    return {};
}

void SettlingStore::set_undo(std::optional<store::SceneRow> undo) {
    const std::scoped_lock lock{undo_mutex_};
    undo_ = std::move(undo);
}

Status SettlingStore::count(Status outcome) {
    if (!outcome) metrics_.store_failures.add();
    return outcome;
}

}  // namespace diorama::server::journal
