#include <catch2/catch.hpp>
#include <random>

#include "protocol/delta/applier.hpp"
#include "protocol/model/path.hpp"

namespace diorama::protocol {
namespace {

using Kind = NodeChange::Kind;

Slot add_named(Scene& scene, Slot parent, std::string name) {
    const Slot slot = scene.allocate();
    scene.insert(slot, NodeId{scene.next_arrival()}, parent, scene.next_arrival(), {.name = std::move(name)});
    return slot;
}

/// Handles equal ids. Each pair is a node and its parent.
Changes placing(std::initializer_list<std::pair<Handle, std::uint64_t>> places, bool bind = true) {
    Changes changes;
    for (const auto& [node, parent] : places) {
        if (bind) changes.bound.add(node, NodeId{node});
        changes.places.add(node, {NodeId{parent}, node});
    }
    return changes;
}

std::vector<std::pair<Kind, std::uint64_t>> told(Applier& applier, const Changes& changes, bool replace = false) {
    std::vector<NodeChange> report;
    applier.apply(changes, replace, &report).value();
    std::vector<std::pair<Kind, std::uint64_t>> kinds;
    kinds.reserve(report.size());
    for (const auto& change : report) kinds.emplace_back(change.kind, raw(change.node));
    return kinds;
}

}  // namespace

TEST_CASE("a copy of a column keeps its values while the original changes and grows") {
    Column<std::string> column;
    column.reserve(3);
    column.edit(2) = "old";
    const Column<std::string> copy{column};
    column.edit(2) = "new";
    column.reserve(3 * page_slots);
    column.edit(2 * page_slots) = "far";
    CHECK(copy[2] == "old");
    CHECK(column[2] == "new");
    CHECK(column[page_slots].empty());
    CHECK(column.take(2 * page_slots) == "far");
}

TEST_CASE("paths escape slashes and must fit one node") {
    Scene scene;
    const Slot twin = add_named(scene, root_slot, "twin");
    const Slot odd = add_named(scene, add_named(scene, root_slot, "twin"), R"(a/b\c)");
    CHECK(path_of(scene.state(), odd) == R"(/twin/a\/b\\c)");
    CHECK(scene.resolve(path_of(scene.state(), odd)).value() == odd);
    CHECK(scene.resolve("/").value() == root_slot);
    CHECK(scene.resolve("/twin").error().code == Errc::ambiguous_name);
    CHECK(scene.resolve("twin").error().code == Errc::ambiguous_name);
    CHECK(scene.resolve("/twin/a").error().code == Errc::not_found);
    CHECK(scene.resolve("/twin//a").error().code == Errc::invalid_argument);
    scene.set_name(twin, "other");
    CHECK(scene.resolve("/other/").value() == twin);
    CHECK(scene.resolve("twin").value() == scene.state().parents[odd]);
}

TEST_CASE("the name index agrees with a scan through renames and moves and removals") {
    std::mt19937 random{3};
    Scene scene;
    const SceneState& state = scene.state();
    const auto any_name = [&] { return std::string(1, static_cast<char>('a' + random() % 12)); };
    for (int round = 0; round < 3000; ++round) {
        const auto slots = state.subtree(root_slot);
        const Slot slot = slots[random() % slots.size()];
        const Slot other = slots[random() % slots.size()];
        if (slot == root_slot || (slots.size() < 20 && round % 2 == 0)) {
            add_named(scene, slot, any_name());
        } else if (round % 3 == 0) {
            scene.set_name(slot, any_name());
        } else if (round % 3 == 1 && !scene.contains(slot, other)) {
            scene.move(slot, other, scene.next_arrival());
        } else if (state.families[slot].first_child == root_slot) {
            scene.remove(slot);
            scene.release(slot);
        }
        const std::string name = any_name();
        std::size_t named = 0;
        std::size_t children = 0;
        for (const Slot node : state.subtree(root_slot)) {
            named += state.names[node] == name ? 1 : 0;
            children += state.names[node] == name && state.parents[node] == other ? 1 : 0;
        }
        REQUIRE(static_cast<bool>(scene.resolve(name)) == (named == 1));
        REQUIRE(scene.children_named(other, name, SIZE_MAX).size() == children);
    }
}

TEST_CASE("a merged delta may swap a parent with its child and rescue a node from one that died") {
    Scene scene;
    Applier applier{scene};
    applier.apply(placing({{3, 2}, {2, 1}, {1, 0}, {4, 0}, {5, 4}, {6, 4}, {7, 6}})).value();
    Changes changes = placing({{1, 2}, {2, 0}, {5, 1}}, false);
    changes.destroyed = {NodeId{4}};
    changes.left = {NodeId{6}};
    CHECK(told(applier, changes) == decltype(told(applier, changes)){{Kind::changed, 1},
                                                                     {Kind::changed, 2},
                                                                     {Kind::changed, 5},
                                                                     {Kind::left, 7},
                                                                     {Kind::left, 6},
                                                                     {Kind::destroyed, 4}});
    CHECK(scene.state().node_count == 4);
}

TEST_CASE("a replacing snapshot reports only what differs") {
    Scene scene;
    Applier applier{scene};
    applier.apply(placing({{1, 0}, {2, 1}})).value();
    Changes snapshot = placing({{1, 0}, {3, 1}});
    snapshot.entities.add(3, Entities{{Entity{.id = EntityId{9}, .data = Light{}}}});
    CHECK(told(applier, snapshot, true) ==
          decltype(told(applier, snapshot)){{Kind::created, 3}, {Kind::attached, 3}, {Kind::destroyed, 2}});
}

TEST_CASE("changes that do not fit the scene are refused") {
    Changes uneven;
    uneven.names.nodes = {1};
    Changes unbound;
    unbound.positions.add(77, {});
    Changes rootless;
    rootless.left = {root_id};
    for (const Changes& changes : {placing({{1, 2}}, false), placing({{1, 1}}, false), placing({{3, 99}}),
                                   placing({{0, 1}}), placing({{0xFFFFFFF0, 0}}), uneven, unbound, rootless}) {
        Scene scene;
        Applier applier{scene};
        applier.apply(placing({{1, 0}, {2, 1}})).value();
        const Status applied = applier.apply(changes);
        REQUIRE_FALSE(applied);
        CHECK(applied.error().code == Errc::malformed);
    }
}

TEST_CASE("changes that name the root are refused and leave the index of names sound") {
    Scene scene;
    scene.index_names();
    Changes changes = placing({{1, 0}});
    changes.known.add(2, root_id);
    changes.names.add(2, "twin");
    changes.names.add(1, "twin");
    const Status applied = Applier{scene}.apply(changes);
    REQUIRE_FALSE(applied);
    CHECK(applied.error().message == "the changes give the root a name");
    CHECK(scene.resolve("twin").error().code == Errc::not_found);
}

}  // namespace diorama::protocol
