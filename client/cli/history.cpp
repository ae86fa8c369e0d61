// Commands on a scene's past, over HTTP. A revision is given by its number, or by the name of a version.
#include <diorama/json.hpp>

#include "client/cli/commands.hpp"
#include "client/cli/replies.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

using client::url_encoded;

Status show(Context& context, const Arguments& arguments, client::HttpRequest request, PrintReply print) {
    DIORAMA_LET(reply, context.request(arguments.scene, std::move(request)));
    context.options().json ? print_json(reply) : print(reply);
    return {};
}

/// Empty if there is no value.
std::string parameter(std::string_view name, std::string_view value) {
    return value.empty() ? "" : fmt::format("&{}={}", name, url_encoded(value));
}

/// Empty if there is no revision.
std::string revision_member(const std::string& revision) {
    if (revision.empty()) return {};
    const auto number = to_ref(revision).id;
    return R"("revision":)" + (number ? std::to_string(raw(*number)) : json_string(revision));
}

}  // namespace

Status history(Context& context, const Arguments& arguments) {
    const auto target = fmt::format("history?limit={}{}", arguments.limit, parameter("before", arguments.revision));
    return show(context, arguments, {"GET", target}, print_history);
}

Status dump_revision(Context& context, const Arguments& arguments) {
    return show(context, arguments, {"GET", fmt::format("revisions/{}/nodes", url_encoded(arguments.revision))},
                print_json);
}

Status list_versions(Context& context, const Arguments& arguments) {
    return show(context, arguments, {"GET", "versions"}, print_versions);
}

Status create_version(Context& context, const Arguments& arguments) {
    const auto body = fmt::format("{{{}}}", revision_member(arguments.revision));
    return show(context, arguments, {"PUT", "versions/" + url_encoded(arguments.name), body}, print_members);
}

Status delete_version(Context& context, const Arguments& arguments) {
    DIORAMA_TRY(context.request(arguments.scene, {"DELETE", "versions/" + url_encoded(arguments.name)}));
    context.print("deleted " + arguments.name, fmt::format(R"({{"deleted":{}}})", json_string(arguments.name)));
    return {};
}

Status diff(Context& context, const Arguments& arguments) {
    const auto target =
        fmt::format("diff?from={}{}", url_encoded(arguments.revision), parameter("to", arguments.to_revision));
    return show(context, arguments, {"GET", target}, print_diff);
}

Status restore(Context& context, const Arguments& arguments) {
    const auto body = fmt::format("{{{}}}", revision_member(arguments.revision));
    return show(context, arguments, {"POST", "restore?user=" + url_encoded(context.options().user), body},
                print_revision);
}

Status fork_scene(Context& context, const Arguments& arguments) {
    const auto revision = revision_member(arguments.revision);
    const auto body =
        fmt::format(R"({{"name":{}{}{}}})", json_string(arguments.name), revision.empty() ? "" : ",", revision);
    return show(context, arguments, {"POST", "fork", body}, print_members);
}

}  // namespace diorama::cli
