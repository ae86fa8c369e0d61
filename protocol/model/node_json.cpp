#include "protocol/model/node_json.hpp"

#include <fmt/format.h>

#include <diorama/json.hpp>

#include "protocol/codec/json_values.hpp"
#include "protocol/model/order.hpp"
#include "protocol/model/world_values.hpp"

namespace diorama::protocol {

void append_node_json(std::string& out, const SceneState& state, Slot slot) {
    const auto member = [&](std::string_view key, const auto& value) {
        out += key;
        append_json(out, value);
    };
    out += R"({"id":)";
    out += fmt::format_int{raw(state.ids[slot])}.c_str();
    out += R"(,"parent":)";
    out += slot == root_slot ? "null" : fmt::format_int{raw(state.ids[state.parents[slot]])}.c_str();
    out += R"(,"name":)";
    out += json_string(state.names[slot]);

    const Pose& pose = state.poses[slot];
    member(R"(,"position":)", pose.position);
    member(R"(,"orientation":)", pose.orientation);
    member(R"(,"scale":)", pose.scale);
    append_json_members(out, *state.attributes[slot]);
    if (!state.metadata[slot]->entries.empty()) member(R"(,"metadata":)", *state.metadata[slot]);
    if (!state.entities[slot]->items.empty()) member(R"(,"entities":)", *state.entities[slot]);

    const WorldParts parts = world_parts(state, slot);
    member(R"(,"world":)", world_matrix(state, slot));
    member(R"(,"world_position":)", world_position(state, slot));
    member(R"(,"world_orientation":)", parts.orientation);
    member(R"(,"world_scale":)", parts.scale);
    out += '}';
}

std::string nodes_json(const SceneState& state, Revision revision) {
    std::string out = fmt::format(R"({{"revision":{},"nodes":[)", raw(revision));
    for (const Slot slot : listing_order(state)) {
        if (slot == root_slot) continue;
        if (out.back() != '[') out += ',';
        append_node_json(out, state, slot);
    }
    return out += "]}";
}

}  // namespace diorama::protocol
