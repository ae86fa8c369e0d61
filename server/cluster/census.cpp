#include "server/cluster/census.hpp"

#include "server/host/scene_checks.hpp"

namespace diorama::server {
namespace {

std::optional<ClusterRole> role_of(const store::Member& member) {
    for (const ClusterRole role : {ClusterRole::owner, ClusterRole::relay, ClusterRole::render}) {
        if (stored_role(role) == member.role) return role;
    }
    return std::nullopt;
}

}  // namespace

store::MemberRole stored_role(ClusterRole role) {
    if (role == ClusterRole::owner) return store::MemberRole::owner;
    return role == ClusterRole::relay ? store::MemberRole::relay : store::MemberRole::render;
}

ClusterPicture picture_of(const store::Census& census) {
    ClusterPicture picture;
    std::map<store::MemberId, std::uint64_t> counts;
    for (const store::Ownership& each : census.scenes) {
        if (each.owner == store::MemberId{}) {
            picture.orphans.push_back(each.scene.name);
        } else {
            picture.owners.emplace(each.scene.name, MemberId{raw(each.owner)});
            ++counts[each.owner];
        }
    }
    for (const store::Member& member : census.members) {
        const auto role = role_of(member);
        if (!role || member.url.empty()) continue;
        picture.members.push_back({MemberId{raw(member.id)}, member.url, *role, member.version, member.draining,
                                   counts[member.id] + member.load});
    }
    return picture;
}

Result<store::Ownership> look_up(store::SharedStore& store, const std::string& scene) {
    if (!check_scene_name(scene)) return no_such_scene(scene);
    auto found = store.ownership(scene);
    return !found && found.error().code == Errc::not_found ? no_such_scene(scene) : std::move(found);
}

}  // namespace diorama::server
