#include "server/cluster/cluster_routes.hpp"

#include <fmt/format.h>

#include <diorama/json.hpp>

#include "server/cluster/membership.hpp"

namespace diorama::server {
namespace {

std::string_view role_name(ClusterRole role) {
    if (role == ClusterRole::owner) return "owner";
    return role == ClusterRole::relay ? "relay" : "render";
}

std::string names_json(std::vector<std::string> names) {
    for (std::string& name : names) name = json_string(name);
    return fmt::format("[{}]", fmt::join(names, ","));
}

std::string member_json(const Member& member, const ClusterPicture& picture) {
    std::vector<std::string> scenes;
    for (const auto& [scene, owner] : picture.owners) {
        if (owner == member.id) scenes.push_back(scene);
    }
    return fmt::format(R"({{"id":{},"url":{},"role":"{}","version":{},"draining":{},"load":{},"scenes":{}}})",
                       raw(member.id), json_string(member.url), role_name(member.role), json_string(member.version),
                       member.draining, member.load, names_json(std::move(scenes)));
}

Status describe_cluster(ClusterMembership& membership, const SharedCall& call) {
    DIORAMA_LET(picture, membership.survey());
    std::vector<std::string> members;
    members.reserve(picture.members.size());
    for (const Member& member : picture.members) members.push_back(member_json(member, picture));
    call->reply(json_response(fmt::format(R"({{"self":{},"members":[{}],"orphans":{}}})", raw(membership.id()),
                                          fmt::join(members, ","), names_json(picture.orphans))));
    return {};
}

Status drain_member(ClusterMembership& membership, const SharedCall& call) {
    DIORAMA_TRY(membership.withdraw());
    membership.drain([call, self = membership.id()](const Status& drained) {
        if (!drained) return call->reply(drained.error());
        call->reply(json_response(fmt::format(R"({{"drained":{}}})", raw(self))));
    });
    return {};
}

}  // namespace

void add_cluster_routes(Router& router, ClusterMembership* membership) {
    router.add({.method = "GET", .pattern = "/readyz", .need = need::nothing, .immediate = true},
               [membership](const SharedCall& call) -> Status {
                   if (membership != nullptr) DIORAMA_TRY(membership->check_ready());
                   call->reply(json_response(R"({"status":"ready"})"));
                   return {};
               });
    const auto add = [&](Route route, Status (*handle)(ClusterMembership&, const SharedCall&)) {
        router.add(std::move(route), [membership, handle](const SharedCall& call) -> Status {
            if (membership != nullptr) return handle(*membership, call);
            return Error{Errc::conflict, "this server is in no cluster; start it with --store"};
        });
    };
    add({"GET", "/v1/cluster", need::all_scenes(Role::viewer)}, describe_cluster);
    add({"POST", "/v1/cluster/drain", need::all_scenes(Role::admin)}, drain_member);
}

}  // namespace diorama::server
