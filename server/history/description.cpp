#include "server/history/description.hpp"

#include <algorithm>
#include <unordered_map>

#include "protocol/codec/descriptions.hpp"

namespace diorama::server {
namespace {

using protocol::Changes;
using protocol::Handle;

/// The nodes that were there before the changes.
using Known = std::unordered_map<Handle, NodeId>;

Known known_nodes(const Changes& changes) {
    Known known;
    for (std::size_t row = 0; row < std::min(changes.known.size(), changes.known.values.size()); ++row) {
        known[changes.known.nodes[row]] = changes.known.values[row];
    }
    return known;
}

void add_once(std::vector<std::string>& fields, std::string_view name) {
    if (std::ranges::find(fields, name) == fields.end()) fields.emplace_back(name);
}

void for_each_known_attributes(const Changes& changes, const Known& known, const auto& visit) {
    const auto& column = changes.attributes;
    for (std::size_t row = 0; row < std::min(column.size(), column.values.size()); ++row) {
        if (const auto node = known.find(column.nodes[row]); node != known.end())
            visit(node->second, *column.values[row]);
    }
}

/// Attributes are recorded whole, so only the values before tell which of them changed.
void add_attributes(std::vector<std::string>& fields, const Record& record, const Known& known) {
    if (record.after.attributes.size() == 0) return;
    std::unordered_map<NodeId, const Attributes*> before;
    for_each_known_attributes(record.before, known_nodes(record.before),
                              [&](NodeId node, const Attributes& old) { before[node] = &old; });
    for_each_known_attributes(record.after, known, [&](NodeId node, const Attributes& now) {
        const auto old = before.find(node);
        if (old == before.end()) return add_once(fields, "attributes");
        protocol::for_each_member<Attributes>([&](auto member) {
            if (now.*member.pointer != old->second->*member.pointer) add_once(fields, member.name);
        });
    });
}

std::vector<std::string> changed_fields(const Record& record) {
    const Changes& after = record.after;
    const Known known = known_nodes(after);
    std::vector<std::string> fields;
    const auto add = [&](const char* name, const std::vector<Handle>& nodes) {
        if (std::ranges::any_of(nodes, [&](Handle node) { return known.contains(node); })) fields.emplace_back(name);
    };
    add("place", after.places.nodes);
    add("name", after.names.nodes);
    add("position", after.positions.nodes);
    add("orientation", after.orientations.nodes);
    add("scale", after.scales.nodes);
    add_attributes(fields, record, known);
    add("metadata", after.metadata.nodes);
    add("entities", after.entities.nodes);
    add("initial", after.initials.nodes);
    return fields;
}

}  // namespace

HistoryEntry describe(const Record& record) {
    HistoryEntry entry{.revision = record.revision,
                       .time_us = record.time_us,
                       .author = record.author,
                       .kind = record.kind,
                       .summary = record.summary,
                       .fields = changed_fields(record)};
    for (const auto* ids : {&record.after.bound.values, &record.after.known.values, &record.after.destroyed}) {
        entry.node_count += ids->size();
        const auto shown = std::min(ids->size(), HistoryEntry::nodes_max - entry.nodes.size());
        std::copy_n(ids->begin(), shown, std::back_inserter(entry.nodes));
    }
    return entry;
}

}  // namespace diorama::server
