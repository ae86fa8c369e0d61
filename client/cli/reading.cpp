// Commands that read a replica.
#include <fmt/format.h>

#include <diorama/json.hpp>
#include <iostream>
#include <ranges>

#include "client/cli/commands.hpp"
#include "client/cli/replies.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/codec/descriptions.hpp"
#include "protocol/codec/json_values.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

std::string json_of(const auto& value) {
    std::string json;
    protocol::append_json(json, value);
    return json;
}

std::string label(std::string_view name, NodeId id) {
    return fmt::format("{}{}#{}", name, name.empty() ? "" : " ", raw(id));
}

std::string_view type_of(const Entity& entity) {
    return std::visit(Overloaded{[](std::monostate) { return std::string_view{"entity"}; },
                                 [](const auto& data) { return data.json_name; }},
                      entity.data);
}

std::string tree_line(const Node& node, std::size_t depth) {
    // Deeper nodes show their depth as a number, so that a long chain's output stays linear.
    constexpr std::size_t deepest_indent = 32;
    std::string line(2 * std::min(depth, deepest_indent), ' ');
    if (depth > deepest_indent) line += fmt::format("[{}] ", depth);
    line += node.id() == root_id ? "/" : label(node.name(), node.id());
    if (node.pose().position != Vec3{0}) line += "  at " + json_of(node.pose().position);
    for (const auto& entity : node.entities()) line += fmt::format("  {}", type_of(entity));
    if (!node.attributes().visible) line += "  hidden";
    return line;
}

/// Parents first, siblings in draw order.
void walk(const Node& top, std::size_t deepest, const std::function<void(const Node&, std::size_t depth)>& visit) {
    std::vector<std::pair<Node, std::size_t>> stack{{top, 0}};
    while (!stack.empty()) {
        const auto [node, depth] = stack.back();
        stack.pop_back();
        visit(node, depth);
        if (depth == deepest) continue;
        const auto children = node.children();
        for (const auto& child : std::views::reverse(children)) stack.emplace_back(child, depth + 1);
    }
}

/// Subscribes to one node's subtree, or to the whole scene, and shows its top node.
Status with_node(Context& context, const Arguments& arguments,
                 const std::function<void(const Tree&, const Node&)>& show) {
    const auto view = arguments.node.empty() ? ViewRoots{} : ViewRoots{to_ref(arguments.node)};
    DIORAMA_LET(client, context.subscribe(arguments.scene, view));
    return client->read([&](const Tree& replica) -> Status {
        const auto roots = client->view();
        DIORAMA_LET(node, replica.find(roots.empty() ? root_id : roots.front()));
        show(replica, node);
        return {};
    });
}

std::vector<std::string_view> names_of(NodeChange::Parts what) {
    const std::initializer_list<std::pair<bool, std::string_view>> parts{{what.parent, "parent"},
                                                                         {what.order, "order"},
                                                                         {what.name, "name"},
                                                                         {what.position, "position"},
                                                                         {what.orientation, "orientation"},
                                                                         {what.scale, "scale"},
                                                                         {what.attributes, "attributes"},
                                                                         {what.metadata, "metadata"},
                                                                         {what.entities, "entities"}};
    std::vector<std::string_view> names;
    for (const auto& [changed, name] : parts) {
        if (changed) names.push_back(name);
    }
    return names;
}

std::string change_text(const Tree& replica, const NodeChange& change) {
    const auto node = replica.find(change.node);
    auto line = fmt::format("{} {} {}", raw(replica.revision()), to_string(change.kind),
                            label(node ? node->name() : change.name, change.node));
    if (change.entity != EntityId{}) line += fmt::format("  entity #{}", raw(change.entity));
    if (!node || change.kind != NodeChange::Kind::changed) return line;

    for (const auto part : names_of(change.what)) {
        line += fmt::format("  {}", part);
        if (part == "position") line += "=" + json_of(node->pose().position);
        if (part == "orientation") line += "=" + json_of(node->pose().orientation);
        if (part == "scale") line += "=" + json_of(node->pose().scale);
    }
    return line;
}

std::string change_json(const Tree& replica, const NodeChange& change) {
    auto json = fmt::format(R"({{"revision":{},"change":"{}","id":{})", raw(replica.revision()), to_string(change.kind),
                            raw(change.node));
    if (const auto parts = names_of(change.what); !parts.empty()) {
        json += fmt::format(R"(,"what":["{}"])", fmt::join(parts, R"(",")"));
    }
    if (change.entity != EntityId{}) json += fmt::format(R"(,"entity":{})", raw(change.entity));
    const auto node = replica.find(change.node);
    return json + (node ? R"(,"node":)" + node->to_json() : R"(,"name":)" + json_string(change.name)) + '}';
}

std::string event_text(const Event& event) {
    auto line = fmt::format("{} event {} {}", raw(event.revision), protocol::enum_name(event.kind), quote(event.name));
    if (event.node != root_id) line += fmt::format("  on #{}", raw(event.node));
    if (!event.author.empty()) line += "  by " + event.author;
    if (!event.data.text.empty()) line += "  " + event.data.text;
    return line;
}

void listen(Client& client, bool json) {
    const auto print = [json](const std::string& line) {
        json ? print_json(line) : print_text(line);
        std::ignore = flush_output();  // A failure stays set, and watch() looks for it.
    };
    client.on_change([=](const Tree& replica, const NodeChange& change) {
        print(json ? change_json(replica, change) : change_text(replica, change));
    });
    client.on_event([=](const Tree&, const Event& event) {
        print(json ? fmt::format(R"({{"event":{}}})", to_json(event)) : event_text(event));
    });
    client.on_events_missed([=] { print(json ? R"({"events_missed":true})" : "some events were missed"); });
    client.on_connection([](const ConnectionStatus& status) {
        if (status.state == ConnectionState::closed) return;
        print_note(status.reason ? fmt::format("diorama: {}; reconnecting", status.reason->message)
                                 : "diorama: connected again");
    });
}

}  // namespace

Status tree(Context& context, const Arguments& arguments) {
    const auto deepest = arguments.depth.value_or(SIZE_MAX);
    return with_node(context, arguments, [&](const Tree& replica, const Node& top) {
        if (!context.options().json) {
            walk(top, deepest, [](const Node& node, std::size_t depth) { print_text(tree_line(node, depth)); });
            return;
        }
        std::string items;
        walk(top, deepest, [&](const Node& node, std::size_t depth) {
            const auto parent = node.parent();
            if (!parent) return;
            items += fmt::format(R"({}{{"id":{},"parent":{},"name":{},"depth":{}}})", items.empty() ? "" : ",",
                                 raw(node.id()), raw(parent->id()), json_string(node.name()), depth);
        });
        print_json(fmt::format(R"({{"revision":{},"nodes":[{}]}})", raw(replica.revision()), items));
    });
}

Status get(Context& context, const Arguments& arguments) {
    return with_node(context, arguments, [&](const Tree&, const Node& node) {
        context.options().json ? print_json(node.to_json()) : print_members(node.to_json());
    });
}

Status dump(Context& context, const Arguments& arguments) {
    if (!arguments.revision.empty()) return dump_revision(context, arguments);
    DIORAMA_LET(client, context.subscribe(arguments.scene, to_refs(arguments.nodes)));
    const auto print_replica = [&]() -> Status {
        DIORAMA_TRY(client->sync());
        print_json(client->read([](const Tree& replica) { return replica.to_json(); }));
        return flush_output();
    };
    if (!arguments.follow) return print_replica();
    for (std::string line; std::getline(std::cin, line);) DIORAMA_TRY(print_replica());
    return {};
}

Status watch(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, context.subscribe(arguments.scene, to_refs(arguments.nodes)));
    const auto from = client->read([&](const Tree& replica) {
        listen(*client, context.options().json);
        return replica.revision();
    });
    const auto health = [&]() -> Status {
        const auto status = client->status();
        if (status.state == ConnectionState::closed && status.reason) return *status.reason;
        return flush_output();
    };
    const auto note =
        fmt::format("diorama: watching {} from revision {}; Ctrl-C ends it", quote(arguments.scene), raw(from));
    DIORAMA_TRY(run_until_interrupted(note, arguments.seconds, health));
    client->close();
    return {};
}

}  // namespace diorama::cli
