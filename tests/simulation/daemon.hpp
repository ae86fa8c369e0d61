// The real directory, sessions and journal, which can be killed or stopped, and then start again.
#pragma once

#include "server/host/directory.hpp"
#include "tests/simulation/connection.hpp"
#include "tests/simulation/witness.hpp"

namespace diorama::simulation {

inline constexpr const char* scene_name = "scene";

class Daemon {
public:
    Daemon(World& world, Disk& disk, Witness& witness);
    Daemon(const Daemon&) = delete;
    Daemon& operator=(const Daemon&) = delete;
    ~Daemon();

    /// Starts it on an empty disk, and creates the scene.
    void found();
    [[nodiscard]] bool up() const { return process_ && !going_down_; }
    /// Null while it is down.
    Connection* connect(Receiver client);
    /// Loads the scene if need be. The job is dropped if that fails.
    void with_scene(std::function<void(server::SceneOwner&)> job);

    void crash();
    void restart();
    /// For good. The loop must not be running.
    void halt();

    [[nodiscard]] protocol::SceneUid scene() const { return scene_; }
    [[nodiscard]] const server::Metrics& metrics() const { return metrics_; }

private:
    struct Process;

    void start();
    void stop();
    void prepare(Process& process, server::Authority& scene);

    World& world_;
    Disk& disk_;
    Witness& witness_;
    server::Metrics metrics_;
    protocol::SceneUid scene_{};
    std::deque<Connection> connections_;
    std::unique_ptr<Process> process_;
    bool going_down_ = false;
};

}  // namespace diorama::simulation
