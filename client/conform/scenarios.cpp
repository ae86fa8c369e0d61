#include "client/conform/scenarios.hpp"

#include <fmt/format.h>

#include <diorama/limits.hpp>

namespace diorama::conform {
namespace {

constexpr auto one_node = R"({"op": "create", "name": "arm", "position": [0, 1, 0]})";

constexpr auto furnished = R"(
    {"op": "set", "node": "/", "metadata": {"title": "lab"}},
    {"op": "create", "name": "room", "position": [1, 2, 3], "orientation": [0, 0.6, 0, 0.8], "metadata": {"floor": 2}},
    {"op": "create", "name": "desk", "parent": "room", "position": [0.1, 0, -4], "scale": [2, 1, 0.5]},
    {"op": "create", "name": "lamp", "parent": "desk", "position": [0, 1, 0], "orientation": [0.6, 0, 0, 0.8],
     "scale": [1, 3, 1], "visible": false, "z_order": 2, "metadata": {"watts": 40.5, "tags": ["a", {"b": true}]}},
    {"op": "create", "name": "bulb", "parent": "lamp", "position": [0, 0.25, 0]},
    {"op": "create", "name": "shelf", "parent": "room", "position": [-2, 0, 0]},
    {"op": "create", "name": "book", "parent": "shelf", "position": [0, 0, 0.5]},
    {"op": "create", "name": "yard", "position": [10, 0, 0]},
    {"op": "create", "name": "tree", "parent": "yard", "position": [0, 0, 7]},
    {"op": "attach", "node": "room", "entity": {"type": "mesh", "shape": "plane"}},
    {"op": "attach", "node": "lamp", "entity": {"type": "light", "name": "glow", "kind": "spot", "intensity": 5}})";

void values(Trial& trial) {
    trial.apply(R"(
        {"op": "create", "name": "é \"界\" \\ 🙂\n", "position": [-0.001, 1e6, 16384.5], "scale": [-1, 0, 1e-3]},
        {"op": "create", "metadata": {"界": "🙂", "10": 1.0, "9": [], "a": {"z": 1, "b": ""}}})");
    trial.check("nodes with odd names, numbers and metadata");
    trial.apply(R"(
        {"op": "create", "name": "card", "parent": "arm", "position": [1, 1, 0], "size": [4, 2], "anchor": [0.5, 0.25],
         "ignore_anchor": true, "rotation_2d": [30, 40], "skew": [5, 0], "z_order": -3, "paused": true},
        {"op": "create", "name": "rig", "parent": "card", "position": [1, 0, 0], "node_camera": {"eye": [0, 1, 5]},
         "pre_matrix": [1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 3, 0, 0, 1]},
        {"op": "create", "name": "bone", "parent": "rig", "position": [0, 0, 1], "compose": "components",
         "inherit_orientation": false, "inherit_scale": false})");
    trial.check("every attribute");
    trial.apply(R"(
        {"op": "attach", "node": "arm", "entity": {"type": "mesh", "name": "skin", "shape": "cone", "size": [1, 2, 3],
         "morph_weights": [0.5, 0], "material": {"color": [1, 0, 0, 0.5], "unlit": true}}},
        {"op": "attach", "node": "arm", "entity": {"type": "mesh"}},
        {"op": "attach", "node": "card", "entity": {"type": "sprite", "region_origin": [0.5, 0], "region_size": [0.5, 1]}},
        {"op": "attach", "node": "rig", "entity": {"type": "camera", "projection": "orthographic", "height": 7}},
        {"op": "attach", "node": "/", "entity": {"type": "light", "kind": "directional"}},
        {"op": "attach", "node": "bone", "entity": {"type": "emitter", "seed": 7, "rate": 20, "speed": 3}})");
    trial.check("every type of entity");
}

void changes(Trial& trial) {
    trial.apply(R"({"op": "translate", "node": "lamp", "by": [0, 1, 0]})");
    trial.check("one column changes, and the others stay");
    trial.apply(R"({"op": "set", "node": "lamp", "name": "light", "metadata": {"watts": null, "on": false}})");
    trial.check("a new name, and a key of metadata is removed");
    trial.apply(
        R"({"op": "set", "node": "light", "visible": true, "z_order": 0, "metadata": {"on": null, "tags": null}},
                   {"op": "detach", "node": "light"})");
    trial.check("attributes, metadata and entities go back to their defaults");
    trial.apply(R"({"op": "set", "node": "desk", "name": "", "position": [0, 0, 0], "scale": [1, 1, 1]},
                   {"op": "set", "node": "room", "orientation": [0, 0, 0, 1]})");
    trial.check("a name and a pose go back to their defaults");
    trial.apply(R"({"op": "reparent", "node": "shelf", "parent": "tree"})");
    trial.check("a subtree moves");
}

void order(Trial& trial) {
    trial.apply(
        R"({"op": "create", "name": "leg"}, {"op": "create", "name": "head"}, {"op": "create", "name": "tail"})");
    trial.check("siblings arrive");
    trial.apply(R"({"op": "reparent", "node": "arm", "parent": "/"})");
    trial.check("the first arrives anew under the same parent");
    trial.apply(R"({"op": "set", "node": "tail", "z_order": -1}, {"op": "set", "node": "leg", "z_order": 1})");
    trial.check("z_order comes before arrival");
    trial.apply(R"({"op": "set", "node": "head", "z_order": 0})");
    trial.check("setting the same z_order is a new arrival");
}

void motion(Trial& trial) {
    trial.apply(R"(
        {"op": "run_action", "node": "desk", "action": {"type": "move_by", "duration": 1, "value": [3, -1, 0.001]}},
        {"op": "run_action", "node": "lamp", "action": {"type": "rotate_by", "duration": 1, "axis": [0, 1, 1], "degrees": 400}},
        {"op": "run_action", "node": "tree", "action": {"type": "scale_to", "duration": 0.5, "value": [2, 3, 0.1]}})");
    for (int tick = 1; tick <= 5; ++tick) {
        trial.step(0.125);
        trial.step(0.125);
        trial.check("two ticks pass");
    }
}

void cycles(Trial& trial) {
    trial.apply(
        R"({"op": "reparent", "node": "desk", "parent": "/"}, {"op": "reparent", "node": "room", "parent": "bulb"})");
    trial.check("one batch puts a node under its former descendant", {.removals = true});
    trial.lag();
    trial.apply(R"({"op": "reparent", "node": "book", "parent": "yard"})");
    trial.apply(R"({"op": "reparent", "node": "shelf", "parent": "book"})");
    trial.apply(R"({"op": "reparent", "node": "room", "parent": "shelf"})");
    trial.apply(R"({"op": "reparent", "node": "desk", "parent": "room"})");
    trial.check("four batches turn a chain around, and come as one delta", {.removals = true});
}

void destroy(Trial& trial) {
    trial.apply(R"({"op": "reparent", "node": "lamp", "parent": "yard"}, {"op": "destroy", "node": "desk"})");
    trial.check("a child moves out of a node that then dies", {.removals = true});
    trial.lag();
    trial.apply(R"({"op": "reparent", "node": "tree", "parent": "shelf"})");
    trial.apply(R"({"op": "create", "name": "mayfly", "parent": "tree"})");
    trial.apply(R"({"op": "destroy", "node": "shelf"})");
    trial.check("a node moves under one that then dies, in one delta", {.removals = true});
    trial.apply(R"({"op": "destroy", "node": "yard"})");
    trial.check("a subtree dies, and only its top is named", {.removals = true});
}

void handles(Trial& trial) {
    trial.apply(R"({"op": "destroy", "node": "lamp"})");
    trial.check("a node with many values dies");
    trial.apply(R"({"op": "create", "name": "new"}, {"op": "create", "name": "newer"})");
    trial.check("plain nodes take the handles that are free");
    trial.apply(
        R"({"op": "translate", "node": "new", "by": [1, 0, 0]}, {"op": "translate", "node": "newer", "by": [0, 1, 0]})");
    trial.check("they move");
    trial.lag();
    trial.apply(R"({"op": "destroy", "node": "room"})");
    trial.apply(R"({"op": "create_many", "names": ["a", "b", "c", "d"]})");
    trial.check("one delta gives a handle away, and destroys the node that had it", {.removals = true});
    trial.apply(R"({"op": "set", "node": "a", "scale": [2, 2, 2]}, {"op": "set", "node": "d", "position": [4, 0, 0]})");
    trial.check("the handles' new nodes change");
}

void resync(Trial& trial) {
    trial.resync();
    trial.check("a snapshot of what the replica holds");
    trial.lag();
    trial.apply(R"({"op": "destroy", "node": "shelf"}, {"op": "detach", "node": "lamp"},
                   {"op": "set", "node": "lamp", "position": [0, 0, 0], "visible": true})");
    trial.resync();
    trial.check("a snapshot without some nodes and values that the replica holds");
    trial.apply(R"({"op": "translate", "node": "lamp", "by": [1, 1, 1]})");
    trial.check("a delta follows it");
}

/// Enough nodes for the server to send their snapshot in several chunks.
std::string crowd() {
    constexpr int count = 2100;
    std::vector<std::string> names;
    std::vector<std::string> positions;
    for (int node = 0; node < count; ++node) {
        names.push_back(fmt::format(R"("{:.<200}")", node));
        positions.push_back(fmt::format("[{}, 0.5, 0]", node));
    }
    return fmt::format(R"({}, {{"op": "create_many", "names": [{}], "positions": [{}]}})", furnished,
                       fmt::join(names, ","), fmt::join(positions, ","));
}

void chunks(Trial& trial) {
    trial.lag();
    trial.apply(R"({"op": "destroy", "node": "yard"})");
    trial.resync();
    trial.check("a replacing snapshot in chunks");
    trial.apply(R"({"op": "translate", "node": "lamp", "by": [1, 0, 0]})");
    trial.check("a delta that waits until the chunked one is acknowledged");
}

void flow_control(Trial& trial) {
    for (int round = 0; round < 2; ++round) {
        for (std::size_t count = 0; count < limits::window_deltas + 8; ++count) {
            trial.apply(R"({"op": "translate", "node": "arm", "by": [0.5, 0, 0]})");
        }
        trial.check("more deltas than the window holds");
    }
}

void split(Trial& trial) {
    trial.set_faults("split=1,delay=0.5", 1);
    trial.apply(R"({"op": "translate", "node": "desk", "by": [1, 0, 0]})");
    trial.check("each frame comes in pieces");
    trial.resync();
    trial.check("so does a snapshot");
    trial.set_faults("none", 0);
    trial.stall();
    for (int count = 0; count < 10; ++count) trial.apply(R"({"op": "create", "parent": "yard"})");
    trial.check("many frames come at once");
}

void events(Trial& trial) {
    using Names = std::vector<std::string>;
    trial.apply(R"({"op": "emit", "name": "ring"}, {"op": "emit", "name": "knock", "node": "arm", "data": [1]})");
    trial.check("a delta with only events", {.events = Names{"ring", "knock"}});
    trial.lag();
    for (const char* name : {"one", "two", "one"}) trial.apply(fmt::format(R"({{"op": "emit", "name": "{}"}})", name));
    trial.check("a merged delta has every event", {.events = Names{"one", "two", "one"}});
    trial.check("nothing happens", {.events = Names{}});
}

void views(Trial& trial) {
    trial.view(trial.named({"lamp"}));
    trial.check("the view narrows, and two nodes become its ancestors", {.removals = true});
    trial.apply(R"({"op": "set", "node": "room", "position": [5, 5, 5], "metadata": {"floor": 3}})");
    trial.check("an ancestor changes");
    trial.apply(R"({"op": "translate", "node": "tree", "by": [1, 0, 0]})");
    trial.check("only what is outside changes");
    trial.apply(R"({"op": "reparent", "node": "lamp", "parent": "tree"})");
    trial.check("the view follows its root to other ancestors", {.removals = true});
    trial.view(trial.named({"yard", "shelf"}));
    trial.check("a view of two subtrees, in which ancestors become members", {.removals = true});
    trial.apply(R"({"op": "destroy", "node": "shelf"})");
    trial.check("one of its roots dies", {.removals = true});
    trial.view({});
    trial.check("the whole scene again", {.removals = true});
}

void leave(Trial& trial) {
    trial.view(trial.named({"room"}));
    trial.check("the view narrows", {.removals = true});
    trial.apply(R"({"op": "reparent", "node": "shelf", "parent": "yard"})");
    trial.check("a subtree moves out", {.removals = true});
    trial.apply(
        R"({"op": "reparent", "node": "shelf", "parent": "room"}, {"op": "reparent", "node": "tree", "parent": "shelf"})");
    trial.check("it comes back whole, with a stranger", {.removals = true});
    trial.apply(R"({"op": "reparent", "node": "desk", "parent": "yard"}, {"op": "destroy", "node": "lamp"})");
    trial.check("a node leaves, and its child dies", {.removals = true});
    trial.apply(R"({"op": "reparent", "node": "book", "parent": "yard"}, {"op": "destroy", "node": "shelf"})");
    trial.check("a node dies, and one of its children leaves", {.removals = true});
}

void resume(Trial& trial) {
    trial.disconnect();
    trial.check("the connection closes, and nothing changes");
    trial.stall();
    trial.apply(R"({"op": "translate", "node": "lamp", "by": [1, 0, 0]})");
    trial.disconnect();
    trial.apply(R"({"op": "destroy", "node": "shelf"}, {"op": "create", "name": "stool", "parent": "room"})");
    trial.check("a delta is lost with the connection, and more changes before the client is back");
    trial.apply(R"({"op": "translate", "node": "lamp", "by": [0, 1, 0]})");
    trial.check("a delta with a handle from the first connection");
    if (!trial.can("view")) return;
    trial.view(trial.named({"desk", "yard"}));
    trial.stall();
    trial.disconnect();
    trial.apply(R"({"op": "destroy", "node": "yard"}, {"op": "create", "name": "pen", "parent": "desk"})");
    trial.check("a root of the view dies while the client is away");
}

void exactly_once(Trial& trial) {
    const std::uint64_t counter = id_of(trial.nodes().front());
    trial.nudge(counter);
    trial.check("the client writes");
    trial.stall(testkit::Stall::from_server);
    trial.nudge(counter);
    trial.await_nudges();
    trial.disconnect();
    trial.check("its batch is applied, and the answer is lost");
    trial.stall();
    trial.nudge(counter);
    trial.nudge(counter);
    trial.disconnect();
    trial.check("two batches are lost on their way");
    trial.set_faults("disconnect=0.05,delay,split", 1);
    for (int count = 0; count < 20; ++count) trial.nudge(counter);
    trial.check("twenty batches meet faults");
}

}  // namespace

std::vector<Scenario> scripted_scenarios() {
    return {
        {"values", "An absent value is its default, and text and numbers come through unchanged", one_node, values},
        {"changes", "A row replaces a value or a whole group, and leaves the rest", furnished, changes},
        {"order", "Siblings are sorted by z_order, and then by arrival", one_node, order},
        {"motion", "Each tick's delta builds on the one before", furnished, motion},
        {"cycles", "Only the end state of a delta is a tree, so make every move before relying on one", furnished,
         cycles},
        {"destroy", "Remove nodes after the moves, each with what is still under it", furnished, destroy},
        {"handles", "A handle means only its last binding, which resets the node's values", furnished, handles},
        {"resync", "A snapshot may come at any time, and removes every node that it does not bind", furnished, resync},
        {"chunks", "Apply a delta's chunks together after the last, and acknowledge it at once", crowd(), chunks},
        {"flow-control", "Send Received before the window is full", one_node, flow_control},
        {"split", "A read may end anywhere in a frame, or hold many", furnished, split},
        {"events", "Deliver each event once, in order", one_node, events, {"events"}},
        {"views", "A view is its subtrees and their bare ancestors, and follows its roots", furnished, views, {"view"}},
        {"leave", "A descendant shares its parent's fate unless it is in the other list", furnished, leave, {"view"}},
        {"resume",
         "Resume from the last whole delta, with the same handles and roots",
         furnished,
         resume,
         {"reconnect"}},
        {"exactly-once",
         "After a reconnect, resend the unsettled batches with their numbers and the same identity",
         R"({"op": "create", "name": "counter"})",
         exactly_once,
         {"write", "reconnect"}},
    };
}

}  // namespace diorama::conform
