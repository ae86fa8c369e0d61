/// The part of ServerOptions that makes a server one of a cluster. docs/cluster.md explains it.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace diorama {

/// Whatever its role, a member passes on what it does not serve itself.
enum class ClusterRole : std::uint8_t {
    owner,   ///< Takes its share of the scenes.
    relay,   ///< Follows scenes from their owners, and serves their subscribers.
    render,  ///< Follows scenes from their owners, and draws their frames.
};

struct ClusterOptions {
    /// Where the other members reach this one, such as "https://10.0.0.5:7400". By default, where it listens.
    std::string advertise{};
    /// A member that has not reached the database for this long loses its scenes.
    std::chrono::milliseconds lease = std::chrono::seconds{3};
    ClusterRole role = ClusterRole::owner;
    /// A PEM file of the certificates to trust in other members. By default, the system's.
    std::string ca_file{};
};

}  // namespace diorama
