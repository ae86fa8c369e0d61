// Commands on a cluster, over HTTP.
#include <nlohmann/json.hpp>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

constexpr const char* member_columns = "{:<16}  {:<6}  {:<8}  {:>6}  {:>6}  {:<8}  {}";

/// Throws if the answer has another form.
void print_cluster(const nlohmann::json& cluster) {
    print_text(fmt::format(member_columns, "MEMBER", "ROLE", "STATE", "SCENES", "LOAD", "VERSION", "URL"));
    for (const auto& member : cluster.at("members")) {
        const auto text = [&](const char* key) { return member.at(key).get<std::string>(); };
        print_text(fmt::format(member_columns, member.at("id").dump(), text("role"),
                               member.at("draining").get<bool>() ? "draining" : "ready", member.at("scenes").size(),
                               member.at("load").dump(), text("version"), text("url")));
    }
    for (const auto& scene : cluster.at("orphans")) print_text(fmt::format("{} awaits an owner", scene.dump()));
}

}  // namespace

Status show_cluster(Context& context, const Arguments& /*arguments*/) {
    DIORAMA_LET(reply, context.request({"GET", "/v1/cluster"}));
    try {
        context.options().json ? print_json(reply) : print_cluster(nlohmann::json::parse(reply));
        return {};
    } catch (const nlohmann::json::exception& error) {
        return make_error(Errc::malformed, "the server's answer does not describe a cluster: {}", error.what());
    }
}

Status drain_member(Context& context, const Arguments& /*arguments*/) {
    if (context.options().server.find(',') != std::string::npos) {
        return invalid("give --server the one daemon that is to be drained");
    }
    DIORAMA_LET(reply, context.request({"POST", "/v1/cluster/drain"}));
    context.print("drained " + context.options().server, reply);
    return {};
}

}  // namespace diorama::cli
