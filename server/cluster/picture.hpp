// The cluster at one moment, and where scenes should go. It does no I/O.
#pragma once

#include <map>
#include <vector>

#include "server/cluster/member.hpp"
#include "server/metrics.hpp"

namespace diorama::server {

struct ClusterPicture {
    /// Null unless its lease runs.
    [[nodiscard]] const Member* find(MemberId id) const;
    /// Chooses the least loaded of those that take scenes, and counts one more against it. Null if none takes any.
    const Member* place();
    /// Members that have the same picture share the orphans out alike, and leave none over.
    [[nodiscard]] std::vector<std::string> orphans_for(MemberId heir) const;

    /// By id.
    std::vector<Member> members{};
    /// The scenes that have an owner. One that is not among the members serves nobody.
    std::map<std::string, MemberId> owners{};
    /// The scenes that should be running, and have none.
    std::vector<std::string> orphans{};
};

/// What a loaded scene adds to its owner's load, beyond the 1 that every scene counts for.
std::uint64_t weight_of(const SceneGauges& scene);

}  // namespace diorama::server
