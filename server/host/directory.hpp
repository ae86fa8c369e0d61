// The daemon's scenes, by name: it creates, loads, unloads and deletes them, and owns the threads they run on.
#pragma once

#include <chrono>
#include <diorama/collab.hpp>
#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "protocol/messages.hpp"
#include "server/metrics.hpp"
#include "server/runtime/runtime.hpp"

namespace diorama::server {

class Authority;
class Claims;
class HomeDirectory;
class SceneOwner;
class Storage;
struct Checkpoint;
struct StoredScene;

/// A loaded scene. It stays loaded while anyone holds this.
class SceneLease {
public:
    virtual ~SceneLease() = default;
    /// Runs `job` on the scene's thread, after those posted before it. A job must not block.
    virtual void post(std::function<void(SceneOwner&)> job) = 0;
    /// The same, but only the connection's own jobs are sure to come first: if it has many, others' go between them.
    virtual void post_from(ConnectionId connection, std::function<void(SceneOwner&)> job) = 0;
};
using SharedLease = std::shared_ptr<SceneLease>;

struct DirectoryOptions {
    /// For scenes, and as many again for slow work.
    unsigned threads = 2;
    /// A stored scene that nobody uses, and in which nothing runs, is unloaded after this long.
    std::chrono::milliseconds idle_time = std::chrono::minutes{5};
    /// For a new scene whose rate is 0.
    double tick_rate = default_tick_rate;
    /// Gives a scene its checks of assets and tokens, on a worker, before it runs. With none, it can use no asset.
    std::function<void(const StoredScene&, Authority&)> prepare{};
    /// Told of a deleted scene before its name is free again. It must not block.
    std::function<void(protocol::SceneUid)> on_deleted{};
    /// Every new scene has a manual clock, whatever it asks for.
    bool manual_clock = false;
    Runtime* runtime = &Runtime::system();
    /// In a cluster. The directory then holds only the scenes that it has claimed, and claims one when it is needed.
    Claims* claims = nullptr;
};

/// Any thread may call it, and no call blocks. Each `done` is called once, on any thread, and must not block.
class Directory {
public:
    template <class T>
    using Done = std::function<void(Result<T>)>;

    struct Created {
        SceneInfo info;
        /// False if the scene was already there. `info` is then that scene's.
        bool is_new = false;
    };

    struct SceneReport {
        std::string name;
        SceneGauges gauges;
    };

    /// With no storage, every scene is in memory. This one waits for the disk.
    static Result<std::unique_ptr<HomeDirectory>> start(const DirectoryOptions& options, Storage* storage,
                                                        Metrics& metrics);
    virtual ~Directory() = default;

    /// This daemon's, sorted by name.
    [[nodiscard]] virtual std::vector<SceneInfo> list() const = 0;
    /// The same with those of the rest of its cluster. This one may wait for the database.
    [[nodiscard]] virtual Result<std::vector<SceneInfo>> list_all() const = 0;
    /// Without loading it. So may this one.
    [[nodiscard]] virtual Result<StoredScene> find(const std::string& name) const = 0;
    /// The loaded scenes, as they were when each last ran.
    [[nodiscard]] virtual std::vector<SceneReport> report() const = 0;
    /// The loaded scenes. These leases neither keep them loaded, nor count as use.
    [[nodiscard]] virtual std::vector<SharedLease> loaded() const = 0;

    /// Posts `job` to each scene that is loaded, and to each that is being loaded, once it is.
    virtual void post_to_loaded(const std::function<void(SceneOwner&)>& job) = 0;

    /// Keeps a scene that exists. A new one begins as `start`, which only a stored one may be given.
    virtual void create(SceneInfo scene, std::shared_ptr<const Checkpoint> start, Done<Created> done) = 0;
    /// Loads the scene if need be. With `create`, a missing one is created.
    virtual void open(std::string name, std::optional<SceneSettings> create, Done<SharedLease> done) = 0;
    /// Ends its connections, and deletes it with its history. Unless `only` is 0, no other scene of that name will do.
    virtual void remove(std::string name, protocol::SceneUid only, std::function<void(Status)> done) = 0;

    /// Runs slow work, such as parsing or reading the disk, away from scenes and sockets.
    virtual void work(std::function<void()> job) = 0;

    /// Closes every scene, waits until the store has all of it or has failed, and joins the threads.
    /// Later calls fail with `unavailable`, and later jobs are dropped.
    virtual Status stop() = 0;
};

enum class Parting : std::uint8_t {
    idle,         ///< Nobody uses the scene.
    handed_over,  ///< It is stored whole and released, for another daemon to load.
    lost,         ///< It may be another's already.
};

/// The directory of the scenes that a daemon owns.
class HomeDirectory : public Directory {
public:
    /// Succeeds if the scene is this daemon's, or does not exist. It claims it if need be, and does not load it.
    virtual void own(std::string name, std::function<void(Status)> done) = 0;
    /// Parts with every scene, and ends its connections with `reason`. `done` is told if one could not be stored.
    virtual void give_up(Parting how, const Error& reason, std::function<void(Status)> done) = 0;
};

}  // namespace diorama::server
