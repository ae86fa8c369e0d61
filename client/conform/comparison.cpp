#include "client/conform/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "protocol/support.hpp"

namespace diorama::conform {
namespace {

/// How far a number may be from the server's.
struct Tolerance {
    double absolute = 0;
    double relative = 0;
};

// Those of docs/encodings.md, with a little room for the decimal spelling.
constexpr Tolerance quantised_position{.absolute = 1.0 / 2048, .relative = 1e-6};
constexpr Tolerance quantised_orientation{.absolute = 3e-4};
constexpr Tolerance quantised_scale{.relative = 1.0 / 16'000};
constexpr double world_precision = 1e-3;

const Json& default_attributes() {
    static const Json defaults = Json::parse(R"({
        "visible": true, "z_order": 0, "compose": "matrix", "inherit_orientation": true, "inherit_scale": true,
        "rotation_2d": [0, 0], "skew": [0, 0], "size": [0, 0], "anchor": [0, 0], "ignore_anchor": false,
        "node_camera": null, "pre_matrix": null, "paused": false})");
    return defaults;
}

std::string shown(const Json& value) {
    constexpr std::size_t shown_bytes = 200;
    if (value.is_null()) return "nothing";
    // As ASCII, so that it can be cut anywhere.
    const std::string text = value.dump(-1, ' ', true);
    return text.size() <= shown_bytes ? text : text.substr(0, shown_bytes) + "...";
}

bool same_number(const Json& expected, const Json& found, Tolerance tolerance) {
    if (expected == found) return true;
    const auto want = expected.get<double>();
    const auto have = found.get<double>();
    if (std::abs(want - have) <= tolerance.absolute + tolerance.relative * std::abs(want)) return true;
    const bool ids = expected.is_number_integer() && found.is_number_integer();
    const bool fits = std::max(std::abs(want), std::abs(have)) <= std::numeric_limits<float>::max();
    return !ids && fits && static_cast<float>(want) == static_cast<float>(have);
}

/// It recurses only as deep as the server's value.
std::optional<Difference> compare(const std::string& field, const Json& expected, const Json& found,
                                  Tolerance tolerance = {}) {
    const auto differs = [&] { return Difference{{}, field, shown(expected), shown(found)}; };
    if (expected.is_object() && found.is_object()) {
        for (const auto& item : expected.items()) {
            const auto path = fmt::format("{}.{}", field, item.key());
            if (auto inside = compare(path, item.value(), member_of(found, item.key()))) return inside;
        }
    } else if (expected.is_array() && found.is_array() && expected.size() == found.size()) {
        for (std::size_t at = 0; at < expected.size(); ++at) {
            auto inside = compare(fmt::format("{}[{}]", field, at), expected[at], found[at], tolerance);
            if (inside) return expected[at].is_structured() ? std::move(*inside) : differs();
        }
    } else if (expected.is_number() && found.is_number() ? !same_number(expected, found, tolerance)
                                                         : expected != found) {
        return differs();
    }
    return std::nullopt;
}

struct Member {
    std::string key;
    /// What it is if it is left out.
    Json absent{};
    Tolerance tolerance{};
};

std::vector<Member> members_to_compare(const Abilities& can) {
    const bool rounds = can.contains("quantised");
    std::vector<Member> members;
    members.push_back({"parent"});
    members.push_back({"name", ""});
    members.push_back({"position", nullptr, rounds ? quantised_position : Tolerance{}});
    members.push_back({"orientation", nullptr, rounds ? quantised_orientation : Tolerance{}});
    members.push_back({"scale", nullptr, rounds ? quantised_scale : Tolerance{}});
    if (can.contains("attributes")) {
        for (const auto& item : default_attributes().items()) members.push_back({item.key(), item.value()});
    }
    if (can.contains("metadata")) members.push_back({"metadata", Json::object()});
    if (can.contains("entities")) members.push_back({"entities", Json::array()});
    if (can.contains("world") && !rounds)
        members.push_back({"world_position", nullptr, {world_precision, world_precision}});
    return members;
}

std::optional<Difference> compare_member(const Member& member, const Json& expected, const Json& found) {
    const auto value_in = [&](const Json& node) -> const Json& {
        const Json& value = member_of(node, member.key);
        return value.is_null() ? member.absent : value;
    };
    const Json& want = value_in(expected);
    const Json& have = value_in(found);
    // Elsewhere a client may add members of its own, but a key too many here is one that should have been removed.
    if (member.key == "metadata" && want.size() != have.size())
        return Difference{{}, member.key, shown(want), shown(have)};
    return compare(member.key, want, have, member.tolerance);
}

std::optional<Difference> compare_order(const Json& expected, const Json& found) {
    for (std::size_t at = 0; at < expected.size(); ++at) {
        if (id_of(expected[at]) == id_of(found[at])) continue;
        return Difference{label_of(expected[at]), "order", fmt::format("it at index {} of the nodes", at),
                          label_of(found[at]) + " there"};
    }
    return std::nullopt;
}

}  // namespace

const Json& member_of(const Json& object, const std::string& key) {
    static const Json nothing;
    const auto member = object.find(key);
    return member == object.end() ? nothing : *member;
}

std::uint64_t id_of(const Json& node) { return node.at("id").get<std::uint64_t>(); }

Ids ids_in(const Json& nodes) {
    Ids ids;
    for (const Json& node : nodes) ids.insert(id_of(node));
    return ids;
}

std::string label_of(const Json& node) {
    const Json& name = member_of(node, "name");
    return fmt::format("#{}{}", id_of(node), name.is_string() ? ' ' + quote(name.get<std::string>()) : "");
}

Json view_of(const Json& nodes, const Ids& roots) {
    if (roots.empty()) return nodes;
    const auto parent_of = [](const Json& node) { return node.at("parent").get<std::uint64_t>(); };
    Ids members;
    for (const Json& node : nodes) {
        if (roots.contains(id_of(node)) || members.contains(parent_of(node))) members.insert(id_of(node));
    }
    Ids seen = members;
    for (std::size_t at = nodes.size(); at-- > 0;) {
        if (seen.contains(id_of(nodes[at]))) seen.insert(parent_of(nodes[at]));
    }
    Json view = Json::array();
    for (const Json& node : nodes) {
        if (!seen.contains(id_of(node))) continue;
        view.push_back(node);
        if (members.contains(id_of(node))) continue;
        for (const char* hidden : {"name", "metadata", "entities"}) view.back().erase(hidden);
    }
    return view;
}

std::optional<Difference> first_difference_in(const std::string& field, const Json& expected, const Json& found) {
    return compare(field, expected, found);
}

std::optional<Difference> first_difference(const Json& expected, const Json& found, const Abilities& can) {
    if (!found.is_array()) return Difference{{}, "nodes", "an array", shown(found)};
    std::map<std::uint64_t, const Json*> unmatched;
    for (const Json& node : found) {
        if (!member_of(node, "id").is_number_unsigned()) return Difference{{}, "id", "a whole number", shown(node)};
        if (!unmatched.emplace(id_of(node), &node).second)
            return Difference{label_of(node), "id", "it once", "it twice"};
    }
    const auto members = members_to_compare(can);
    for (const Json& node : expected) {
        const auto match = unmatched.extract(id_of(node));
        if (match.empty()) return Difference{label_of(node), "id", "the node", "no such node"};
        for (const Member& member : members) {
            auto difference = compare_member(member, node, *match.mapped());
            if (!difference) continue;
            difference->node = label_of(node);
            return difference;
        }
    }
    if (!unmatched.empty()) return Difference{label_of(*unmatched.begin()->second), "id", "no such node", "the node"};
    return compare_order(expected, found);
}

}  // namespace diorama::conform
