#include "protocol/edit/checks.hpp"
#include "protocol/edit/commands.hpp"
#include "protocol/edit/properties.hpp"

namespace diorama::protocol {
namespace {

using ColumnLengths = std::initializer_list<std::pair<std::string_view, std::size_t>>;

Status check_lengths(ColumnLengths columns, std::size_t rows) {
    for (const auto& [name, length] : columns) {
        if (length == 0 || length == rows) continue;
        return invalid_field(name, fmt::format("has {} values, and must have {} or none", length, rows));
    }
    return {};
}

Error in_row(Error error, std::string_view column, std::size_t row) {
    return std::move(error).in_field(fmt::format("{}[{}]", column, row));
}

Result<Slot> find_node(Transaction& transaction, const std::vector<NodeId>& ids, std::string_view column,
                       std::size_t row) {
    if (const auto slot = transaction.find(ids[row])) return *slot;
    return in_row(make_error(Errc::not_found, "no node has the id {}", raw(ids[row])), column, row);
}

Result<Slot> find_below_root(Transaction& transaction, const std::vector<NodeId>& nodes, std::size_t row) {
    if (nodes[row] == root_id) return in_row(invalid("must not be the root"), "nodes", row);
    return find_node(transaction, nodes, "nodes", row);
}

Result<Quat> orientation_at(const std::vector<Quat>& orientations, std::size_t row) {
    auto orientation = unit_quaternion(orientations[row], "orientations");
    if (!orientation) return in_row(invalid("must not be a zero quaternion"), "orientations", row);
    return orientation;
}

/// GCC drops a call to a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_pose(const Editor& editor, Slot slot) {
    const Pose& pose = editor.state().poses[slot];
    __builtin_prefetch(&pose.position);
    __builtin_prefetch(&pose.scale);
    editor.state().traits.prefetch(slot);
    editor.index().fields[field::Position::index].prefetch(slot);
    editor.index().fields[field::Orientation::index].prefetch(slot);
}

/// Returns how many rows it set. It stops at a zero quaternion.
[[gnu::flatten]] std::size_t set_poses(Editor& editor, std::span<const Slot> slots, const op::SetMany& command) {
    constexpr std::size_t rows_ahead = 12;
    for (std::size_t row = 0; row < slots.size(); ++row) {
        if (row + rows_ahead < slots.size()) prefetch_pose(editor, slots[row + rows_ahead]);
        const Slot slot = slots[row];
        if (!command.positions.empty()) editor.set<field::Position>(slot, command.positions[row]);
        if (!command.scales.empty()) editor.set<field::Scale>(slot, command.scales[row]);
        if (command.orientations.empty()) continue;
        const auto orientation = normalised(command.orientations[row]);
        if (!orientation) return row;
        editor.set<field::Orientation>(slot, *orientation);
    }
    return slots.size();
}

Status create_row(Transaction& transaction, const op::CreateMany& command, std::size_t row) {
    static const Properties no_properties;
    DIORAMA_LET(parent, command.parents.empty() ? transaction.resolve_or_root({}, "parents")
                                                : find_node(transaction, command.parents, "parents", row));
    NodeValues values;
    if (!command.names.empty()) values.name = command.names[row];
    if (!command.positions.empty()) values.pose.position = command.positions[row];
    if (!command.scales.empty()) values.pose.scale = command.scales[row];
    if (!command.orientations.empty()) {
        DIORAMA_LET(orientation, orientation_at(command.orientations, row));
        values.pose.orientation = orientation;
    }
    values.initial = values.pose;
    const auto id = command.ids.empty() ? std::nullopt : std::optional{command.ids[row]};
    auto created = create_node(transaction, parent, id, std::move(values), no_properties);
    if (created) return transaction.spend(1);
    Error error = std::move(created).error();
    error.message += fmt::format(" (row {})", row);
    return error;
}

}  // namespace

Status apply(Transaction& transaction, const op::CreateMany& command) {
    const ColumnLengths columns{{"ids", command.ids.size()},
                                {"parents", command.parents.size()},
                                {"names", command.names.size()},
                                {"positions", command.positions.size()},
                                {"orientations", command.orientations.size()},
                                {"scales", command.scales.size()}};
    const std::size_t rows = std::ranges::max(columns, {}, [](const auto& column) { return column.second; }).second;
    DIORAMA_TRY(check_lengths(columns, rows));
    for (std::size_t row = 0; row < rows; ++row) DIORAMA_TRY(create_row(transaction, command, row));
    return {};
}

Status apply(Transaction& transaction, const op::SetMany& command) {
    DIORAMA_TRY(check_lengths({{"positions", command.positions.size()},
                               {"orientations", command.orientations.size()},
                               {"scales", command.scales.size()}},
                              command.nodes.size()));
    const std::vector<Slot> slots = transaction.editor.scene().find_all(command.nodes);
    for (std::size_t row = 0; row < slots.size(); ++row) {
        if (slots[row] != root_slot && !transaction.confined()) continue;
        DIORAMA_TRY(find_below_root(transaction, command.nodes, row));
        // Finding a node inside a subtree takes a climb.
        DIORAMA_TRY(transaction.spend(0));
    }
    if (const std::size_t row = set_poses(transaction.editor, slots, command); row < slots.size()) {
        return orientation_at(command.orientations, row).error();
    }
    return transaction.spend(command.nodes.size());
}

Status apply(Transaction& transaction, const op::DestroyMany& command) {
    std::vector<Slot> slots;
    for (std::size_t row = 0; row < command.nodes.size(); ++row) {
        DIORAMA_LET(slot, find_below_root(transaction, command.nodes, row));
        DIORAMA_TRY(transaction.check_below_top(slot, "destroyed"));
        DIORAMA_TRY(transaction.spend(0));
        slots.push_back(slot);
    }
    for (const Slot slot : slots) {
        if (transaction.state().alive(slot)) DIORAMA_TRY(transaction.spend(transaction.editor.destroy(slot)));
    }
    return {};
}

}  // namespace diorama::protocol
