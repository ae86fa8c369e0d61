// One daemon of a cluster.
#pragma once

#include <diorama/server_cluster.hpp>

namespace diorama::server {

/// A daemon gets a new one each time that it joins. None is 0.
enum class MemberId : std::uint64_t {};

struct Member {
    MemberId id{};
    std::string url{};
    ClusterRole role = ClusterRole::owner;
    std::string version{};
    /// It takes no more scenes.
    bool draining = false;
    /// 1 for each scene that it owns, and more for large or busy ones.
    std::uint64_t load = 0;
};

}  // namespace diorama::server
