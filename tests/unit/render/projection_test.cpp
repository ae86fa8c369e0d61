// Where things land in the image, and what depth, ids and normals say of them.
#include <catch2/catch.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <set>

#include "tests/unit/render/studio.hpp"

namespace diorama::test {
namespace {

Shot view_through(const Camera& lens) {
    Shot shot = front_view();
    shot.lens = lens;
    return shot;
}

}  // namespace

TEST_CASE("the top row comes first in every output") {
    Studio studio;
    const NodeId top_left = studio.add(unlit_box(red), {.position = {-3, 3, 0}});
    const Photo photo = studio.shoot();
    CHECK(photo.color(0, 0) == red_pixel);
    CHECK(photo.id(0, 0) == top_left);
    CHECK(photo.depth(0, 0) == Approx(9));
    CHECK(photo.normal(0, 0) == Vec3{0, 0, 1});
    CHECK(photo.area(top_left) == 20 * 20);
    for (const auto& [x, y] : {std::pair{0, 79}, {79, 0}, {20, 19}, {19, 20}}) {
        CHECK(photo.color(x, y) == black_pixel);
        CHECK(photo.id(x, y) == root_id);
        CHECK(photo.depth(x, y) == 0);
        CHECK(photo.normal(x, y) == Vec3{0});
    }
}

TEST_CASE("depth is the distance along the view axis to a tilted wall") {
    Studio studio;
    // Its plane is z = -x.
    studio.add(Mesh{.size = Vec3{8}, .geometry = studio.put(square())}, {.orientation = turned(45, {0, 1, 0})});
    const Photo orthographic = studio.shoot();
    const Photo perspective = studio.shoot(view_through({.fov_y = 40}));
    const double focal = 40 / std::tan(glm::radians(20.0));
    for (const int x : {0, 17, 40, 79}) {
        CHECK(orthographic.depth(x, 3) == Approx(10 + (x + 0.5 - 40) / 10).epsilon(1e-4));
        CHECK(perspective.depth(x, 30) == Approx(10 / (1 - (x + 0.5 - 40) / focal)).epsilon(1e-4));
        CHECK(glm::distance(perspective.normal(x, 30), glm::normalize(Vec3{1, 0, 1})) < 1e-5);
    }
}

TEST_CASE("near and far clip what is drawn") {
    Studio studio;
    const NodeId before = studio.add(unlit_box(red, Vec3{0.5F}), {.position = {0, 0, 9.5F}});
    const NodeId beyond = studio.add(unlit_box(red, {50, 50, 1}), {.position = {0, 0, -91}});
    const NodeId between = studio.add(unlit_box(red, {20, 20, 1}), {.position = {0, 0, -90}});
    for (const Shot& shot : {front_view(), view_through({.near = 1, .far = 100})}) {
        const Photo photo = studio.shoot(shot);
        CHECK(photo.area(before) + photo.area(beyond) == 0);
        CHECK(photo.id(40, 40) == between);
    }
}

TEST_CASE("surfaces a millimetre apart are told apart far from the camera and the origin") {
    Studio studio;
    const NodeId front = studio.add(unlit_box(red, {90, 90, 1}), {.position = {1e6F, 0, -500}});
    studio.add(unlit_box(green, {90, 90, 1}), {.position = {1e6F, 0, -500.001F}});
    Shot shot = view_through({.fov_y = 5, .near = 0.01F});
    shot.pose->position.x = 1e6F;
    CHECK(studio.shoot(shot).area(front) == 80 * 80);
}

TEST_CASE("a pinhole camera puts a point at fx X / Z + cx and reports its matrices") {
    Studio studio;
    // Its front face runs from (1, 1) to (2, 2), 10 in front of the camera.
    const NodeId box = studio.add(unlit_box(red, {1, 1, 0}), {.position = {1.5F, 1.5F, 0}});
    Shot shot = view_through({.projection = Projection::pinhole, .fx = 100, .fy = 50, .cx = 20, .cy = 33});
    shot.width = 61;
    const Photo photo = studio.shoot(shot);
    CHECK(photo.area(box) == 10 * 5);
    CHECK(photo.id(30, 23) == box);
    CHECK(photo.id(39, 27) == box);
    CHECK(photo.focal_length == Vec2{100, 50});
    CHECK(photo.principal_point == Vec2{20, 33});
    const Vec4 clip = photo.projection * glm::inverse(photo.camera_to_world) * Vec4{1, 2, 0, 1};
    CHECK((clip.x / clip.w + 1) / 2 * 61 == Approx(30));
    CHECK((1 - clip.y / clip.w) / 2 * 80 == Approx(23));
}

TEST_CASE("ids are exact above 32 bits and never blended while colour is smoothed") {
    Studio studio;
    studio.next_id = (std::uint64_t{1} << 53U) - 3;
    const NodeId back = studio.add(unlit_box(red, {6, 6, 1}), {.orientation = turned(10, {0, 0, 1})});
    const NodeId front = studio.add(unlit_box(green), {.orientation = turned(30, {0, 0, 1})});
    Shot smooth = front_view();
    smooth.samples = 4;
    const Photo one = studio.shoot();
    const Photo four = studio.shoot(smooth);
    std::set<NodeId> ids;
    std::set<Rgba> sharp_colors;
    std::set<Rgba> smooth_colors;
    for (int pixel = 0; pixel < 80 * 80; ++pixel) {
        ids.insert(four.id(pixel % 80, pixel / 80));
        sharp_colors.insert(one.color(pixel % 80, pixel / 80));
        smooth_colors.insert(four.color(pixel % 80, pixel / 80));
    }
    CHECK(ids == std::set{root_id, back, front});
    CHECK(sharp_colors.size() == 3);
    CHECK(smooth_colors.size() > 6);
    for (const auto output : {RenderOutput::depth, RenderOutput::ids, RenderOutput::normals}) {
        CHECK((one.data(output) == four.data(output)));
    }
}

TEST_CASE("each output can be asked for alone or twice") {
    Studio studio;
    studio.add(Mesh{.shape = Shape::sphere, .size = Vec3{5}});
    const Photo all = studio.shoot();
    for (const ImageKind kind : front_view().images) {
        Shot shot = front_view();
        shot.images = {kind, {kind.output, ImageFormat::npy}};
        const Photo photo = studio.shoot(shot);
        CHECK(photo.draw_calls == 1);
        CHECK((photo.images.at(0).data == all.data(kind.output)));
        CHECK((photo.images.at(1).data == all.data(kind.output)));
    }
}

TEST_CASE("normals are unit world vectors under an uneven scale and without vertex normals") {
    Studio studio;
    Geometry wall = square();
    if (GENERATE(false, true)) wall.normals.clear();
    const NodeId stretched = studio.add({}, {.scale = {2, 1, 1}});
    studio.add(Mesh{.geometry = studio.put(wall)}, {.orientation = turned(45, {0, 1, 0})}, stretched);
    CHECK(glm::distance(studio.shoot().normal(40, 40), glm::normalize(Vec3{0.5F, 0, 1})) < 1e-3);
}

TEST_CASE("a mirrored mesh shows its outside") {
    Studio studio;
    studio.add(unlit_box(red), {.position = {-2, 0, 0}, .scale = {-1, 1, 1}});
    studio.add(unlit_box(red), {.position = {2, 0, 0}, .scale = {-1, -1, 1}});
    Mesh copied = unlit_box(red);
    const Mat4 mirror = glm::scale(glm::translate(Mat4{1}, {2, 0, 0}), {1, 1, -1});
    copied.instances = studio.put(Matrices{{mirror, glm::translate(Mat4{1}, {-2, 0, 0})}});
    studio.add(copied, {.position = {0, 3, 0}});
    studio.add(copied, {.position = {0, -3, 0}, .scale = {1, -1, 1}});
    const Photo photo = studio.shoot();
    for (const int x : {20, 60}) {
        for (const int y : {10, 40, 70}) {
            CAPTURE(x, y);
            CHECK(photo.depth(x, y) == Approx(9));
            CHECK(photo.normal(x, y) == Vec3{0, 0, 1});
        }
    }
}

TEST_CASE("a back face is culled unless its surface is double-sided") {
    Studio studio;
    Mesh mesh{.geometry = studio.put(square())};
    const NodeId node = studio.add(mesh, {.orientation = turned(180, {0, 1, 0})});
    CHECK(studio.shoot().area(node) == 0);
    mesh.material.surface = studio.put(Surface{.double_sided = true});
    studio.set(node, mesh);
    const Photo photo = studio.shoot();
    CHECK(photo.area(node) == 400);
    CHECK(photo.normal(40, 40).z == Approx(1));
}

TEST_CASE("morphs and skins move vertices and follow their joints") {
    Studio studio;
    Geometry limb = square();
    limb.morph_targets = {{.positions = std::vector<Vec3>(4, Vec3{9})}, {.positions = std::vector<Vec3>(4, {0, 0, 4})}};
    limb.joints = {0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0};
    limb.weights = std::vector<Vec4>(4, {0.5F, 0.5F, 0, 0});
    const NodeId still = studio.add({});
    const NodeId moving = studio.add({}, {.position = {100, 0, 0}});
    const Mesh mesh{.morph_weights = {0, 0.5F},
                    .geometry = studio.put(limb),
                    .joints = {still, moving},
                    .inverse_binds = studio.put(Matrices{{Mat4{1}, glm::translate(Mat4{1}, {0, 2, 0})}})};
    const NodeId node = studio.add(mesh, {.position = {500, 0, 0}});
    CHECK(studio.shoot().area(node) == 0);
    studio.move(moving, {4, 0, 0});
    const Photo photo = studio.shoot();
    CHECK(photo.area(node) == 400);
    CHECK(photo.id(50, 20) == node);
    CHECK(photo.id(69, 39) == node);
    CHECK(photo.depth(60, 30) == Approx(8));
}

TEST_CASE("points and lines are drawn unlit at their sizes") {
    Studio studio;
    const Geometry dot{.topology = Topology::points, .positions = {{2, 2, 0}}, .colors = {red}, .point_size = 4};
    const Geometry dash{.topology = Topology::lines, .positions = {{-5, -0.05F, 0}, {5, -0.05F, 0}}};
    const NodeId point = studio.add(Mesh{.geometry = studio.put(dot)});
    const NodeId line = studio.add(Mesh{.geometry = studio.put(dash)});
    const Photo photo = studio.shoot();
    CHECK(photo.area(point) == 16);
    CHECK(photo.color(60, 20) == red_pixel);
    CHECK(photo.area(line) == Approx(80).margin(1));
    CHECK(photo.color(10, 40) == white_pixel);
}

TEST_CASE("a camera's node gives its place and direction but not its scale") {
    Studio studio;
    studio.add(unlit_box(red), {.position = {0, 2, 1}});
    const Pose aside{.position = {10, 0, 0}, .orientation = turned(90, {0, 1, 0}), .scale = {3, 0.5F, 7}};
    Shot shot = front_view();
    shot.camera = studio.add(*shot.lens, aside);
    shot.pose.reset();
    shot.lens.reset();
    const Photo photo = studio.shoot(shot);
    CHECK(photo.area(NodeId{1}) == 400);
    CHECK(photo.depth(30, 20) == Approx(9));

    shot.camera = "nobody";
    CHECK(studio.try_shoot(shot).error().code == Errc::not_found);
}

TEST_CASE("with no camera the whole scene is framed at any scale") {
    Studio studio;
    Shot shot = front_view();
    shot.pose.reset();
    if (GENERATE(false, true)) shot.lens.reset();
    CHECK(studio.shoot(shot).area(root_id) == 80 * 80);
    for (const float size : {1e-4F, 1.F, 1e6F}) {
        const NodeId box = studio.add(unlit_box(red, Vec3{size}), {.position = Vec3{7 * size}});
        const Photo photo = studio.shoot(shot);
        CHECK(photo.area(box) > 80 * 80 / 3);
        int on_border = 0;
        for (int at = 0; at < 80; ++at) {
            for (const int edge : {0, 79}) on_border += photo.id(at, edge) == box || photo.id(edge, at) == box ? 1 : 0;
        }
        CHECK(on_border == 0);
        studio.destroy(box);
    }
}

TEST_CASE("matrices that overflow or flatten leave the rest of the frame alone") {
    Studio studio;
    studio.add(Mesh{.size = Vec3{2}});
    studio.add(Light{.kind = LightKind::directional});
    Shot framed = front_view();
    framed.pose.reset();
    const Photo before = studio.shoot(framed);

    const Pose huge{.position = Vec3{3e38F}, .orientation = turned(40, {0, 1, 0}), .scale = Vec3{3e38F}};
    const NodeId overflowed = studio.add(Mesh{}, huge, studio.add(Mesh{}, huge));
    studio.add(Light{}, huge, overflowed);
    studio.add(Emitter{}, huge, overflowed);
    studio.add_sprite({}, Vec3{0}, Vec2{1}, overflowed);
    studio.add(Mesh{}, {.scale = Vec3{0}});
    studio.clock.time = 1;
    const Photo after = studio.shoot(framed);
    CHECK((after.data(RenderOutput::color) == before.data(RenderOutput::color)));
    CHECK((after.data(RenderOutput::normals) == before.data(RenderOutput::normals)));

    framed.camera = overflowed;
    CHECK(studio.try_shoot(framed).error().code == Errc::singular_transform);
}

TEST_CASE("a shot that no scene could answer is refused by field") {
    const auto field_of = [](const Shot& shot) { return server::check_shot(shot).error().field; };
    CHECK(server::check_shot({}));
    CHECK(field_of({.width = 0}) == "width");
    CHECK(field_of({.samples = 2}) == "samples");
    CHECK(field_of({.exposure = NAN}) == "exposure");
    CHECK(field_of({.background = Color{2}}) == "background");
    CHECK(field_of({.images = {{RenderOutput::depth, ImageFormat::png}}}) == "format");
    CHECK(field_of({.camera = "eye", .pose = Pose{}}) == "pose");
    CHECK(field_of({.pose = Pose{.orientation = {0, 0, 0, 0}}}) == "pose.orientation");
    CHECK(field_of({.lens = Camera{.projection = Projection::pinhole}}) == "lens.fx");
    CHECK(server::check_shot({.width = 8193, .height = 1}).error().code == Errc::limit_exceeded);
    CHECK(server::check_shot({.width = 8192, .height = 8192}).error().code == Errc::limit_exceeded);
}

}  // namespace diorama::test
