#include <catch2/catch.hpp>
#include <diorama/json.hpp>
#include <glm/geometric.hpp>
#include <map>
#include <numbers>
#include <random>

#include "protocol/support.hpp"
#include "server/owner/authority.hpp"
#include "server/spatial/queries.hpp"
#include "tests/unit/assets/samples.hpp"

namespace diorama::server {
namespace {

using namespace testing;

bool close_to(const Vec3& found, const Vec3& wanted) { return glm::distance(found, wanted) < 1e-5F; }

struct Studio {
    Studio() {
        scene.check_assets_with([this](const Entity& entity, const Rights&) { return library.check(entity); });
        scene.start(Authority::Keeping::nothing);
    }

    AssetId keep(const auto& asset) { return library.put(encode(asset).value()).value(); }
    void run(std::string_view commands) { scene.apply(parse_batch(commands).value()).value(); }

    NodeId add(Properties properties, EntityData data = {}) {
        const NodeId node = scene.apply({op::Create{.properties = std::move(properties)}})->created.at(0);
        if (data.index() != 0) scene.apply({op::Attach{node, {.data = std::move(data)}}}).value();
        return node;
    }

    Error refusal(EntityData data) { return scene.apply({op::Attach{root_id, {.data = std::move(data)}}}).error(); }
    DrawnTotals totals() { return measure(library, scene.scene().pin()).value(); }
    bool spans(const Vec3& min, const Vec3& max) {
        const Bounds bounds = totals().bounds;
        return close_to(bounds.min, min) && close_to(bounds.max, max);
    }
    std::vector<Hit> cast(const std::vector<Ray>& rays) {
        return cast_rays(library, scene.scene().pin(), rays).value();
    }
    Hit pick(const Vec3& origin, const Vec3& direction = {0, 0, -1}) { return cast({{origin, direction}}).at(0); }
    std::vector<NodeId> touching(const Box& box) { return nodes_touching(library, scene.scene().pin(), box).value(); }

    /// The triangle's second vertex follows the second joint, and its third is shared between the two.
    Mesh skinned_to(NodeId first, NodeId second) {
        Geometry geometry = triangle();
        geometry.joints = {0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0};
        geometry.weights = {{1, 0, 0, 0}, {1, 0, 0, 0}, {3, 3, 0, 0}};
        return {.geometry = keep(geometry),
                .joints = {first, second},
                .inverse_binds = keep(Matrices{{Mat4{1}, moved_by({-1, 0, 0})}})};
    }

    AssetLibrary library;
    Authority scene;
};

}  // namespace

TEST_CASE("the solid shapes fill the unit cube and face outwards with the right volume") {
    constexpr float pi = std::numbers::pi_v<float>;
    for (const auto& [shape, volume] : {std::pair{Shape::box, 1.0F}, std::pair{Shape::sphere, pi / 6},
                                        std::pair{Shape::cylinder, pi / 4}, std::pair{Shape::cone, pi / 12}}) {
        const LoadedGeometry& solid = *built_in(shape);
        INFO(solid.key);
        CHECK(encode(solid));
        CHECK((solid.bounds.min == Vec3{-0.5F} && solid.bounds.max == Vec3{0.5F}));
        float enclosed = 0;
        float least_agreement = 1;
        for (std::size_t corner = 0; corner < solid.indices.size(); corner += 3) {
            const auto at = [&](std::size_t step) { return solid.positions[solid.indices[corner + step]]; };
            const Vec3 facing = glm::cross(at(1) - at(0), at(2) - at(0));
            enclosed += glm::dot(at(0), facing) / 6;
            least_agreement =
                std::min(least_agreement, glm::dot(glm::normalize(facing), solid.normals[solid.indices[corner]]));
        }
        CHECK(enclosed == Approx(volume).epsilon(0.01));
        CHECK(least_agreement > 0.99F);
    }
    CHECK(built_in(Shape::box)->triangle_count() == 12);
    CHECK(built_in(Shape::plane)->normals.at(0) == Vec3{0, 1, 0});
    CHECK(built_in(Shape::grid)->bounds.max == Vec3{0.5F, 0, 0.5F});
    CHECK(built_in(Shape::axes)->colors.at(2) == Vec4{0, 1, 0, 1});
}

TEST_CASE_METHOD(Studio, "stats count what is visible and bound the vertices themselves") {
    CHECK(totals().bounds.empty());
    Geometry sail = triangle();
    sail.positions.emplace_back(100);
    sail.indices = {0, 1, 2, 0, 0, 0};
    add({.name = "sail"}, Mesh{.geometry = keep(sail)});
    // A turned box around the triangle would reach twice as high.
    run(R"([{"op": "rotate", "node": "sail", "axis": [0, 0, 1], "degrees": 45}])");
    const float half_root = std::sqrt(0.5F);
    CHECK(spans({-half_root, 0, 0}, {half_root, half_root, 0}));
    CHECK(totals().triangles == 2);

    add({.name = "crate", .position = Vec3{0, 0, 5}}, Mesh{.size = {4, 6, 2}});
    add({}, Mesh{.geometry = keep(Geometry{.topology = Topology::points, .positions = {{9, 0, 0}}})});
    add({.position = Vec3{0, 0, -1}, .size = Vec2{1, 8}}, Sprite{});
    add({.position = Vec3{50}}, Emitter{});
    CHECK(spans({-2, -3, -1}, {9, 8, 6}));
    CHECK(totals().triangles == 2 + 12 + 2);

    run(R"([{"op": "create", "name": "lid", "visible": false}, {"op": "reparent", "node": "crate", "parent": "lid"}])");
    CHECK(totals().triangles == 4);
}

TEST_CASE_METHOD(Studio, "an instance lies between its node and the size of its mesh") {
    const AssetId row = keep(Matrices{{moved_by({1, 0, 0}), moved_by({5, 0, 0})}});
    const NodeId node = add({.scale = Vec3{2}}, Mesh{.size = Vec3{3, 1, 1}, .instances = row});
    CHECK(totals().triangles == 24);
    CHECK(spans({-1, -1, -1}, {13, 1, 1}));
    CHECK(pick({12, 0, 4}).node == node);
    CHECK(pick({6, 0, 4}).node == root_id);
    CHECK(touching({{5.5F, 0, 0}, {6.5F, 0, 0}}).empty());
    CHECK(touching({Vec3{-20}, Vec3{20}}) == std::vector{node});
}

TEST_CASE_METHOD(Studio, "morphs move the vertices that stats and rays see") {
    Geometry geometry = triangle();
    geometry.morph_targets = {{.positions = {{0, 0, 0}, {2, 0, 0}, {0, 0, 0}}},
                              {.positions = std::vector(3, Vec3{0, 0, 1})}};
    const NodeId node = add({}, Mesh{.morph_weights = {0.5F, -3, 7}, .geometry = keep(geometry)});
    CHECK(spans({0, 0, -3}, {2, 1, -3}));
    CHECK(pick({1.5F, 0.1F, 1}).node == node);
    CHECK(pick({1.5F, 0.1F, 1}).distance == 4);
}

TEST_CASE_METHOD(Studio, "a skin follows its joints and not its node and a dead joint holds the bind pose") {
    const NodeId hip = add({});
    const NodeId knee = add({.name = "knee", .position = Vec3{1, 0, 4}});
    const NodeId leg = add({.position = Vec3{0, 0, -8}}, skinned_to(hip, knee));
    CHECK(spans({0, 0, 0}, {1, 1, 4}));
    CHECK(close_to(pick({0.25F, 0.5F, 9}).position, {0.25F, 0.5F, 2}));
    CHECK(touching({{0, 0, 3}, {1, 1, 3}}) == std::vector{leg});

    run(R"([{"op": "destroy", "node": "knee"}])");
    CHECK(spans({0, 0, -8}, {1, 1, 0}));
}

TEST_CASE_METHOD(Studio, "a clone's skin follows the joints that were cloned with it") {
    const NodeId outside = add({});
    const NodeId knee = add({.name = "knee"});
    add({.name = "leg"}, skinned_to(outside, knee));
    run(R"([{"op": "reparent", "node": "knee", "parent": "leg"}])");
    const auto copies = scene.apply({op::Clone{.node = "leg"}}).value().created;
    const auto joints_of = [&](const NodeRef& node) {
        const auto slot = scene.scene().resolve(node).value();
        return std::get<Mesh>(scene.scene().state().entities[slot]->items.at(0).data).joints;
    };
    CHECK(joints_of(copies.at(0)) == std::vector{outside, copies.at(1)});
}

TEST_CASE_METHOD(Studio, "an entity whose assets are missing or do not fit is refused") {
    const auto refused = [&](EntityData data, Errc code, const std::string& field) {
        const Error error = refusal(std::move(data));
        INFO(error.to_string());
        CHECK((error.code == code && error.field == "entity." + field));
    };
    const AssetId geometry = keep(triangle());
    refused(Mesh{.geometry = asset_id({})}, Errc::not_found, "geometry");
    refused(Mesh{.geometry = "crate.obj"}, Errc::invalid_argument, "geometry");
    refused(Mesh{.material = {.surface = geometry}}, Errc::invalid_argument, "material.surface");
    refused(Sprite{.texture = geometry}, Errc::invalid_argument, "texture");
    refused(Sprite{.region_origin = Vec2{0.5F}}, Errc::invalid_argument, "region_size");
    refused(Camera{.projection = Projection::pinhole, .fx = 500}, Errc::invalid_argument, "fy");

    const auto with_joints = [&](std::size_t count) {
        Mesh mesh = skinned_to(root_id, root_id);
        mesh.joints.resize(count);
        return mesh;
    };
    refused(with_joints(1), Errc::invalid_argument, "geometry");
    refused(with_joints(3), Errc::invalid_argument, "inverse_binds");
    CHECK(refusal(with_joints(limits::joints + 1)).code == Errc::limit_exceeded);

    add({.name = "crate"}, Mesh{});
    const op::SetEntity change{.node = "crate", .value = {.data = Mesh{.instances = geometry}}};
    CHECK(scene.apply({change}).error().field == "value.instances");
    scene.check_assets_with({});
    refused(Mesh{.geometry = geometry}, Errc::not_found, "geometry");
}

TEST_CASE_METHOD(Studio, "a ray finds the nearest triangle from either side") {
    const NodeId far = add({.position = Vec3{0, 0, -5}}, Mesh{.size = Vec3{4}});
    const NodeId mirrored = add({.name = "near", .scale = Vec3{-1, 1, 2}}, Mesh{});
    add({.position = Vec3{0, 0, 3}, .visible = false}, Mesh{});

    // Through the diagonal that two triangles share.
    const Hit hit = pick({0, 0, 10}, {0, 0, -7});
    CHECK((hit.node == mirrored && hit.distance == 9 && hit.position == Vec3{0, 0, 1} && hit.normal == Vec3{0, 0, 1}));
    CHECK(pick({1, 1, 10}).node == far);
    CHECK(pick({0, 0, 0}, {0, 1, 0}).normal == Vec3{0, -1, 0});
    CHECK(pick({0, 0, 10}, {0, 0, 1}).node == root_id);

    const NodeId floor = add({.position = Vec3{0, -9, 0}}, Mesh{.shape = Shape::plane, .size = {50, 0, 50}});
    CHECK(pick({10, 1, 0}, {1, -1, 0}).node == floor);
    CHECK(pick({10, 1, 0}, {1, -1, 0}).distance == Approx(10 * std::numbers::sqrt2));
    CHECK(cast_rays(library, scene.scene().pin(), std::vector<Ray>{{}, {.direction = Vec3{0}}}).error().field ==
          "rays[1]");
}

TEST_CASE_METHOD(Studio, "of sprites in one plane a ray finds the one on top") {
    const NodeId top = add({.z_order = 5, .size = Vec2{1}}, Sprite{});
    const NodeId under = add({.size = Vec2{3}}, Sprite{});
    CHECK(pick({0.3F, 0.6F, 2}, {0.01F, 0.02F, -1}).node == top);
    CHECK(pick({2, 2, 2}).node == under);
}

TEST_CASE_METHOD(Studio, "many rays at once agree with each alone and with the spheres that they meet") {
    std::mt19937 random{3};
    const auto number = [&] { return std::uniform_real_distribution<float>{-3, 3}(random); };
    std::map<NodeId, Vec3> centres;
    for (int sphere = 0; sphere < 12; ++sphere) {
        const Vec3 centre{number(), number(), number()};
        const Quat turn{number(), number(), number(), number()};
        centres[add({.position = centre, .orientation = turn}, Mesh{.shape = Shape::sphere, .size = Vec3{2}})] = centre;
    }
    std::vector<Ray> rays(300);
    for (Ray& ray : rays) ray = {{number(), number(), 9}, {number() / 20, number() / 20, -1}};
    const std::vector<Hit> hits = cast(rays);
    std::size_t met = 0;
    for (std::size_t index = 0; index < rays.size(); ++index) {
        const Hit alone = pick(rays[index].origin, rays[index].direction);
        REQUIRE((hits[index].node == alone.node && hits[index].distance == alone.distance));
        if (alone.node == root_id) continue;
        REQUIRE(glm::distance(alone.position, centres.at(alone.node)) == Approx(1).epsilon(0.005));
        ++met;
    }
    CHECK(met > 100);
}

TEST_CASE_METHOD(Studio, "a box query goes by exact bounds") {
    const NodeId sail = add({.name = "sail"}, Mesh{.geometry = keep(triangle())});
    run(R"([{"op": "rotate", "node": "sail", "axis": [0, 0, 1], "degrees": 45}])");
    CHECK(touching({{0, 0.7F, 0}, {0, 2, 0}}) == std::vector{sail});
    CHECK(touching({{0, 0.8F, 0}, {0, 2, 0}}).empty());
    CHECK(nodes_touching(library, scene.scene().pin(), {Vec3{1}, Vec3{0}}).error().field == "box");
}

TEST_CASE_METHOD(Studio, "a query that would take too long is refused") {
    const AssetId crowd = keep(Matrices{std::vector(100, Mat4{1})});
    add({.orientation = Quat{1, 2, 3, 4}}, Mesh{.shape = Shape::sphere, .instances = crowd});
    const auto state = scene.scene().pin();
    CHECK(measure(library, state, StepBudget{20'000}).error().code == Errc::limit_exceeded);
    CHECK(cast_rays(library, state, std::vector<Ray>(1), StepBudget{20'000}).error().code == Errc::limit_exceeded);
}

}  // namespace diorama::server
