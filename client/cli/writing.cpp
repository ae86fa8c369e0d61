// Commands that change a scene. Each answers once its batch is durable.
#include <diorama/json.hpp>
#include <diorama/limits.hpp>

#include "client/cli/commands.hpp"
#include "client/cli/transfers.hpp"
#include "protocol/codec/json_values.hpp"
#include "protocol/model/path.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

void print_receipt(const Context& context, const Receipt& receipt) {
    auto text = fmt::format("revision {}", raw(receipt.revision));
    if (receipt.created.size() == 1) text += fmt::format(", created #{}", raw(receipt.created.front()));
    if (receipt.created.size() > 1) text += fmt::format(", created {} nodes", receipt.created.size());
    context.print(text, to_json(receipt));
}

Status write(Context& context, const Arguments& arguments, Command command, IfMissing if_missing = IfMissing::fail) {
    DIORAMA_LET(client, context.connect_to_write(arguments.scene, if_missing));
    auto receipt = client->apply({std::move(command)});
    if (receipt) {
        print_receipt(context, *receipt);
        return {};
    }
    auto error = std::move(receipt).error();
    error.command.reset();  // The user wrote no batch.
    return error;
}

/// Where the last name of a path starts, with its slash.
std::size_t last_separator(std::string_view path) {
    std::size_t last = 0;
    for (std::size_t at = 0; at < path.size(); at += path[at] == '\\' ? 2 : 1) {
        if (path[at] == '/') last = at;
    }
    return last;
}

/// A name may hold anything, but these two are far more often slips. A path spells either with no doubt.
Status check_bare_name(const std::string& name) {
    if (to_properties({name})) {
        return invalid(fmt::format("{} is a property; give the scene and the node's name before it", quote(name)));
    }
    if (name.find('/') == std::string::npos) return {};
    return invalid(
        fmt::format(R"({} needs a "/" at its start to be a path. In a path, "\/" is a name's own slash)", quote(name)));
}

Result<Command> creation(const Arguments& arguments) {
    DIORAMA_LET(properties, to_properties(arguments.pairs));
    const auto& name = arguments.name;
    const bool is_path = name.starts_with('/');
    if (properties.name) return invalid_field("name", "is already given by NAME");
    if (is_path && !arguments.parent.empty()) return invalid("give a path, or a name with --parent, but not both");
    if (!is_path) DIORAMA_TRY(check_bare_name(name));
    if (arguments.ensure) return Command{op::Ensure{is_path ? name : '/' + name, std::move(properties)}};
    if (!is_path) {
        properties.name = name;
        return Command{op::Create{to_ref(arguments.parent), std::move(properties)}};
    }
    DIORAMA_LET(names, protocol::split_path(name));
    if (names.empty()) return invalid("the root always exists");
    properties.name = names.back();
    const auto without_slash = name.substr(0, name.size() - (last_separator(name) + 1 == name.size() ? 1 : 0));
    return Command{op::Create{without_slash.substr(0, last_separator(without_slash)), std::move(properties)}};
}

}  // namespace

Status apply(Context& context, const Arguments& arguments) {
    DIORAMA_LET(bytes, read_whole_file(arguments.file, limits::message_bytes, "a batch file"));
    const std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    const auto in_file = [&](const Error& error) {
        context.blame(arguments.file == "-" ? "<stdin>" : arguments.file, line_of(error, text));
        return error;
    };
    auto batch = parse_batch(text);
    if (!batch) return in_file(batch.error());
    if (batch->empty()) context.note("diorama: the batch has no commands");
    DIORAMA_LET(client, context.connect_to_write(arguments.scene, IfMissing::create));
    const auto receipt = client->apply(std::move(*batch));
    if (!receipt) return receipt.error().command ? in_file(receipt.error()) : receipt.error();
    print_receipt(context, *receipt);
    return {};
}

Status create(Context& context, const Arguments& arguments) {
    DIORAMA_LET(command, creation(arguments));
    return write(context, arguments, std::move(command), IfMissing::create);
}

Status set(Context& context, const Arguments& arguments) {
    DIORAMA_LET(properties, to_properties(arguments.pairs));
    return write(context, arguments, op::Set{to_ref(arguments.node), std::move(properties)});
}

Status reparent_node(Context& context, const Arguments& arguments) {
    return write(context, arguments,
                 op::Reparent{to_ref(arguments.node), to_ref(arguments.parent), arguments.keep_world});
}

Status destroy_node(Context& context, const Arguments& arguments) {
    return write(context, arguments, op::Destroy{to_ref(arguments.node)});
}

Status step(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, context.connect_to_write(arguments.scene));
    DIORAMA_LET(revision, client->step(arguments.dt, arguments.ticks));
    context.print(fmt::format("revision {}", raw(revision)), fmt::format(R"({{"revision":{}}})", raw(revision)));
    return {};
}

Status scene_clock(Context& context, const Arguments& arguments) {
    op::SetClock change{.time_scale = arguments.time_scale};
    if (arguments.pause || arguments.resume) change.paused = arguments.pause;
    if (change.time_scale || change.paused.has_value()) return write(context, arguments, change);

    DIORAMA_LET(client, context.subscribe(arguments.scene));
    const auto now = client->clock();
    std::string json;
    protocol::append_json(json, now);
    context.print(
        fmt::format("time {:.3f} s, scale {}, {}", now.time, now.time_scale, now.paused ? "paused" : "running"), json);
    return {};
}

Status play(Context& context, const Arguments& arguments) {
    return write(context, arguments,
                 op::Play{to_ref<ClipId>(arguments.name), to_ref(arguments.node), arguments.weight, !arguments.once,
                          arguments.speed});
}

Status stop(Context& context, const Arguments& arguments) {
    return write(context, arguments, op::Stop{to_ref<ClipId>(arguments.name), to_ref(arguments.node)});
}

Status emit(Context& context, const Arguments& arguments) {
    DIORAMA_LET(data, to_event_data(arguments.data));
    return write(context, arguments, op::Emit{arguments.name, std::move(data), to_ref(arguments.node)});
}

Status run_action(Context& context, const Arguments& arguments) {
    DIORAMA_LET(action, to_action(arguments.action, arguments.pairs));
    return write(context, arguments,
                 op::RunAction{to_ref(arguments.node), std::move(action), arguments.tag.value_or("")});
}

Status stop_action(Context& context, const Arguments& arguments) {
    if (!arguments.tag) return write(context, arguments, op::StopAllActions{to_ref(arguments.node)});
    return write(context, arguments, op::StopAction{to_ref(arguments.node), *arguments.tag});
}

}  // namespace diorama::cli
