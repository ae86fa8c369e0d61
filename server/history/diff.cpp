#include "server/history/diff.hpp"

#include <diorama/json.hpp>

#include "protocol/codec/descriptions.hpp"
#include "protocol/codec/json_values.hpp"
#include "protocol/delta/rows.hpp"
#include "protocol/model/id_index.hpp"
#include "protocol/model/node_json.hpp"
#include "protocol/model/order.hpp"
#include "protocol/support.hpp"

namespace diorama::server {
namespace {

using protocol::SceneState;
using protocol::Slot;

bool differs(const SceneState& from, Slot old, const SceneState& to, Slot now) {
    bool found = protocol::place_of(from, old) != protocol::place_of(to, now);
    protocol::for_each_field(
        [&]<class Field>(Field) { found = found || Field::get(from, old) != Field::get(to, now); });
    return found;
}

/// Starts the next element or member, in a list that has been opened.
void separate(std::string& out) {
    if (out.back() != '[' && out.back() != '{') out += ',';
}

template <class T>
void append_member(std::string& out, std::string_view name, const T& value);

template <class T>
void append_value(std::string& out, const T& value) {
    if constexpr (std::is_integral_v<T>) {
        out += fmt::format("{}", value);
    } else if constexpr (std::is_same_v<T, std::string>) {
        out += json_string(value);
    } else if constexpr (protocol::NamedEnum<T>) {
        out += json_string(protocol::enum_name(value));
    } else if constexpr (protocol::FloatTuple<T>) {
        out += '[';
        for (const float number : protocol::to_floats(value)) {
            separate(out);
            protocol::append_json(out, number);
        }
        out += ']';
    } else if constexpr (protocol::is_instance<T, std::optional>) {
        if (value) return append_value(out, *value);
        out += "null";
    } else if constexpr (protocol::is_instance<T, Shared>) {
        protocol::append_json(out, *value);
    } else {
        out += '{';
        protocol::for_each_member<T>([&](auto member) { append_member(out, member.name, value.*member.pointer); });
        out += '}';
    }
}

template <class T>
void append_member(std::string& out, std::string_view name, const T& value) {
    separate(out);
    out += fmt::format(R"("{}":)", name);
    append_value(out, value);
}

/// The properties that differ, as two JSON objects.
class Differences {
public:
    void compare(std::string_view name, const auto& old, const auto& now) {
        if (old == now) return;
        append_member(before_, name, old);
        append_member(after_, name, now);
    }

    template <class T>
    void compare_members(const T& old, const T& now) {
        protocol::for_each_member<T>(
            [&](auto member) { compare(member.name, old.*member.pointer, now.*member.pointer); });
    }

    [[nodiscard]] std::string json() const { return fmt::format(R"("before":{}}},"after":{}}})", before_, after_); }

private:
    std::string before_ = "{";
    std::string after_ = "{";
};

void append_change(std::string& out, const SceneState& from, Slot old, const SceneState& to, Slot now) {
    Differences differences;
    const auto was_at = protocol::place_of(from, old);
    const auto is_at = protocol::place_of(to, now);
    differences.compare("parent", raw(was_at.parent), raw(is_at.parent));
    // A new parent or z_order always brings a new arrival, which is then not worth telling.
    if (was_at.parent == is_at.parent && from.attributes[old]->z_order == to.attributes[now]->z_order) {
        differences.compare("arrival", was_at.arrival, is_at.arrival);
    }
    differences.compare("name", from.names[old], to.names[now]);
    differences.compare_members(from.poses[old], to.poses[now]);
    differences.compare_members(*from.attributes[old], *to.attributes[now]);
    differences.compare("metadata", from.metadata[old], to.metadata[now]);
    differences.compare("entities", from.entities[old], to.entities[now]);
    differences.compare("initial", from.initial(old), to.initial(now));
    out += fmt::format(R"({{"id":{},"name":{},{}}})", raw(to.ids[now]), json_string(to.names[now]), differences.json());
}

void append_nodes(std::string& out, const SceneState& state, const std::vector<Slot>& slots) {
    for (const Slot slot : slots) {
        separate(out);
        protocol::append_node_json(out, state, slot);
    }
}

}  // namespace

SceneDiff diff(const SceneState& from, const SceneState& to) {
    const auto earlier = protocol::listing_order(from);
    protocol::IdIndex slots;
    for (const Slot old : earlier) slots.set(raw(from.ids[old]), old);

    SceneDiff found;
    std::vector<bool> lives(from.slot_end);
    for (const Slot now : protocol::listing_order(to)) {
        if (const auto old = slots.find(raw(to.ids[now]))) {
            lives[*old] = true;
            if (differs(from, *old, to, now)) found.changed.emplace_back(*old, now);
        } else {
            found.created.push_back(now);
        }
    }
    std::ranges::copy_if(earlier, std::back_inserter(found.destroyed), [&](Slot old) { return !lives[old]; });
    return found;
}

std::string diff_json(const SceneState& from, Revision from_revision, const SceneState& to, Revision to_revision) {
    const auto found = diff(from, to);
    auto out = fmt::format(R"({{"from":{},"to":{},"created":[)", raw(from_revision), raw(to_revision));
    append_nodes(out, to, found.created);
    out += R"(],"destroyed":[)";
    append_nodes(out, from, found.destroyed);
    out += R"(],"changed":[)";
    for (const auto& [old, now] : found.changed) {
        separate(out);
        append_change(out, from, old, to, now);
    }
    return out += "]}";
}

}  // namespace diorama::server
