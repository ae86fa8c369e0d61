#include "server/access/need.hpp"

#include "protocol/support.hpp"

namespace diorama::server {
namespace {

template <class T, class... Listed>
concept OneOf = (std::is_same_v<T, Listed> || ...);

}  // namespace

// No case takes "any other message", so a new one does not compile until it is given a need here.
Need need_of(const protocol::Message& message) {
    using namespace protocol;
    const Overloaded needs{
        [](const OneOf<Heartbeat, ListScenes, GetAsset> auto&) { return need::token(); },
        [](const PutAsset&) { return need::token(Role::editor); },
        [](const OneOf<Hello, Subscribe, Received, Sync, ExportModel, WatchFrames, NextFrame, StopFrames, Query,
                       SetPresence, NextRoster> auto&) { return need::scene(Role::viewer); },
        // The scene checks each batch against the same rights, as it must a timer's, and remembers the refusal.
        [](const OneOf<Submit, Render> auto&) { return need::scene(Role::viewer); },
        [](const OneOf<ReserveIds, ImportModel, TakeLock> auto&) { return need::scene(Role::editor); },
        [](const ReleaseLock& release) { return need::scene(release.force ? Role::admin : Role::editor); },
        [](const Step&) { return need::whole_scene(Role::editor); },
        [](const DeleteScene&) { return need::whole_scene(Role::admin); },
        [](const CreateScene&) { return need::all_scenes(Role::admin); },
        // No client may send these. They end its connection, whoever it is.
        [](const OneOf<std::monostate, Welcome, Failure, Applied, Refused, Durable, IdsReserved, Subscribed, Delta,
                       Done, Scenes, AssetReceived, AssetChunk, ModelImported, ModelExported, Rendered, Found, Roster,
                       LockTaken> auto&) { return need::token(); }};
    return std::visit(needs, message);
}

}  // namespace diorama::server
