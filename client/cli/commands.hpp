// The commands of the `diorama` program. docs/cli.md describes each.
#pragma once

#include <map>

#include "client/cli/bench.hpp"
#include "client/cli/context.hpp"
#include "client/cli/words.hpp"
#include "client/conform/conform.hpp"

namespace diorama::cli {

/// The words of a command line. Each command reads those that commands.cpp declares for it.
struct Arguments {
    std::string scene;
    std::string node;
    std::string parent;
    std::string name;
    std::string file;
    Words nodes;
    Words pairs;
    SceneSettings settings{};
    std::string role = "viewer";

    bool ensure = false;
    bool keep_world = false;
    bool follow = false;
    bool force = false;
    std::optional<std::size_t> depth;
    std::optional<double> seconds;
    double speed = 1;
    double lease_s = LockOptions{}.seconds;

    std::optional<double> dt;
    std::uint32_t ticks = 1;
    std::optional<double> time_scale;
    bool pause = false;
    bool resume = false;
    float weight = 1;
    bool once = false;
    std::string action;
    std::optional<std::string> tag;
    std::string data;

    std::string revision;
    std::string to_revision;
    std::size_t limit = 20;

    std::vector<float> ray_origin;
    std::vector<float> ray_direction{0, 0, -1};
    std::vector<float> box;

    /// By the names of protocol::shot_settings().
    std::map<std::string, std::string, std::less<>> shot;
    std::optional<std::string> output;
    std::optional<std::string> format;
    std::optional<std::size_t> frames;
    double fps = 30;
    std::uint64_t at_least = 0;

    LoadOptions load;
    conform::Options conform;
};

using Run = Status (*)(Context& context, const Arguments& arguments);

// scenes.cpp
Status list_scenes(Context& context, const Arguments& arguments);
Status create_scene(Context& context, const Arguments& arguments);
Status delete_scene(Context& context, const Arguments& arguments);
Status record(Context& context, const Arguments& arguments);
Status replay(Context& context, const Arguments& arguments);

// bench.cpp
Status bench(Context& context, const Arguments& arguments);

// testing.cpp
Status hash_view(Context& context, const Arguments& arguments);
Status decode_frames(Context& context, const Arguments& arguments);
Status check_client(Context& context, const Arguments& arguments);

// conform_client.cpp
Status conform_client(Context& context, const Arguments& arguments);

// reading.cpp
Status tree(Context& context, const Arguments& arguments);
Status get(Context& context, const Arguments& arguments);
Status dump(Context& context, const Arguments& arguments);
Status watch(Context& context, const Arguments& arguments);

// writing.cpp
Status apply(Context& context, const Arguments& arguments);
Status create(Context& context, const Arguments& arguments);
Status set(Context& context, const Arguments& arguments);
Status reparent_node(Context& context, const Arguments& arguments);
Status destroy_node(Context& context, const Arguments& arguments);
Status step(Context& context, const Arguments& arguments);
Status scene_clock(Context& context, const Arguments& arguments);
Status play(Context& context, const Arguments& arguments);
Status stop(Context& context, const Arguments& arguments);
Status emit(Context& context, const Arguments& arguments);
Status run_action(Context& context, const Arguments& arguments);
Status stop_action(Context& context, const Arguments& arguments);

// collaboration.cpp
Status undo(Context& context, const Arguments& arguments);
Status redo(Context& context, const Arguments& arguments);
Status lock_node(Context& context, const Arguments& arguments);
Status unlock_node(Context& context, const Arguments& arguments);
Status who(Context& context, const Arguments& arguments);
/// If a refusal came of someone's lock or change, says on stderr what to do, or what the value is now.
void explain_obstacle(const Error& error);

// rendering.cpp
Status render_frames(Context& context, const Arguments& arguments);

// models.cpp
Status import_file(Context& context, const Arguments& arguments);
Status export_file(Context& context, const Arguments& arguments);

// assets.cpp
Status upload_asset(Context& context, const Arguments& arguments);
Status download_asset(Context& context, const Arguments& arguments);
Status pick_nodes(Context& context, const Arguments& arguments);

// cluster.cpp
Status show_cluster(Context& context, const Arguments& arguments);
Status drain_member(Context& context, const Arguments& arguments);

// tokens.cpp
Status create_token(Context& context, const Arguments& arguments);
Status list_tokens(Context& context, const Arguments& arguments);
Status revoke_token(Context& context, const Arguments& arguments);

// history.cpp
Status history(Context& context, const Arguments& arguments);
Status dump_revision(Context& context, const Arguments& arguments);
Status list_versions(Context& context, const Arguments& arguments);
Status create_version(Context& context, const Arguments& arguments);
Status delete_version(Context& context, const Arguments& arguments);
Status diff(Context& context, const Arguments& arguments);
Status restore(Context& context, const Arguments& arguments);
Status fork_scene(Context& context, const Arguments& arguments);

}  // namespace diorama::cli
