// The words and options of each command.
#include "client/cli/command_line.hpp"
#include "protocol/model/shot_settings.hpp"

namespace diorama::cli {
namespace {

constexpr const char* pairs_help =
    "KEY=VALUE, such as position=0,-1,0 visible=false metadata.owner=ada. A value is JSON, numbers between commas, or "
    "text";

}  // namespace

void CommandLine::add_scene_commands() {
    group_ = "Scenes";
    auto* const scenes = command(app_, "scenes", "List, create or delete scenes", list_scenes)->alias("scene");
    command(*scenes, "list", "List the scenes", list_scenes);
    auto* const create = on_scene(*scenes, "create", "Create a scene, or keep it if it exists", create_scene);
    const auto set_clock = [this](const std::string& kind) {
        arguments_.settings.clock = kind == "manual" ? ClockKind::manual : ClockKind::realtime;
    };
    create->add_option_function<std::string>("--clock", set_clock, "A manual clock ticks only on `diorama step`")
        ->check(CLI::IsMember({"realtime", "manual"}));
    create->add_option("--tick-rate", arguments_.settings.tick_rate, "Ticks a second. By default, the daemon's");
    create->add_flag("--in-memory", arguments_.settings.in_memory, "Never store the scene");
    on_scene(*scenes, "delete", "Delete a scene and its history", delete_scene);
}

void CommandLine::add_reading_commands() {
    group_ = "Reading";
    auto* sub = on_scene(app_, "tree", "Show the nodes as an outline", tree);
    word(sub, "NODE", arguments_.node, "Where to start. By default, the root");
    count(sub, "--depth", arguments_.depth, "How many levels to show");

    on_node(app_, "get", "Show one node's properties and world values", get);

    sub = on_scene(app_, "dump", "Print every node as one line of JSON", dump);
    auto* const follow = sub->add_flag("--follow", arguments_.follow, "Print again for each line on stdin");
    auto* const only = view(sub);
    word(sub, "--at", arguments_.revision, "As the scene was then")->type_name("REV")->excludes(follow, only);
    add_stream_options(sub);

    sub = on_scene(app_, "watch", "Print changes and events as they happen", watch);
    view(sub);
    add_stream_options(sub);
    seconds(sub, "--seconds", arguments_.seconds, "Stop after this long");
}

void CommandLine::add_writing_commands() {
    group_ = "Writing";
    auto* sub = on_scene(app_, "create", "Create a node, and its scene if that is missing", create);
    sub->add_option("NAME", arguments_.name, "A name, or a path such as /arm/hand")->required();
    pairs(sub, "PROPERTY", pairs_help);
    auto* const parent = word(sub, "--parent", arguments_.parent, "By default, the root")->type_name("NODE");
    sub->add_flag("--ensure", arguments_.ensure, "Create what is missing of the path, and update a node that exists")
        ->excludes(parent);

    pairs(on_node(app_, "set", "Set a node's properties", set), "PROPERTY", pairs_help)->required();

    sub = on_node(app_, "move", "Give a node another parent", reparent_node)->alias("reparent");
    word(sub, "PARENT", arguments_.parent, "The new parent. The root is /")->required();
    sub->add_flag("--keep-world", arguments_.keep_world, "Keep the world transform, and change the local one");

    on_node(app_, "remove", "Destroy a node and all under it", destroy_node)->alias("destroy");

    sub = on_scene(app_, "apply", "Apply a file of commands as one atomic batch", apply);
    word(sub, "FILE", arguments_.file, "A JSON array or JSON Lines. - is stdin")->required();
}

void CommandLine::add_stream_options(CLI::App* to) {
    to->add_option("--rate", options_.rate, "At most this many deltas a second. By default, one each tick")
        ->type_name("HZ")
        ->check(rule("is not a number above 0", [](auto& text) { return number_in(text) > 0; }));
    to->add_flag("--compress,!--no-compress", options_.compress,
                 "Compress snapshots. By default, unless the server is on this machine");
}

void CommandLine::add_collaboration_commands() {
    group_ = "Working together";
    on_scene(app_, "undo", "Take back your last change, except what others have changed since", undo);
    on_scene(app_, "redo", "Make again what you last took back", redo);

    auto* sub = on_node(app_, "lock", "Keep others from changing a subtree, until Ctrl-C", lock_node);
    seconds(sub, "--seconds", arguments_.seconds, "Let go after this long");
    seconds(sub, "--lease", arguments_.lease_s, "How long the lock outlasts this program if it hangs")
        ->capture_default_str();
    on_node(app_, "unlock", "Break someone's lock. It needs the admin role", unlock_node)
        ->add_flag("--force", arguments_.force, "The lock is another program's, which may still be at work")
        ->required();

    on_scene(app_, "who", "List who is in a scene, and the locks that they hold", who);
}

void CommandLine::add_clock_commands() {
    group_ = "Time and motion";
    auto* sub = on_scene(app_, "step", "Run ticks on a manual or paused scene", step);
    sub->add_option("--dt", arguments_.dt, "Seconds in each tick. By default, one tick's period");
    count(sub, "--ticks", arguments_.ticks, "How many")->capture_default_str();

    sub = on_scene(app_, "clock", "Show the scene's clock, or change it", scene_clock);
    sub->add_option("--time-scale", arguments_.time_scale, "Multiplies each tick's dt");
    auto* const pause = sub->add_flag("--pause", arguments_.pause, "Stop ticking");
    sub->add_flag("--resume", arguments_.resume, "Tick again")->excludes(pause);
}

void CommandLine::add_motion_commands() {
    auto* const playing = on_scene(app_, "play", "Play a clip from its start", play);
    for (auto* const sub : {playing, on_scene(app_, "stop", "Stop a clip", stop)}) {
        word(sub, "CLIP", arguments_.name, "Its name or id")->required();
        word(sub, "--node", arguments_.node, "Its owner, if several clips have that name")->type_name("NODE");
    }
    playing->add_option("--speed", arguments_.speed, "Below 0 plays backwards")->capture_default_str();
    playing->add_option("--weight", arguments_.weight, "Its share in a blend")->capture_default_str();
    playing->add_flag("--once", arguments_.once, "Do not loop");

    auto* const action = family("action", "Run or stop an action on a node");
    auto* sub = on_node(*action, "run", "Run an action", run_action);
    word(sub, "ACTION", arguments_.action, "A type such as move_by, or a whole action in JSON")->required();
    pairs(sub, "FIELD", "KEY=VALUE, such as duration=2 value=0,-1,0");
    sub->add_option("--tag", arguments_.tag, "Names the action, and replaces a running one of that name");
    sub = on_node(*action, "stop", "Stop one action, or all of a node's", stop_action);
    sub->add_option("--tag", arguments_.tag, "Only the action with this tag");

    sub = on_scene(app_, "emit", "Send a named event to the scene's subscribers", emit);
    word(sub, "NAME", arguments_.name, "The event's name")->required();
    sub->add_option("DATA", arguments_.data, "JSON, or text");
    word(sub, "--node", arguments_.node, "Only to those who see this node")->type_name("NODE");
}

void CommandLine::add_model_commands() {
    group_ = "Models";
    auto* sub = on_scene(app_, "import", "Add a glTF model to a scene, which is created if missing", import_file);
    word(sub, "FILE", arguments_.file, "A .gltf or .glb. Side files must be in its folder")->required();
    word(sub, "--parent", arguments_.parent, "For the new group node. By default, the root")->type_name("NODE");
    word(sub, "--name", arguments_.name, "For the new group node. By default, the file's name");

    sub = on_scene(app_, "export", "Write a scene, or a subtree, as a .glb", export_file);
    word(sub, "FILE", arguments_.file, "The file to create or replace. - is stdout")->required();
    word(sub, "--node", arguments_.node, "Only this node's subtree")->type_name("NODE");
}

void CommandLine::add_render_command() {
    group_ = "Frames";
    auto* const sub = on_scene(app_, "render", "Draw a still, or a sequence", render_frames);
    word(sub, "FILE", arguments_.file, "A .png, .jpg, .npy or .raw, or - for stdout. A sequence has %04d in it")
        ->required();
    sub->add_option("--output", arguments_.output, "By default, color")
        ->check(CLI::IsMember({"color", "depth", "ids", "normals"}));
    sub->add_option("--format", arguments_.format, "By default, as the file's name ends")
        ->check(CLI::IsMember({"png", "jpeg", "npy", "raw"}));
    auto* const frames = count(sub, "--frames", arguments_.frames, "Draw a sequence of this many")
                             ->check(rule("is not above 0", [](auto& text) { return number_in(text) > 0; }));
    sub->add_option("--fps", arguments_.fps, "Frames a second. A manual or paused scene is stepped between them")
        ->check(rule("is not from 0.001 to 1000",
                     [](auto& text) { return number_in(text) >= 0.001 && number_in(text) <= 1000; }))
        ->capture_default_str()
        ->needs(frames);
    count(sub, "--at-least", arguments_.at_least, "Any revision from this one on will do")->excludes(frames);
    add_shot_options(sub);
}

void CommandLine::add_shot_options(CLI::App* to) {
    const auto set_size = [this](const std::string& size) {
        arguments_.shot["width"] = size.substr(0, size.find('x'));
        arguments_.shot["height"] = size.substr(size.find('x') + 1);
    };
    auto* const size =
        to->add_option_function<std::string>("--size", set_size, "Such as 640x480")
            ->type_name("WxH")
            ->check(rule("is not WIDTHxHEIGHT", [](auto& text) { return text.find('x') != std::string::npos; }));
    for (const auto& setting : protocol::shot_settings()) {
        auto flag = fmt::format("--{}", setting.name);
        std::ranges::replace(flag, '_', '-');
        const auto set = [this, name = setting.name](const std::string& text) { arguments_.shot.emplace(name, text); };
        to->add_option_function<std::string>(flag, set, std::string{setting.help})
            ->type_name(std::string{setting.form});
    }
    size->excludes("--width", "--height");
}

void CommandLine::add_asset_commands() {
    group_ = "Assets and queries";
    auto* const asset = family("asset", "Upload or download an asset")->alias("assets");
    auto* sub = command(*asset, "upload", "Upload a file, and print its id", upload_asset);
    word(sub, "FILE", arguments_.file, "Such as a PNG or a JPEG. - is stdin")->required();
    sub = command(*asset, "download", "Download an asset", download_asset);
    word(sub, "ID", arguments_.name, "Its SHA-256")->required();
    word(sub, "FILE", arguments_.file, "The file to write. - is stdout")->required();

    sub = on_scene(app_, "pick", "Find what a ray meets first, or what touches a box", pick_nodes);
    const auto numbers = [](CLI::App* to, const char* name, std::vector<float>& values, int length, auto* help) {
        return to->add_option(name, values, help)->delimiter(',')->expected(length)->allow_extra_args(false);
    };
    auto* const where = sub->add_option_group("Where")->require_option(1);
    auto* const from = numbers(where, "--from", arguments_.ray_origin, 3, "Where the ray starts: X,Y,Z");
    numbers(where, "--box", arguments_.box, 6, "Its lowest corner, then its highest: X,Y,Z,X,Y,Z");
    numbers(sub, "--direction", arguments_.ray_direction, 3, "The ray's. By default, 0,0,-1")->needs(from);
}

void CommandLine::add_history_commands() {
    group_ = "History";
    auto* sub = on_scene(app_, "history", "List who changed what, newest first", history);
    count(sub, "--before", arguments_.revision, "Only earlier revisions")->type_name("NUMBER");
    count(sub, "--limit", arguments_.limit, "How many to list")->capture_default_str();

    auto* const versions = family("versions", "List, create or delete named versions")->alias("version");
    on_scene(*versions, "list", "List a scene's versions", list_versions);
    sub = on_scene(*versions, "create", "Name a revision, which keeps it", create_version);
    word(sub, "NAME", arguments_.name, "The version's name")->required();
    word(sub, "--at", arguments_.revision, "By default, the present")->type_name("REV");
    sub = on_scene(*versions, "delete", "Delete a version's name", delete_version);
    word(sub, "NAME", arguments_.name, "The version's name")->required();

    sub = on_scene(app_, "diff", "Compare two revisions", diff);
    word(sub, "FROM", arguments_.revision, "A revision number, or a version's name")->required();
    word(sub, "TO", arguments_.to_revision, "The same. By default, the present");

    sub = on_scene(app_, "restore", "Bring back a revision, as a new one", restore);
    word(sub, "REV", arguments_.revision, "A revision number, or a version's name")->required();

    sub = on_scene(app_, "fork", "Copy a scene into a new one", fork_scene);
    word(sub, "NAME", arguments_.name, "The new scene's name")->required();
    word(sub, "--at", arguments_.revision, "By default, the present")->type_name("REV");
}

void CommandLine::add_recording_commands() {
    group_ = "Recording";
    auto* sub = on_scene(app_, "record", "Record a scene to a file, until Ctrl-C", record);
    word(sub, "FILE", arguments_.file, "The file to create")->required();
    seconds(sub, "--seconds", arguments_.seconds, "Stop after this long");
    sub->add_flag("--force", arguments_.force, "Overwrite the file if it exists");
    view(sub);
    add_stream_options(sub);

    sub = command(app_, "replay", "Play a recording into a scene, which is created if missing", replay);
    word(sub, "FILE", arguments_.file, "From `diorama record`")->required();
    word(sub, "SCENE", arguments_.scene, "The scene's name")->required();
    const auto set_speed = [this](const std::string& speed) {
        arguments_.speed = speed == "max" ? Recording::as_fast_as_possible : number_in(speed);
    };
    sub->add_option_function<std::string>("--speed", set_speed, "Times the recorded pace, or max. By default, 1")
        ->check(
            rule("is not max, or a number above 0", [](auto& text) { return text == "max" || number_in(text) > 0; }));
}

void CommandLine::add_token_commands() {
    group_ = "Access";
    auto* const tokens = family("token", "Make, list or revoke tokens")->alias("tokens");
    auto* sub = command(*tokens, "create", "Make a token, and print it this once", create_token);
    word(sub, "USER", arguments_.name, "The author of all that it writes")->required();
    sub->add_option("--role", arguments_.role, "What it may do")
        ->check(CLI::IsMember({"viewer", "editor", "admin"}))
        ->capture_default_str();
    auto* const scene = word(sub, "--scene", arguments_.scene, "By default, all scenes")->type_name("NAME");
    word(sub, "--subtree", arguments_.node, "Confine it to this node's subtree")->type_name("NODE")->needs(scene);

    sub = command(*tokens, "list", "List the tokens that yours may manage", list_tokens);
    word(sub, "--scene", arguments_.scene, "Only that scene's")->type_name("NAME");
    sub = command(*tokens, "revoke", "End a token, with its connections and timers", revoke_token);
    word(sub, "ID", arguments_.name, "From `diorama token list`, or the token itself")->required();
}

void CommandLine::add_cluster_commands() {
    group_ = "Cluster";
    auto* const cluster = family("cluster", "Show a cluster, or drain one of its daemons");
    command(*cluster, "status", "List the members, with their roles and loads", show_cluster);
    command(*cluster, "drain", "Hand the scenes of the daemon at --server to the others", drain_member);
}

void CommandLine::add_testing_commands() {
    group_ = "Testing a client";
    auto& run = arguments_.conform;
    auto* sub = command(app_, "conform", "Check a client program against the protocol's rules", check_client);
    sub->add_option("COMMAND", run.command, "After --, the program and its arguments")->required();
    word(sub, "--only", run.only, "Just this scenario. May be repeated")->allow_extra_args(false)->type_name("NAME");
    count(sub, "--random", run.random, "How many random scenarios to run")->capture_default_str();
    count(sub, "--seed", run.seed, "That of the first random scenario")->capture_default_str();
    seconds(sub, "--timeout", run.timeout_s, "Seconds to wait for each of the program's lines")->capture_default_str();
    word(sub, "--junit", arguments_.file, "Also write the results as JUnit XML")->type_name("FILE");
    word(sub, "--trace", run.trace, "Append every frame to this file, as JSON")->type_name("FILE");
    word(sub, "--daemon", run.daemon, "By default $DIORAMA_DAEMON, or the dioramad beside this program")
        ->type_name("PATH");

    sub = command(app_, "conform-client", "Be the C++ client that `diorama conform` checks", conform_client);
    word(sub, "SCENE", arguments_.scene, "The scene's name")->envname("DIORAMA_SCENE")->required();
    add_stream_options(sub);

    view(on_scene(app_, "hash", "Print the canonical hash of a replica", hash_view));

    sub = command(app_, "decode", "Print saved frames as JSON", decode_frames);
    word(sub, "FILE", arguments_.file, "Frames back to back, each with its size prefix. - is stdin")->required();
}

void CommandLine::add_bench_command() {
    group_ = "Measuring";
    auto& load = arguments_.load;
    auto* sub = command(app_, "bench", "Put the server under load, in a scene of its own, and time it", bench);
    count(sub, "--nodes", load.nodes, "In the scene")->capture_default_str();
    count(sub, "--writers", load.writers, "Clients that move nodes")->capture_default_str();
    count(sub, "--subscribers", load.subscribers, "Clients that keep a replica")->capture_default_str();
    sub->add_option("--rate", load.batches_per_s, "Batches a second from each writer")
        ->capture_default_str()
        ->check(rule("is not a number from 0.01 to 100000",
                     [](auto& text) { return number_in(text) >= 0.01 && number_in(text) <= 1e5; }));
    count(sub, "--batch", load.nodes_per_batch, "Nodes that a batch moves")->capture_default_str();
    seconds(sub, "--seconds", arguments_.seconds, "How long to write. By default, 10");
    word(sub, "--scene", arguments_.scene, "A name that no scene has. By default, a random one");
    sub->add_option("--tick-rate", arguments_.settings.tick_rate, "The scene's ticks a second")->capture_default_str();
    sub->add_flag("--in-memory", arguments_.settings.in_memory, "Never store the scene");
}

}  // namespace diorama::cli
