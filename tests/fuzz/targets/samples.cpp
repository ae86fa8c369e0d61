#include "tests/fuzz/targets/samples.hpp"

#include <diorama/json.hpp>
#include <fstream>
#include <iterator>

namespace diorama::fuzz {
namespace {

using Episode = std::vector<Batch>;

Batch parsed(std::string_view json) { return parse_batch(json).value(); }

Episode tree_episode() {
    return {parsed(R"({"op": "create", "parent": "arm", "name": "a", "z_order": -1, "metadata": {"k": [1, {"é": 2}]}}
                      {"op": "ensure", "path": "/box/b/c", "compose": "components", "inherit_scale": false}
                      {"op": "clone", "node": "hand", "parent": "box", "name": "copy"})"),
            parsed(R"({"op": "reparent", "node": "a", "parent": "c", "keep_world": true}
                      {"op": "set", "node": "box", "size": [2, 1], "anchor": [0.5, 0.5], "skew": [5, 0],
                       "rotation_2d": [9, 9], "node_camera": {"eye": [0, 1, 2]}, "metadata": {"kind": null}}
                      {"op": "destroy", "node": "hand"})")};
}

Episode transform_episode() {
    return {parsed(R"({"op": "translate", "node": "hand", "by": [1, 2, 3], "space": "world"}
                      {"op": "rotate", "node": "arm", "axis": [0, 0, 1], "degrees": 90}
                      {"op": "save_initial", "node": "hand"}
                      {"op": "scale", "node": "hand", "by": [2, -1, 0.5]})"),
            parsed(R"({"op": "set_world", "node": "tip", "position": [0, 1, 0], "orientation": [0, 1, 0, 0]}
                      {"op": "look_at", "node": "lamp", "target": [3, 0, 3]}
                      {"op": "set", "node": "box", "pre_matrix": [1,0,0,0, 1,1,0,0, 0,0,1,0, 4,5,6,1]}
                      {"op": "reset_to_initial", "node": "hand"})")};
}

Episode bulk_episode() {
    return {parsed(R"({"op": "create_many", "parents": [1, 1, 0], "names": ["a", "a", "b"],
                       "positions": [[1, 0, 0], [2, 0, 0], [3, 0, 0]]}
                      {"op": "set_many", "nodes": [1, 2], "scales": [[1, 2, 3], [2, 2, 2]],
                       "orientations": [[0, 0, 1, 0], [0.6, 0, 0, 0.8]]})"),
            parsed(R"({"op": "destroy_many", "nodes": [2, 3]})")};
}

Episode entity_episode() {
    return {parsed(R"({"op": "attach", "node": "box", "entity": {"name": "a", "type": "sprite"}}
                      {"op": "attach", "node": "arm", "entity": {"type": "camera", "projection": "orthographic"}}
                      {"op": "attach", "node": "tip", "entity": {"type": "emitter", "max_particles": 5}})"),
            parsed(R"({"op": "set_entity", "node": "hand", "value": {"type": "mesh", "material": {"color": [1, 0, 0]}}}
                      {"op": "move_entity", "node": "box", "entity": "a", "to": "hand"}
                      {"op": "detach", "node": "lamp"})")};
}

Episode motion_episode() {
    using namespace action;
    const Vec3 way{1, 2, 3};
    const Action moves = sequence({move_by(0.1, way), jump_by(0.1, way, 1, 2), bezier_by(0.1, way, way, way),
                                   ease(Curve::elastic_out, move_to(0.1, way))});
    const Action turns = spawn({rotate_by(1, way, 400), scale_by(1, way), skew_by(1, {5, 5}), rotate_2d_by(1, {9, 9})});
    const Action poses = spawn(
        {rotate_to(0.5, Quat{0, 1, 0, 0}), scale_to(0.5, way), skew_to(0.5, {5, 5}), rotate_2d_to(0.5, {200, 200})});
    return {{op::RunAction{"arm", repeat_forever(moves), "a"}, op::RunAction{"box", speed(2, turns)},
             op::RunAction{"tip", poses}},
            {op::Pause{"box"}, op::StopAction{"arm", "a"}, op::Resume{"box"}, op::StopAllActions{"tip"}}};
}

Episode colour_episode() {
    using namespace action;
    const Action fades = sequence({fade_to(0.2, 0), hide(), tint_by(0.2, Vec3{-0.5F}), show(), fade_by(0.2, 1)});
    return {{op::RunAction{"hand", repeat(2, fades)},
             op::RunAction{"lamp", sequence({tint_to(0.2, Vec3{0}), emit("a"), delay(0.1), remove_self()})}},
            parsed(R"({"op": "add_timer", "name": "a", "node": "box", "interval": 0.2, "count": 3, "data": {"k": 1},
                       "commands": [{"op": "create", "parent": "box"}, {"op": "emit", "name": "b", "node": "arm"}]}
                      {"op": "add_timer", "name": "b", "delay": 9} {"op": "remove_timer", "timer": "b"}
                      {"op": "set_clock", "time_scale": 2})")};
}

Episode clip_episode() {
    return {parsed(R"({"op": "add_clip", "name": "a", "mode": "absolute", "tracks": [
                        {"node": "hand", "interpolation": "cubic_spline", "keys": [
                          {"time": 0, "position": [0, 0, 0], "morph_weights": [0],
                           "out_tangent": {"position": [1, 0, 0], "morph_weights": [1]}},
                          {"time": 1, "position": [1, 1, 1], "morph_weights": [1]}]}]}
                      {"op": "play", "clip": "a", "loop": false} {"op": "play", "clip": "wave", "weight": 0.5})"),
            parsed(R"({"op": "seek", "clip": "a", "time": 0.9, "speed": 2} {"op": "clone", "node": "arm"}
                      {"op": "stop", "clip": "wave", "node": 1} {"op": "remove_clip", "clip": "wave", "node": 1})")};
}

Episode undo_episode() {
    return {parsed(R"({"op": "expect", "node": "box", "unchanged_since": 1, "properties": ["metadata.kind"]}
                      {"op": "reparent", "node": "tip", "parent": "box"} {"op": "destroy", "node": "arm"}
                      {"op": "set", "node": "box", "position": [1, 1, 1], "metadata": {"k": 1}})"),
            {op::Undo{}},
            {op::Redo{}}};
}

}  // namespace

const Batch& furniture() {
    static const Batch commands = parsed(R"(
        {"op": "ensure", "path": "/arm/hand/tip", "position": [0, 1, 0]}
        {"op": "create", "name": "lamp", "position": [0, 4, 0]}
        {"op": "create", "name": "box", "metadata": {"kind": "crate"}}
        {"op": "attach", "node": "hand", "entity": {"type": "mesh"}}
        {"op": "attach", "node": "lamp", "entity": {"type": "light", "name": "bulb"}}
        {"op": "add_clip", "name": "wave", "node": "arm", "tracks": [{"node": "tip", "keys": [
            {"time": 0, "scale": [1, 1, 1]}, {"time": 1, "orientation": [0, 0, 1, 0], "scale": [2, 2, 2]}]}]})");
    return commands;
}

const std::vector<std::vector<Batch>>& episodes() {
    static const std::vector all{tree_episode(),   transform_episode(), bulk_episode(), entity_episode(),
                                 motion_episode(), colour_episode(),    clip_episode(), undo_episode()};
    return all;
}

std::string demo_text() {
    std::ifstream file{DIORAMA_SOURCE_DIR "/scripts/demo.json"};
    return {std::istreambuf_iterator<char>{file}, {}};
}

std::string to_json_lines(const Batch& commands) {
    std::string text;
    for (const Command& command : commands) text += to_json(command) + '\n';
    return text;
}

}  // namespace diorama::fuzz
