#include "protocol/edit/transaction.hpp"

#include <diorama/limits.hpp>

#include "protocol/edit/scope.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {

Result<Slot> Transaction::resolve(const NodeRef& node, std::string_view field) {
    if (node.empty()) return invalid_field(field, "is required");
    auto slot = confined() ? resolve_within(editor.scene(), subtree, node, &steps_) : editor.scene().resolve(node);
    if (!slot) return std::move(slot).error().in_field(field);
    return slot;
}

Result<Slot> Transaction::resolve_or_root(const NodeRef& node, std::string_view field) {
    if (!node.empty()) return resolve(node, field);
    return confined() ? resolve("/", field) : root_slot;
}

bool Transaction::reaches(Slot slot) {
    if (!confined()) return true;
    const auto top = editor.scene().find(subtree);
    return top && editor.scene().contains(*top, slot);
}

Status Transaction::check_below_top(Slot slot, std::string_view verb) const {
    if (!confined() || state().ids[slot] != subtree) return {};
    return make_error(Errc::forbidden, "the top of the token's subtree cannot be {} with that token", verb);
}

Result<std::uint64_t> Transaction::take_id(std::optional<std::uint64_t> given) {
    if (!given) return ids_.mint();
    // First, so that the answer tells a confined client nothing of the ids outside.
    auto claimed = ids_.claim(*given);
    if (!claimed && confined()) return std::move(claimed).error().in_field("id");
    // The ranges alone would allow it in a fork, which has no record of what clients used.
    if (editor.scene().find(NodeId{*given}) || editor.scene().find(EntityId{*given})) {
        return make_error(Errc::conflict, "the id {} is in use", *given).in_field("id");
    }
    if (!claimed) return std::move(claimed).error().in_field("id");
    return *given;
}

std::size_t Transaction::steps_spent() const { return steps_ + (editor.scene().steps() - first_step_); }

Status Transaction::spend(std::size_t steps, std::size_t bytes) {
    steps_ += steps;
    bytes_ += bytes;
    if (steps_spent() > limits::batch_steps) {
        return make_error(Errc::limit_exceeded, "the batch visits more than {} nodes; split it", limits::batch_steps);
    }
    if (bytes_ + editor.logged_bytes() > limits::batch_effect_bytes) {
        return make_error(Errc::limit_exceeded, "the batch changes more than {} MiB of data; split it",
                          limits::batch_effect_bytes / limits::mebibyte);
    }
    return {};
}

}  // namespace diorama::protocol
