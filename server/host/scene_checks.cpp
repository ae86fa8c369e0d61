#include "server/host/scene_checks.hpp"

#include <algorithm>
#include <diorama/limits.hpp>

#include "protocol/support.hpp"
#include "server/access/caller.hpp"

namespace diorama::server {

Error no_such_scene(const std::string& name) {
    return make_error(Errc::not_found, "no scene is named {}", quote(name));
}

Status check_token_fits(const Caller& caller, protocol::SceneUid found) {
    DIORAMA_TRY(caller.check_known());
    return caller.has_all_scenes() || caller.scene_uid() == found ? Status{} : token_revoked();
}

Status check_scene_name(const std::string& name) {
    DIORAMA_TRY(check_limit(name.size(), limits::scene_name_bytes, "bytes in a scene's name"));
    // A name must be able to stand as one segment of a URL.
    const auto unfit = [](unsigned char byte) { return byte < ' ' || byte == '\x7f' || byte == '/'; };
    if (name.empty() || name == "." || name == ".." || !is_utf8(name) || std::ranges::any_of(name, unfit)) {
        return invalid(fmt::format(
            R"({} cannot name a scene: use UTF-8 with no "/" or control character, and not "." or "..")", quote(name)));
    }
    return {};
}

Status check_scene(const SceneInfo& scene) {
    DIORAMA_TRY(check_scene_name(scene.name));
    const SceneSettings& settings = scene.settings;
    if (settings.clock > ClockKind::manual) return invalid_field("clock", "must be realtime or manual");
    const bool in_range = settings.tick_rate >= limits::tick_rate_hz_min && settings.tick_rate <= limits::tick_rate_hz;
    if (!in_range) {
        return invalid_field("tick_rate",
                             fmt::format("must be from {} to {}", limits::tick_rate_hz_min, limits::tick_rate_hz));
    }
    return {};
}

}  // namespace diorama::server
