#include "server/collab/guard.hpp"

namespace diorama::server {

bool Guard::reaches(const Rights& rights, Slot slot) {
    if (!rights.confined()) return true;
    const auto [confinement, is_new] = confinements_.try_emplace(rights.subtree, editor_);
    if (is_new) confinement->second.mark(rights.subtree);
    return confinement->second.covering(slot).has_value();
}

bool Guard::admits(const Actor& actor, Slot slot, Bearing bearing) {
    if (!reaches(actor.rights, slot)) return false;
    if (bearing == Bearing::subtree && editor_.state().ids[slot] == actor.rights.subtree) return false;
    return locks_.empty() || barring(actor, slot, bearing) == nullptr;
}

const HeldLock* Guard::barring(const Actor& actor, Slot slot, Bearing bearing) {
    // A dead node's last parent, or one of that parent's ancestors, has a step of its own in the log.
    if (!editor_.state().alive(slot)) return nullptr;
    const HeldLock* lease = locks_.barring_over(slot, actor);
    return lease || bearing == Bearing::node ? lease : locks_.barring_under(slot, actor);
}

const HeldLock* Guard::barring(const Actor& actor, const Editor::Step& step) {
    using Kind = Editor::Step::Kind;
    if (step.kind == Kind::created || step.kind == Kind::reordered) return barring(actor, step.slot, Bearing::node);
    if (const HeldLock* lease = barring(actor, step.old_parent, Bearing::node)) return lease;
    return step.kind == Kind::moved ? barring(actor, step.slot, Bearing::subtree) : locks_.barring_at(step.id, actor);
}

Status Guard::check(Transaction& transaction, const Actor& actor, Slot slot, Bearing bearing) {
    if (locks_.empty()) return {};
    const std::size_t first_step = locks_.steps();
    if (const HeldLock* lease = barring(actor, slot, bearing)) return locks_.refusal(*lease, actor);
    return transaction.spend(locks_.steps() - first_step);
}

Status Guard::check_new_rows(Transaction& transaction, const Actor& actor, Progress& progress) {
    for (; progress.steps < editor_.steps().size(); ++progress.steps) {
        const std::size_t first_step = locks_.steps();
        if (const HeldLock* lease = barring(actor, editor_.steps()[progress.steps]))
            return locks_.refusal(*lease, actor);
        DIORAMA_TRY(transaction.spend(locks_.steps() - first_step));
    }
    const std::size_t first_step = locks_.steps();
    const HeldLock* lease = nullptr;
    protocol::for_each_field([&]<class Field>(Field) {
        const auto& slots = (editor_.old_values().*Field::column).nodes;
        for (auto& row = progress.rows[Field::index]; !lease && row < slots.size(); ++row) {
            lease = barring(actor, slots[row], Bearing::node);
        }
    });
    return lease ? locks_.refusal(*lease, actor) : transaction.spend(locks_.steps() - first_step);
}

}  // namespace diorama::server
