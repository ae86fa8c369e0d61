#include <hwy/targets.h>

#include <catch2/catch.hpp>
#include <cstring>
#include <glm/ext/matrix_relational.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <random>
#include <thread>

#include "protocol/model/order.hpp"
#include "protocol/model/rotation.hpp"
#include "protocol/model/scene.hpp"
#include "protocol/model/world_values.hpp"

namespace diorama::protocol {
namespace {

/// A scene that is edited at random, with nodes of a plain pose.
class Garden {
public:
    explicit Garden(unsigned seed) : random_{seed} {}

    void edit() {
        const Slot slot = any_node();
        const auto choice = random_() % 10;
        if (choice < 4 || slot == root_slot) {
            scene.insert(scene.allocate(), NodeId{++last_id_}, slot, scene.next_arrival(), {.pose = any_pose()});
        } else if (choice < 7) {
            scene.edit_pose(slot) = any_pose();
        } else if (const Slot parent = any_node(); choice < 9 && !scene.contains(slot, parent)) {
            scene.move(slot, parent, scene.next_arrival());
        } else if (scene.state().families[slot].first_child == root_slot) {
            scene.remove(slot);
            scene.release(slot);
        }
    }

    Slot any_node() {
        for (;;) {
            const auto slot = static_cast<Slot>(random_() % scene.state().slot_end);
            if (scene.state().alive(slot)) return slot;
        }
    }

    Pose any_pose() {
        const auto unit = [&] { return std::uniform_real_distribution<float>{-1, 1}(random_); };
        const auto factor = [&] { return (1 + unit() / 8) * (random_() % 8 == 0 ? -1.0F : 1.0F); };
        return {{unit(), unit(), unit()},
                glm::normalize(Quat{unit(), unit(), unit(), unit()}),
                {factor(), factor(), factor()}};
    }

    Scene scene;

private:
    std::mt19937 random_;
    std::uint64_t last_id_ = 0;
};

bool equals_naive_model(const SceneState& state, Slot node) {
    glm::dmat4 world{1};
    for (Slot slot = node; slot != root_slot; slot = state.parents[slot]) {
        const Pose& pose = state.poses[slot];
        world = glm::translate(glm::dmat4{1}, glm::dvec3{pose.position}) *
                glm::mat4_cast(glm::dquat{pose.orientation}) * glm::scale(glm::dmat4{1}, glm::dvec3{pose.scale}) *
                world;
    }
    return glm::all(glm::equal(glm::dmat4{world_matrix(state, node)}, world, 1e-4));
}

/// Edits in bursts of every size, so that single reads, walks and sweeps all run. Returns the last matrices.
std::vector<Mat4> check_random_edits(unsigned seed) {
    Garden garden{seed};
    std::vector<Mat4> worlds;
    for (const int edits : {600, 1, 3, 30, 1, 200, 5, 3000, 2, 40}) {
        for (int edit = 0; edit < edits; ++edit) {
            garden.edit();
            const Slot slot = garden.any_node();
            if (edit % 7 == 0) REQUIRE(equals_naive_model(garden.scene.with_world(slot), slot));
        }
        const SceneState state = garden.scene.pin();
        const auto slots = state.subtree(root_slot);
        REQUIRE(slots.size() == state.node_count + 1);
        REQUIRE(std::ranges::all_of(slots, [&](Slot slot) { return equals_naive_model(state, slot); }));
        worlds.clear();
        for (const Slot slot : slots) worlds.push_back(world_matrix(state, slot));
    }
    return worlds;
}

Slot add(Scene& scene, Slot parent, const Pose& pose = {}) {
    const Slot slot = scene.allocate();
    scene.insert(slot, NodeId{scene.next_arrival()}, parent, scene.next_arrival(), {.pose = pose});
    return slot;
}

}  // namespace

TEST_CASE("every instruction set gives the naive model's matrices with the same bits") {
    const auto targets = hwy::SupportedAndGeneratedTargets();
    for (const unsigned seed : {1, 2}) {
        const auto expected = check_random_edits(seed);
        for (const auto target : targets) {
            INFO("seed " << seed << " on " << hwy::TargetName(target));
            hwy::SetSupportedTargetsForTest(target);
            const auto worlds = check_random_edits(seed);
            hwy::SetSupportedTargetsForTest(0);
            REQUIRE(worlds.size() == expected.size());
            CHECK(std::memcmp(worlds.data(), expected.data(), worlds.size() * sizeof(Mat4)) == 0);
        }
    }
}

TEST_CASE("an update that is spread over threads gives the bits of one that is not") {
    constexpr Slot count = 140 * page_slots;
    std::size_t stretches = 0;
    const auto worlds_of = [&](bool spread) {
        Scene scene;
        if (spread) {
            scene.spread_with([&](std::size_t parts, const auto& work) {
                stretches += parts;
                std::vector<std::jthread> threads;
                while (parts-- > 0) threads.emplace_back(work, parts);
            });
        }
        std::mt19937 random{3};
        for (Slot slot = 1; slot <= count; ++slot) {
            const Slot parent = slot % 3 == 0 ? random() % slot : slot - 1;
            add(scene, parent, {.position = {1, slot % 7, 0}, .scale = {slot % 50 == 0 ? -1 : 1, 1, 1}});
            if (slot % 999 == 0) scene.set_attributes(slot, Attributes{.compose = Compose::components});
        }
        for (int move = 0; move < 2000; ++move) {
            const Slot node = 1 + random() % count;
            const Slot parent = 1 + random() % count;
            if (!scene.contains(node, parent)) scene.move(node, parent, scene.next_arrival());
        }
        for (Slot slot = 1; slot <= count; slot += 101) {
            if (scene.state().families[slot].first_child == root_slot) scene.remove(slot);
        }
        // The pin makes the second update replace every page that it writes.
        const SceneState pinned = scene.pin();
        for (const Slot slot : pinned.subtree(root_slot)) {
            if (slot != root_slot) scene.edit_pose(slot).position.z = 2;
        }
        scene.update_worlds();
        std::vector<std::pair<Mat4, WorldFlags>> worlds;
        for (const Slot slot : pinned.subtree(root_slot)) {
            worlds.emplace_back(world_matrix(scene.state(), slot), scene.state().world_flags[slot]);
        }
        return worlds;
    };
    CHECK((worlds_of(true) == worlds_of(false)));
    CHECK(stretches == 18);  // Nine in each of two updates.
}

TEST_CASE("a short column that grows large at once keeps its values and has defaults after them") {
    Column<std::uint32_t> column;
    column.reserve(16);
    for (Slot slot = 0; slot < 16; ++slot) column.edit(slot) = slot + 1;
    column.reserve(100 * page_slots);
    column.edit(50 * page_slots) = 7;
    for (Slot slot = 0; slot < page_slots; ++slot) REQUIRE(column[slot] == (slot < 16 ? slot + 1 : 0));
    CHECK(column[50 * page_slots] == 7);
}

TEST_CASE("an initial state stays as it was when its node moves and costs nothing until then") {
    Scene scene;
    const Pose start{.position = {1, 2, 3}};
    const Slot slot = scene.allocate();
    scene.insert(slot, NodeId{1}, root_slot, 1, {.pose = start, .initial = start});
    CHECK(scene.state().initial(slot) == start);
    CHECK(scene.state().kept_initials[slot] == Pose{});

    scene.set_attributes(slot, Attributes{.paused = true});
    scene.edit_pose(slot).position.x = 9;
    CHECK(scene.state().initial(slot) == start);
    scene.set_initial(slot, scene.state().poses[slot]);
    CHECK(scene.remove(slot).initial.position.x == 9);
    CHECK(scene.state().initial(slot) == Pose{});
}

TEST_CASE("only nodes under a change are recomputed") {
    Scene scene;
    std::vector<Slot> leaves(5 * page_slots);
    for (Slot& leaf : leaves) leaf = add(scene, root_slot);
    const SceneState before = scene.pin();
    scene.edit_pose(leaves.front()).position.x = 1;
    scene.update_worlds();

    // A page that is written stops being shared with the pin.
    CHECK(&scene.state().worlds[leaves.front()] != &before.worlds[leaves.front()]);
    CHECK(&scene.state().worlds[leaves.back()] == &before.worlds[leaves.back()]);
    CHECK(world_position(scene.state(), leaves.front()).x == 1);
    CHECK(world_position(before, leaves.front()).x == 0);
}

TEST_CASE("a chain 100000 deep works with its parents in later slots") {
    constexpr Slot depth = 100'000;
    Scene scene;
    for (Slot count = 0; count < depth; ++count) add(scene, root_slot, {.position = {1, 0, 0}});
    for (Slot slot = 1; slot < depth; ++slot) scene.move(slot, slot + 1, scene.next_arrival());
    CHECK(world_position(scene.pin(), 1).x == depth);
    CHECK(scene.contains(depth, 1));
    CHECK_FALSE(scene.contains(1, depth));
    CHECK(draw_order(scene.state()).back() == 1);
}

TEST_CASE("reading along a deep chain does not climb it each time") {
    constexpr std::size_t depth = 10'000;
    Scene scene;
    Slot tip = root_slot;
    for (std::size_t count = 0; count < depth; ++count) {
        tip = add(scene, tip, {.position = {0, 1, 0}});
        scene.with_world(tip);
    }
    CHECK(world_position(scene.state(), tip).y == depth);
    CHECK(scene.steps() == depth);
}

TEST_CASE("world orientation and scale rebuild a mirrored or flattened matrix") {
    const Vec3 scale =
        GENERATE(Vec3{-2, 1, 1}, Vec3{1, -3, -1}, Vec3{0, 2, 1}, Vec3{0, -2, 0}, Vec3{0}, Vec3{1, 1e-9, 1e-9});
    const Quat turn = glm::angleAxis(1.0F, glm::normalize(Vec3{1, 2, 3}));
    Scene scene;
    const Slot node = add(scene, add(scene, root_slot, {.orientation = turn}), {.orientation = turn, .scale = scale});
    const WorldParts parts = world_parts(scene.pin(), node);
    CHECK(glm::distance(parts.scale, scale) < 1e-5);
    CHECK(std::abs(glm::dot(parts.orientation, turn * turn)) == Approx(1));
}

TEST_CASE("the nearest rotation to a sheared matrix leaves a symmetric remainder") {
    const glm::dmat3 turn = glm::mat3_cast(glm::angleAxis(2.5, glm::normalize(glm::dvec3{3, -1, 2})));
    const glm::dmat3 stretch{40, 1, 0.2, 1, 2, 0.1, 0.2, 0.1, 0.05};
    CHECK(glm::all(glm::equal(glm::mat3_cast(nearest_rotation(turn * stretch).value()), turn, 1e-9)));
}

}  // namespace diorama::protocol
