// The messages of a connection, field for field as schemas/wire.fbs describes them.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>
#include <optional>
#include <variant>

#include "protocol/changes.hpp"
#include "protocol/collab_messages.hpp"
#include "protocol/visual_messages.hpp"

namespace diorama::protocol {

inline constexpr std::uint32_t version = 1;

enum class ClientId : std::uint64_t {};
enum class SceneUid : std::uint64_t {};
enum class Epoch : std::uint64_t {};

struct Identity {
    SceneUid scene{};
    ClientId client{};

    bool operator==(const Identity&) const = default;
};

struct Hello {
    std::uint32_t version = 0;
    std::string user{};
    std::string scene{};
    std::optional<SceneSettings> create{};
    std::optional<Identity> identity{};
    std::string token{};
    bool read_only = false;
    std::string cluster_key{};
};

struct Welcome {
    std::uint32_t version = 0;
    Identity identity{};
    Epoch epoch{};
    SceneSettings settings{};
    IdRange ids{};
    std::uint32_t window_deltas = 0;
    std::uint32_t window_bytes = 0;
    ConnectionId connection{};
    std::string user{};
    Role role = Role::admin;
    NodeId subtree{};
};

struct Heartbeat {};

struct Failure {
    std::uint64_t request = 0;
    Error error{};
};

struct Submit {
    std::uint64_t sequence = 0;
    Batch commands{};
    std::uint64_t settled = 0;
    bool transient = false;
    std::uint64_t gesture = 0;
};

struct Applied {
    std::uint64_t sequence = 0;
    Receipt receipt{};
};

struct Refused {
    std::uint64_t sequence = 0;
    Error error{};
};

struct Durable {
    std::uint64_t sequence = 0;
};

struct ReserveIds {
    std::uint64_t request = 0;
    std::uint64_t count = 0;
};

struct IdsReserved {
    std::uint64_t request = 0;
    IdRange ids{};
};

struct ResumePoint {
    Epoch epoch{};
    Revision revision{};
};

struct Subscribe {
    std::uint64_t request = 0;
    std::vector<NodeRef> roots{};
    Encoding encoding = Encoding::plain;
    std::optional<ResumePoint> resume{};
    std::optional<double> rate{};
    bool compress = false;
};

struct Subscribed {
    std::uint64_t request = 0;
    std::vector<NodeId> roots{};
};

struct Delta {
    Revision revision{};
    bool more = false;
    bool snapshot = false;
    Changes changes{};
    std::optional<SceneClock> clock{};
    std::vector<Event> events{};
    bool events_missed = false;
    std::vector<std::uint8_t> packed{};
    std::vector<std::uint8_t> compressed{};
};

struct Received {
    std::uint64_t deltas = 0;
};

struct Sync {
    std::uint64_t request = 0;
};

struct Step {
    std::uint64_t request = 0;
    std::optional<double> dt{};
    std::uint32_t ticks = 1;
};

struct Done {
    std::uint64_t request = 0;
    Revision revision{};
};

struct ListScenes {
    std::uint64_t request = 0;
};

struct CreateScene {
    std::uint64_t request = 0;
    SceneInfo scene{};
};

struct DeleteScene {
    std::uint64_t request = 0;
    std::string name{};
};

struct Scenes {
    std::uint64_t request = 0;
    std::vector<SceneInfo> scenes{};
};

struct Render {
    std::uint64_t request = 0;
    std::optional<Submit> batch{};
    std::vector<Shot> shots{};
    Revision at_least{};
};

/// The empty alternative is a message from a later version.
using Message =
    std::variant<std::monostate, Hello, Welcome, Heartbeat, Failure, Submit, Applied, Refused, Durable, ReserveIds,
                 IdsReserved, Subscribe, Subscribed, Delta, Received, Sync, Step, Done, ListScenes, CreateScene,
                 DeleteScene, Scenes, PutAsset, AssetReceived, GetAsset, AssetChunk, ImportModel, ModelImported,
                 ExportModel, ModelExported, Render, Rendered, WatchFrames, NextFrame, StopFrames, Query, Found,
                 SetPresence, NextRoster, Roster, TakeLock, LockTaken, ReleaseLock>;

}  // namespace diorama::protocol
