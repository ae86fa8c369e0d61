#include "server/undo/reverter.hpp"

#include "protocol/edit/entities.hpp"
#include "protocol/edit/properties.hpp"
#include "protocol/support.hpp"
#include "server/collab/limits.hpp"

namespace diorama::server {
namespace {

/// Calls `visit` with each run of rows that are of one node.
template <class R>
void for_each_node(const std::vector<R>& rows, auto&& visit) {
    for (auto first = rows.begin(); first != rows.end();) {
        const auto end = std::find_if(first, rows.end(), [&](const R& row) { return row.node != first->node; });
        visit(std::span{std::exchange(first, end), end});
    }
}

}  // namespace

Status Reverter::revert(const Reversal& batch) {
    batch_ = &batch;
    // Nodes come back first and go last, since others may have to move to them, or away from them.
    DIORAMA_TRY(revive());
    DIORAMA_TRY(move_back());
    protocol::for_each_field([&]<class Field>(Field) {
        if constexpr (!is_keyed<Field>) revert_field<Field>();
    });
    DIORAMA_TRY(revert_metadata());
    find_stranded();
    DIORAMA_TRY(remove_entities());
    DIORAMA_TRY(destroy_created());
    DIORAMA_TRY(put_back_entities());
    revert_attributes();
    return transaction_.spend(1);
}

template <class Field>
void Reverter::revert_field() {
    for (const auto& row : batch_->rows<FieldRow<Field>>()) {
        const auto slot = claim(row, row.property());
        if (!slot) continue;
        editor_.set<Field>(*slot, row.value);
        give_back(row, row.property());
    }
}

void Reverter::revert_attributes() {
    for_each_node(batch_->rows<AttributeRow>(), [&](std::span<const AttributeRow> rows) {
        std::vector<const AttributeRow*> claimed;
        Slot slot = root_slot;
        for (const AttributeRow& row : rows) {
            const auto found = claim(row, row.property());
            if (found) claimed.push_back(&row);
            slot = found.value_or(slot);
        }
        if (claimed.empty()) return;
        Attributes attributes = *state_.attributes[slot];
        for (const AttributeRow* row : claimed) copy_attribute(row->index, *row->values, attributes);
        // What others have set since may need the compose mode as it is. Then each attribute is tried by itself.
        if (!protocol::check_compose_mode(attributes)) attributes = *state_.attributes[slot];
        for (const AttributeRow* row : claimed) {
            Attributes tried = attributes;
            copy_attribute(row->index, *row->values, tried);
            if (protocol::check_compose_mode(tried)) {
                attributes = tried;
                give_back(*row, row->property());
            } else {
                skip(slot, row->property());
            }
        }
        editor_.set_attributes(slot, attributes);
        protocol::hold_emitters(transaction_, slot);
    });
}

Status Reverter::revert_metadata() {
    for_each_node(batch_->rows<MetadataRow>(), [&](std::span<const MetadataRow> rows) {
        std::vector<const MetadataRow*> claimed;
        Metadata old;
        Slot slot = root_slot;
        for (const MetadataRow& row : rows) {
            const auto found = claim(row, row.property());
            if (!found) continue;
            slot = *found;
            claimed.push_back(&row);
            old.entries.push_back(row.entry);
        }
        if (claimed.empty()) return;
        // Others may have filled the node's metadata meanwhile.
        const bool fits = static_cast<bool>(protocol::set_properties(transaction_, slot, {.metadata = std::move(old)}));
        for (const MetadataRow* row : claimed) fits ? give_back(*row, row->property()) : skip(slot, row->property());
    });
    return transaction_.spend(0);
}

Writing Reverter::writing(Slot slot, const Property& property) const {
    const NodeId node = state_.ids[slot];
    const auto pending = [&](const Property& wanted) {
        const auto found = origins_.find(key_of(node, wanted));
        return found == origins_.end() ? std::nullopt : std::optional{Writing{found->second, found->second}};
    };
    if (const auto own = pending(property)) return *own;
    const auto birth = pending({Aspect::existence});
    if (!birth) return provenance_.of(slot, property);
    // It was revived in this transaction, so the stamps of its slot are not yet its own.
    const Writing aspect = pending({property.aspect}).value_or(*birth);
    return property.key ? provenance_.of_key(node, property, *birth, aspect) : aspect;
}

bool Reverter::is_own(const Writing& writing) const {
    const Author* author = writing.exact ? provenance_.author_of(writing.origin) : nullptr;
    return author != nullptr && *author == author_;
}

bool Reverter::may_revert(Slot slot, const Row& row, const Property& property) const {
    const Writing last = writing(slot, property);
    return last.origin == row.expected || (last.origin > batch_->revision && is_own(last));
}

std::optional<Slot> Reverter::claim(const Row& row, const Property& property) {
    const auto slot = transaction_.find(row.node);
    if (slot && may_revert(*slot, row, property)) return slot;
    slot ? skip(*slot, property) : skip_missing(row.node, "", row.node);
    return std::nullopt;
}

void Reverter::give_back(const Row& row, const Property& property) {
    origins_[key_of(row.node, property)] = row.origin;
}

bool Reverter::may_report() const { return transaction_.receipt.skipped.size() < limits::skipped_reports; }

void Reverter::skip(Obstacle obstacle) {
    auto& skipped = transaction_.receipt.skipped;
    // The batches of a gesture meet the same obstacle again.
    const auto same = [&](const Obstacle& old) {
        return old.node == obstacle.node && old.property == obstacle.property;
    };
    if (!may_report() || std::ranges::any_of(skipped, same)) return;
    if (obstacle.value.text.size() > limits::skipped_value_bytes) obstacle.value = {};
    skipped.push_back(std::move(obstacle));
}

void Reverter::skip(Slot slot, const Property& property) {
    if (!may_report()) return;
    const Writing last = writing(slot, property);
    skip(provenance_.obstacle(slot, property, last.exact ? last.origin : Revision{}));
}

void Reverter::skip_missing(NodeId node, std::string_view property, NodeId missing) {
    if (!may_report() || (node == missing && !reported_missing_.insert(node).second)) return;
    // A confined author cannot tell a node that died from one that left.
    Obstacle obstacle = transaction_.confined() ? Obstacle{} : provenance_.obstacle_of_dead(missing, batch_->revision);
    obstacle.node = node;
    obstacle.property = property;
    skip(std::move(obstacle));
}

void Reverter::finish(Reversal& back) {
    // A key's writing is read through those of its node and its aspect, so they come first.
    for (const bool keyed : {false, true}) {
        for (const auto& [key, origin] : origins_) {
            const auto& [node, aspect, part] = key;
            if (part.has_value() != keyed) continue;
            if (const auto slot = editor_.scene().find(node)) provenance_.give_back(*slot, {aspect, part}, origin);
        }
    }
    for_each_column(back, [&](auto& column) {
        for (auto& row : column) {
            if (const auto slot = editor_.scene().find(row.node))
                row.expected = provenance_.of(*slot, row.property()).origin;
        }
    });
}

}  // namespace diorama::server
