// Devices, and what frames cost: draw calls, culling, uploads and memory.
#include <malloc.h>
#include <sched.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <set>

#include "server/render/bounds_tree.hpp"
#include "server/render/viewpoint.hpp"
#include "tests/unit/render/studio.hpp"

namespace diorama::test {
namespace {

Shot color_view() {
    Shot shot = front_view();
    shot.images.resize(1);
    shot.shadows = false;
    return shot;
}

/// A square of cubes in the view, each of its own colour.
std::vector<NodeId> add_cubes(Studio& studio, int side) {
    std::vector<NodeId> cubes;
    for (int row = 0; row < side; ++row) {
        for (int column = 0; column < side; ++column) {
            const Vec2 at = Vec2{column, row} / static_cast<float>(side);
            const Material material{.color = {at, 1, 1}, .metallic = at.x, .roughness = at.y};
            cubes.push_back(studio.add(Mesh{.size = Vec3{0.05F}, .material = material}, {{at * 7.F - 3.5F, 0}}));
        }
    }
    return cubes;
}

/// What a frame adds to a counter.
std::uint64_t cost(Studio& studio, std::uint64_t server::RenderCounters::* counter, const Shot& shot = color_view()) {
    const std::uint64_t before = studio.renderer->counters().*counter;
    studio.shoot(shot);
    return studio.renderer->counters().*counter - before;
}

/// With the driver's own. Under a sanitizer this stays level whatever happens, and its leak check takes over.
double heap_mebibytes() {
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / (1024 * 1024);
}

}  // namespace

TEST_CASE("a device is chosen by index or name and software can be forbidden") {
    server::AssetLibrary assets;
    const auto open = [&](const server::RendererOptions& options) { return server::Renderer::open(options, assets); };
    const auto devices = server::list_render_devices().value();
    for (const auto& device : devices) {
        const std::string index = std::to_string(device.index);
        CHECK(open({.device = index}).value()->device().name == device.name);
        CHECK(open({.device = device.name.substr(1)}).value()->device().name == device.name);
        CHECK(static_cast<bool>(open({.device = index, .allow_software = false})) == !device.software);
    }
    CHECK(open({}).value()->device().software == std::ranges::all_of(devices, &server::RenderDevice::software));
    const Error error = open({.device = "abacus"}).error();
    CHECK(error.code == Errc::unavailable);
    CHECK_THAT(error.message, Catch::Contains("abacus") && Catch::Contains(devices.front().name));
}

TEST_CASE("a driver's threads yield on waking and the caller's policy is as it was") {
    const int policy = sched_getscheduler(0);
    Studio studio;
    studio.add(unlit_box(red));
    CHECK(studio.shoot().color(40, 40) == red_pixel);
    CHECK(sched_getscheduler(0) == policy);
    for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
        std::string name;
        std::ifstream{task.path() / "comm"} >> name;
        if (!name.starts_with("llvmpipe")) continue;
        CHECK(sched_getscheduler(std::stoi(task.path().filename())) != SCHED_OTHER);
    }
}

TEST_CASE("two renderers share a thread") {
    Studio first;
    Studio second;
    first.add(unlit_box(red));
    second.add(unlit_box(green));
    CHECK(first.shoot().color(40, 40) == red_pixel);
    CHECK(second.shoot().color(40, 40) == green_pixel);
    CHECK(first.shoot().color(40, 40) == red_pixel);
}

TEST_CASE("ten thousand cubes of any colours are one batch and upload only what changed") {
    constexpr auto uploaded = &server::RenderCounters::uploaded_bytes;
    Studio studio;
    const auto cubes = add_cubes(studio, 100);
    studio.add(Light{.kind = LightKind::directional});
    CHECK(studio.shoot(color_view()).draw_calls == (studio.renderer->device().software ? 4 : 1));
    CHECK(cost(studio, uploaded) == 0);

    studio.move(cubes[5000], {0, 0, 1});
    const std::uint64_t for_one = cost(studio, uploaded);
    CHECK(for_one > 0);
    CHECK(for_one <= 2048);
    Shot stepped_back = color_view();
    stepped_back.pose->position.z += 1;
    CHECK(cost(studio, uploaded, stepped_back) <= 1024);
}

TEST_CASE("still siblings all around the view cost almost no tests") {
    constexpr auto tested = &server::RenderCounters::bounds_tested;
    Studio studio;
    std::mt19937 random{5};
    std::uniform_real_distribution<float> angle{0, 6.283F};
    std::uniform_real_distribution<float> radius{8, 100};
    const auto cubes = add_cubes(studio, 10);
    for (int still = 0; still < 20'000; ++still) {
        const float around = angle(random);
        studio.add(Mesh{}, {Vec3{std::cos(around), std::sin(around), 0} * radius(random)});
    }
    for (int frame = 0; frame < 3; ++frame) {
        for (const NodeId cube : cubes) studio.move(cube, {0, 0, frame});
        CHECK(cost(studio, tested) < 1000);
    }
    CHECK(studio.renderer->counters().uploaded_bytes < 100'000);
}

TEST_CASE("the bounds tree finds exactly the boxes that a scan finds") {
    using namespace server::drawing;
    std::mt19937 random{11};
    std::uniform_real_distribution<float> coordinate{-20, 20};
    const auto point = [&] { return Vec3{coordinate(random), coordinate(random), coordinate(random)}; };
    BoundsTree tree;
    std::vector<server::Bounds> boxes(1500);
    for (int frame = 0; frame < 120; ++frame) {
        for (std::size_t edits = frame % 40 == 0 ? 2000 : random() % 20; edits > 0; --edits) {
            const auto key = static_cast<BoundsTree::Key>(random() % boxes.size());
            const Vec3 at = point();
            boxes[key] = frame == 80 || random() % 4 == 0 ? server::Bounds{} : server::Bounds{at, at + 1.F};
            tree.set(key, boxes[key]);
        }
        tree.settle();
        const Frustum frustum = framing_viewpoint({point() - 21.F, Vec3{0}}, {.width = 100}).frustum();
        std::vector<BoundsTree::Key> scanned;
        server::Bounds total;
        for (BoundsTree::Key key = 0; key < boxes.size(); ++key) {
            if (frustum.touches(boxes[key])) scanned.push_back(key);
            total.add(boxes[key]);
        }
        std::vector<BoundsTree::Key> found;
        tree.query(frustum, found);
        std::ranges::sort(found);
        REQUIRE(found == scanned);
        REQUIRE(tree.total().min == total.min);
        REQUIRE(tree.total().max == total.max);
    }
}

TEST_CASE("after random edits the frame shows exactly the visible nodes where they are") {
    struct Known {
        NodeId parent{};
        Vec3 position{0};
        bool visible = true;
    };
    Studio studio;
    std::mt19937 random{3};
    std::map<NodeId, Known> nodes;
    const auto any = [&] { return std::next(nodes.begin(), static_cast<int>(random() % nodes.size()))->first; };
    const auto step = [&] { return Vec3{static_cast<int>(random() % 21) - 10, random() % 7, 0} / 10.F; };
    const auto chain = [&](NodeId node) {
        std::vector<NodeId> up;
        for (; node != root_id; node = nodes.at(node).parent) up.push_back(node);
        return up;
    };
    const auto lies_under = [&](NodeId node, NodeId top) { return std::ranges::count(chain(node), top) > 0; };

    for (int frame = 0; frame < 60; ++frame) {
        for (int edit = 0; edit < 8; ++edit) {
            const auto choice = nodes.size() < 10 ? 0 : random() % 8;
            const NodeId node = nodes.empty() || (choice < 3 && random() % 4 == 0) ? root_id : any();
            if (choice < 3) {
                const Vec3 position = step();
                nodes[studio.add(unlit_box(red, Vec3{0.1F}), {position}, node)] = {node, position};
            } else if (choice == 3) {
                studio.move(node, nodes[node].position = step());
            } else if (choice == 4) {
                studio.set(node, Attributes{.visible = (nodes[node].visible = random() % 2 == 0)});
            } else if (const NodeId other = any(); choice < 7 && !lies_under(other, node)) {
                studio.reparent(node, nodes[node].parent = other);
            } else if (choice == 7) {
                std::vector<NodeId> dead;
                for (const auto& [id, known] : nodes) {
                    if (lies_under(id, node)) dead.push_back(id);
                }
                for (const NodeId id : dead) nodes.erase(id);
                studio.destroy(node);
            }
            if (random() % 4 == 0) studio.send();
        }
        Shot shot = front_view();
        shot.pose->position += Vec3{-0.05F, 0.05F, 0};
        const Photo photo = studio.shoot(shot);
        std::set<std::pair<int, int>> expected;
        for (const auto& [id, known] : nodes) {
            Vec3 world{0};
            for (const NodeId link : chain(id)) world += nodes[link].visible ? nodes[link].position : Vec3{1000};
            const glm::ivec2 pixel{glm::round(Vec2{40 + 10 * world.x, 40 - 10 * world.y})};
            if (pixel == glm::clamp(pixel, 0, 79)) expected.emplace(pixel.x, pixel.y);
        }
        REQUIRE(photo.area(root_id) == 80L * 80 - std::ssize(expected));
        for (const auto& [x, y] : expected) REQUIRE(nodes.contains(photo.id(x, y)));
    }
}

TEST_CASE("a snapshot replaces the scene") {
    Studio studio;
    const NodeId old = studio.add(unlit_box(red), {{-2, 0, 0}});
    CHECK(studio.shoot().area(old) == 400);
    const NodeId fresh = studio.add(unlit_box(green), {{2, 0, 0}});
    studio.send(true);
    const Photo photo = studio.shoot();
    CHECK(photo.area(old) == 0);
    CHECK(photo.area(fresh) == 400);
}

TEST_CASE("a chain a hundred thousand deep is moved and hidden from its top") {
    Studio studio;
    const NodeId top = studio.add({}, {{50, 0, 0}});
    NodeId tip = top;
    for (int link = 0; link < 100'000; ++link) tip = studio.add({}, {}, tip);
    studio.set(tip, unlit_box(red));
    CHECK(studio.shoot().area(tip) == 0);
    studio.move(top, {0, 0, 0});
    CHECK(studio.shoot().area(tip) == 400);
    studio.set(top, Attributes{.visible = false});
    CHECK(studio.shoot().area(tip) == 0);
}

TEST_CASE("an asset that cannot be read fails the frame until it can") {
    Studio studio;
    const NodeId node = studio.add(Mesh{.geometry = asset_id(encode(square()).value())});
    CHECK(studio.try_shoot(front_view()).error().code == Errc::not_found);
    studio.put(square());
    CHECK(studio.shoot().area(node) == 400);
}

TEST_CASE("a frame with too many triangles in view is refused") {
    Studio studio;
    const Mesh crowd{.shape = Shape::sphere, .instances = studio.put(Matrices{std::vector<Mat4>(1000, Mat4{1})})};
    const NodeId group = studio.add({});
    for (int member = 0; member < 500; ++member) studio.add(crowd, {}, group);
    CHECK(studio.try_shoot(front_view()).error().code == Errc::limit_exceeded);
    studio.move(group, {100, 0, 0});
    CHECK(studio.shoot().draw_calls == 0);
}

TEST_CASE("memory stays level over many frames and many scenes") {
    Studio studio;
    const AssetId image = studio.put_image(256, std::vector<Rgba>(std::size_t{256} * 256, red_pixel));
    const auto live_and_die = [&] {
        const auto cubes = add_cubes(studio, 20);
        studio.add(Emitter{.max_particles = 500});
        studio.add_sprite({.texture = image}, {0, 0, 0}, {1, 1});
        for (int frame = 0; frame < 4; ++frame) {
            studio.move(cubes.front(), {frame, 0, 0});
            studio.clock.time = frame;
            studio.shoot();
        }
        studio.replica = studio.renderer->make_replica();
    };
    for (int warming = 0; warming < 10; ++warming) live_and_die();
    const std::uint64_t held = studio.renderer->counters().held_bytes;
    const double heap = heap_mebibytes();
    for (int scene = 0; scene < 60; ++scene) live_and_die();
    CHECK(studio.renderer->counters().held_bytes == held);
    CHECK(heap_mebibytes() < heap + 1);
}

TEST_CASE("textures are uploaded once and dropped beyond the cache's budget") {
    constexpr std::size_t image_bytes = std::size_t{64} * 64 * 4;
    Studio studio{{.cache_bytes = 8 * image_bytes}};
    const NodeId sprite = studio.add_sprite({}, {-4, -4, 0}, {8, 8});
    studio.shoot(color_view());
    const std::uint64_t bare = studio.renderer->counters().held_bytes;
    for (int level = 0; level < 30; ++level) {
        const Rgba pixel{0, 0, level * 8, 255};
        studio.set(sprite, Sprite{.texture = studio.put_image(64, std::vector<Rgba>(image_bytes / 4, pixel))});
        CHECK(studio.shoot(color_view()).color(40, 40)[2] == Approx(pixel[2]).margin(1));
        CHECK(cost(studio, &server::RenderCounters::uploaded_bytes) == 0);
        CHECK(studio.renderer->counters().held_bytes <= bare + 8 * image_bytes);
    }
}

}  // namespace diorama::test
