/// Who is in a scene, what they hold, and what they may do. docs/collaboration.md and docs/security.md give the rules.
#pragma once

#include <diorama/types.hpp>
#include <optional>
#include <string>
#include <vector>

namespace diorama {

/// Each role may do all that those before it may.
enum class Role : std::uint8_t {
    viewer,  ///< Reads, subscribes, renders, and shows its presence.
    editor,  ///< Changes the scene, and takes locks.
    admin,   ///< Breaks locks, and manages scenes and tokens.
};

/// Stands for one connection, for as long as it lasts.
enum class ConnectionId : std::uint64_t {};

/// What a user shows to the others. It is never stored.
struct Presence {
    std::string name{};
    std::optional<Color> color{};
    std::vector<NodeId> selection{};
    /// Where the user's camera is in the world. It looks down its -Z.
    std::optional<Pose> viewpoint{};
    /// The application's own.
    JsonText data{};

    bool operator==(const Presence&) const = default;
};

struct Participant {
    ConnectionId connection{};
    /// The author of that connection's batches. With tokens, the server vouches for it.
    std::string user{};
    Presence presence{};

    bool operator==(const Participant&) const = default;
};

/// A lease on a subtree.
struct Lock {
    NodeId node{};
    ConnectionId connection{};
    std::string user{};
    /// When the server spoke of it.
    double seconds_left = 0;

    bool operator==(const Lock&) const = default;
};

}  // namespace diorama
