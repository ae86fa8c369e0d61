#include "server/cluster/picture.hpp"

#include <algorithm>

namespace diorama::server {

const Member* ClusterPicture::find(MemberId id) const {
    const auto found = std::ranges::find(members, id, &Member::id);
    return found == members.end() ? nullptr : &*found;
}

const Member* ClusterPicture::place() {
    Member* lightest = nullptr;
    for (Member& member : members) {
        if (member.role != ClusterRole::owner || member.draining) continue;
        if (lightest == nullptr || member.load < lightest->load) lightest = &member;
    }
    if (lightest != nullptr) ++lightest->load;
    return lightest;
}

std::vector<std::string> ClusterPicture::orphans_for(MemberId heir) const {
    ClusterPicture plan{.members = members};
    std::vector<std::string> share;
    for (const std::string& scene : orphans) {
        if (const Member* chosen = plan.place(); chosen != nullptr && chosen->id == heir) share.push_back(scene);
    }
    return share;
}

std::uint64_t weight_of(const SceneGauges& scene) {
    constexpr std::size_t nodes_per_unit = 10'000;
    constexpr std::size_t clients_per_unit = 10;
    return (scene.nodes / nodes_per_unit) + (scene.clients / clients_per_unit);
}

}  // namespace diorama::server
