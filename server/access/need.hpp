// What a route or a message asks of whoever sends it. docs/security.md has the table.
#pragma once

#include <diorama/collab.hpp>

#include "protocol/messages.hpp"

namespace diorama::server {

/// How far the caller's token must reach.
enum class Reach : std::uint8_t {
    no_token,     ///< Anyone may.
    any_token,    ///< It names no scene. What it answers must be cut down to what the token may know.
    scene,        ///< The scene that it names. It must keep a confined token inside its subtree.
    whole_scene,  ///< The same, with no confinement.
    all_scenes,
};

/// It has no default, so nothing that needs one can be left without.
struct Need {
    constexpr Need(Reach reach, Role role) : reach{reach}, role{role} {}

    Reach reach;
    Role role;
};

namespace need {

inline constexpr Need nothing{Reach::no_token, Role::viewer};
constexpr Need token(Role role = Role::viewer) { return {Reach::any_token, role}; }
constexpr Need scene(Role role) { return {Reach::scene, role}; }
constexpr Need whole_scene(Role role) { return {Reach::whole_scene, role}; }
constexpr Need all_scenes(Role role) { return {Reach::all_scenes, role}; }

}  // namespace need

Need need_of(const protocol::Message& message);

}  // namespace diorama::server
