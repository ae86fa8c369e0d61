// The colours of pixels, against the formulas of docs/shading.md.
#include <catch2/catch.hpp>
#include <numbers>

#include "tests/unit/render/studio.hpp"

namespace diorama::test {
namespace {

constexpr float pi = std::numbers::pi_v<float>;
constexpr Color mid_grey{0.5F, 0.5F, 0.5F, 1};
constexpr double mid_grey_linear = 0.214041;

Approx byte_of(double linear) { return Approx(255 * (1.055 * std::pow(linear, 1 / 2.4) - 0.055)).margin(1); }

/// What a fully rough dielectric sends back along its normal, when lit along it with 1 lux.
double head_on(double albedo) { return (0.96 * albedo + 0.04 / 4) / pi; }

/// It fills the front view, at z = 0.
NodeId add_wall(Studio& studio, const Material& material) {
    return studio.add(Mesh{.size = Vec3{4}, .material = material, .geometry = studio.put(square())});
}

/// Red and green above, blue and clear white below.
Texture quarters(Studio& studio) {
    return {.image = studio.put_image(2, {red_pixel, green_pixel, blue_pixel, {255, 255, 255, 0}}),
            .mag_filter = Filter::nearest};
}

}  // namespace

TEST_CASE("unlit colours and sprites and the background come back as they were given") {
    Studio studio;
    const auto color_of = [](int level) { return Color{level, 255 - level, level * 7 % 256, 255} / 255.F; };
    for (int level = 0; level < 256; ++level) {
        const int row = level / 16;
        const Vec3 corner{-4 + 0.5 * (level % 16), 3.5 - 0.5 * row, 0};
        studio.add(unlit_box(color_of(level), Vec3{0.2F}), {.position = corner + 0.1F});
        studio.add_sprite({.color = color_of(level)}, corner + 0.3F, Vec2{0.2F});
    }
    studio.add(Light{.kind = LightKind::directional, .intensity = 9});
    Shot shot = front_view();
    shot.samples = GENERATE(1, 4);
    shot.background = {0.2F, 0.5F, 1, GENERATE(1.F, 0.2F, 0.F)};
    shot.tone_mapping = true;
    shot.exposure = 3;
    const Photo photo = studio.shoot(shot);
    for (int level = 0; level < 256; ++level) {
        const Rgba given{level, 255 - level, level * 7 % 256, 255};
        REQUIRE(photo.color(level % 16 * 5, level / 16 * 5 + 4) == given);
        REQUIRE(photo.color(level % 16 * 5 + 4, level / 16 * 5) == given);
    }
    CHECK(photo.color(0, 0) == Rgba{51, 128, 255, static_cast<int>(std::lround(shot.background.a * 255))});
}

TEST_CASE("white is 255") {
    Studio studio;
    studio.add(unlit_box(Color{1}));
    Shot shot = front_view();
    shot.tone_mapping = true;
    shot.background = Color{1};
    shot.samples = 4;
    CHECK((studio.shoot(shot).data(RenderOutput::color) == Bytes(std::size_t{80} * 80 * 4, 255)));
}

TEST_CASE("a transparent frame has straight alpha") {
    Studio studio;
    studio.add_sprite({.color = {0.2F, 0.6F, 1, 0.2F}}, {0, 0, 0}, {1, 1});
    Shot shot = front_view();
    shot.background = Color{0};
    CHECK(studio.shoot(shot).color(45, 35) == Rgba{51, 153, 255, 51});
}

TEST_CASE("light is summed in linear space and encoded as sRGB") {
    Studio studio;
    add_wall(studio, {.color = mid_grey, .roughness = 1});
    CHECK(studio.shoot().color(40, 40) == black_pixel);
    studio.add(Light{.kind = LightKind::directional, .intensity = pi});
    CHECK(studio.shoot().color(40, 40)[0] == byte_of(pi * head_on(mid_grey_linear)));
    studio.add(Light{.kind = LightKind::directional, .color = mid_grey, .intensity = 5});
    const double both = (pi + 5 * mid_grey_linear) * head_on(mid_grey_linear);
    CHECK(studio.shoot().color(40, 40)[0] == byte_of(both));
    Shot brighter = front_view();
    brighter.exposure = 2;
    CHECK(studio.shoot(brighter).color(40, 40)[0] == byte_of(2 * both));
}

TEST_CASE("a point light falls off with the square of distance and a spot keeps to its cone") {
    Studio studio;
    add_wall(studio, {.roughness = 1});
    const NodeId lamp = studio.add(Light{.intensity = 8}, {.position = {0.05F, -0.05F, 2}});
    CHECK(studio.shoot().color(40, 40)[0] == byte_of(8.0 / 4 * head_on(1)));
    studio.set(lamp, Light{.intensity = 8, .range = 2.5F});
    CHECK(studio.shoot().color(40, 40)[0] == byte_of(8.0 / 4 * (1 - std::pow(2 / 2.5, 4)) * head_on(1)));
    studio.set(lamp, Light{.kind = LightKind::spot, .intensity = 8, .inner_cone = 10, .outer_cone = 45});
    const Photo spot = studio.shoot();
    CHECK(spot.color(40, 40)[0] == byte_of(8.0 / 4 * head_on(1)));
    CHECK(spot.color(58, 40)[0] > 0);
    CHECK(spot.color(61, 40) == black_pixel);
    studio.set(lamp, Attributes{.visible = false});
    CHECK(studio.shoot().color(40, 40) == black_pixel);
}

TEST_CASE("past the limit of lights the dimmest are left out") {
    Studio studio;
    add_wall(studio, {.roughness = 1});
    const Pose above{.position = {0.05F, -0.05F, 4}};
    studio.add(Light{.color = red, .intensity = 0.9F}, above);
    for (int light = 0; light < 32; ++light) studio.add(Light{.color = green}, above);
    const Rgba pixel = studio.shoot().color(40, 40);
    CHECK(pixel[0] == 0);
    CHECK(pixel[1] == byte_of(32.0 / 16 * head_on(1)));
}

TEST_CASE("small flat faces that are lit at their corners look as they do when lit at each pixel") {
    Shot shot{.pose = Pose{.position = {0, 0, 100}}, .lens = Camera{.fov_y = 5}, .width = 80, .height = 80};
    shot.shadows = GENERATE(false, true);
    Studio studio;
    studio.add(Light{.kind = LightKind::directional, .intensity = 3}, {.orientation = turned(20, {1, 1, 0})});
    for (int cube = 0; cube < 49; ++cube) {
        const auto number = static_cast<float>(cube);
        const Material material{{1, number / 49, 0.2, 1}, false, static_cast<float>(cube % 2), 0.3F + number / 99};
        studio.add(Mesh{.material = material}, {glm::ivec3{cube % 7 - 3, cube / 7 - 3, cube % 3},
                                                turned(number * 3, glm::normalize(Vec3{1, cube % 5, 2}))});
    }
    const Bytes at_corners = studio.shoot(shot).data(RenderOutput::color);
    // With a lamp, however dark, each pixel is lit on its own.
    studio.add(Light{.intensity = 1e-9F}, {.position = {0, 0, 50}});
    const Bytes at_pixels = studio.shoot(shot).data(RenderOutput::color);

    int worst = 0;
    for (std::size_t at = 0; at < at_pixels.size(); ++at) {
        worst = std::max(worst, std::abs(at_corners[at] - at_pixels[at]));
    }
    CHECK(worst > 0);
    CHECK(worst <= 3);
}

TEST_CASE("the sun's shadow falls where it should even from outside the view") {
    Studio studio;
    studio.add(Mesh{.size = Vec3{200}, .geometry = studio.put(square())});
    // It shines along (-1, 0, -1), so this plate shades x from -3 to -1.
    studio.add(Light{.kind = LightKind::directional, .intensity = 2}, {.orientation = turned(45, {0, 1, 0})});
    studio.add(Mesh{.geometry = studio.put(square())}, {.position = {28, 0, 30}});
    Shot shot = front_view();
    if (GENERATE(false, true))
        shot.lens = {.projection = Projection::pinhole, .fx = 100, .fy = 100, .cx = 40, .cy = 40};
    const Photo shadowed = studio.shoot(shot);
    shot.shadows = false;
    const Photo open = studio.shoot(shot);
    int wrong = 0;
    for (int pixel = 0; pixel < 80 * 80; ++pixel) {
        const int x = pixel % 80;
        const int y = pixel / 80;
        const bool in_shadow = x >= 10 && x < 30 && y >= 30 && y < 50;
        wrong += shadowed.color(x, y) == (in_shadow ? black_pixel : open.color(x, y)) ? 0 : 1;
    }
    CHECK(open.color(20, 40)[0] > 100);
    CHECK(wrong == 0);
}

TEST_CASE("the environment lights a scene with no lights and metals mirror it") {
    Studio studio;
    studio.add(Mesh{.shape = Shape::sphere, .size = Vec3{8}, .material = {.metallic = GENERATE(0.F, 1.F)}});
    Shot shot = front_view();
    shot.environment = 1;
    const Photo photo = studio.shoot(shot);
    CHECK(photo.color(40, 70)[0] > 60);
    CHECK(photo.color(35, 25)[0] > photo.color(40, 70)[0] + 60);
}

TEST_CASE("tone mapping keeps dim light and the differences in bright light") {
    Studio studio;
    add_wall(studio, {.color = {0, 0, 0, 1}, .surface = studio.put(Surface{.emissive = {0.5F, 0.25F, 0.1F}})});
    Shot shot = front_view();
    shot.tone_mapping = true;
    CHECK(studio.shoot(shot).color(9, 9)[0] == byte_of(0.5));
    shot.exposure = 2;
    CHECK(studio.shoot(shot).color(9, 9)[0] == byte_of(0.875));
    shot.exposure = 4;
    CHECK(studio.shoot(shot).color(9, 9)[0] == byte_of(0.75 + 0.25 * 1.25 / 1.5));
}

TEST_CASE("a texture lies upright and follows its uv set and transform") {
    Studio studio;
    Geometry wall = square();
    wall.uv1 = {{1, 1}, {0, 1}, {0, 0}, {1, 0}};
    const NodeId node = studio.add({});
    const auto top_corners = [&](const Texture& texture) {
        const Material material{.unlit = true, .surface = studio.put(Surface{.base_color_texture = texture})};
        studio.set(node, Mesh{.size = Vec3{4}, .material = material, .geometry = studio.put(wall)});
        const Photo photo = studio.shoot();
        return std::vector{photo.color(20, 20), photo.color(60, 20)};
    };
    Texture texture = quarters(studio);
    CHECK(top_corners(texture) == std::vector{red_pixel, green_pixel});
    texture.uv_set = 1;
    CHECK(top_corners(texture) == std::vector{green_pixel, red_pixel});
    texture.offset = {0, 0.5F};
    CHECK(top_corners(texture) == std::vector{white_pixel, blue_pixel});
    texture.offset = {0.5F, 0};
    texture.wrap_u = Wrap::clamp;
    CHECK(top_corners(texture) == std::vector{green_pixel, green_pixel});
    texture = quarters(studio);
    texture.rotation = 90;
    CHECK(top_corners(texture) == std::vector{blue_pixel, red_pixel});
}

TEST_CASE("colour textures are decoded from sRGB before they are multiplied or shrunk") {
    Studio studio;
    const auto wall_of = [&](const Texture& texture, const Color& color) {
        add_wall(studio, {color, true, 0, 0, studio.put(Surface{.base_color_texture = texture})});
        return studio.shoot().color(40, 40)[0];
    };
    CHECK(wall_of({studio.put_image(1, {{128, 128, 128, 255}})}, mid_grey) == byte_of(0.21586 * 0.21586));
    const AssetId checks = studio.put_image(2, {white_pixel, black_pixel, black_pixel, white_pixel});
    CHECK(wall_of({.image = checks, .scale = Vec2{321}}, Color{1}) == byte_of(0.5).margin(2));
}

TEST_CASE("a normal map tilts the normal the same way with or without tangents") {
    Studio studio;
    Geometry wall = square();
    if (GENERATE(false, true)) wall.tangents.assign(4, {1, 0, 0, 1});
    const Texture tilted{studio.put_image(1, {{204, 153, 230, 255}})};
    const Material material{.surface = studio.put(Surface{.normal_texture = tilted})};
    const float x = GENERATE(1.F, -1.F);
    studio.add(Mesh{.material = material, .geometry = studio.put(wall)}, {.scale = {x, 1, 1}});
    CHECK(glm::distance(studio.shoot().normal(40, 40), glm::normalize(Vec3{0.6F * x, 0.2F, 0.804F})) < 1e-2);
}

TEST_CASE("metal and occlusion and emissive maps read their own channels") {
    Studio studio;
    const auto plain = [&](const Rgba& pixel) { return Texture{studio.put_image(1, {pixel})}; };
    const Surface surface{.metallic_roughness_texture = plain(green_pixel),
                          .occlusion_texture = plain(green_pixel),
                          .emissive_texture = plain({0, 0, 128, 255}),
                          .emissive = Vec3{1}};
    add_wall(studio, {.color = mid_grey, .metallic = 1, .roughness = 1, .surface = studio.put(surface)});
    studio.add(Light{.kind = LightKind::directional, .intensity = pi});
    Shot shot = front_view();
    shot.environment = 1;
    const Rgba pixel = studio.shoot(shot).color(40, 40);
    CHECK(pixel[0] == byte_of(pi * head_on(mid_grey_linear)));
    CHECK(pixel[2] == byte_of(pi * head_on(mid_grey_linear) + 0.21586));
}

TEST_CASE("masked texels are absent from every output") {
    Studio studio;
    const Surface surface{.base_color_texture = quarters(studio), .alpha_mode = AlphaMode::mask};
    const NodeId wall = add_wall(studio, {.unlit = true, .surface = studio.put(surface)});
    const Photo photo = studio.shoot();
    CHECK(photo.area(wall) == 3 * 40 * 40);
    CHECK(photo.color(60, 60) == black_pixel);
    CHECK(photo.depth(60, 60) == 0);
    CHECK(photo.color(20, 60) == blue_pixel);
}

TEST_CASE("blended meshes are drawn from far to near and the nearest is in the ids") {
    Studio studio;
    const NodeId near = studio.add(unlit_box({1, 0, 0, 0.6F}), {.position = {0, 0, 3}});
    studio.add(unlit_box({0, 1, 0, 0.6F}));
    studio.add(unlit_box(blue), {.position = {0, 0, -3}});
    const Photo photo = studio.shoot();
    CHECK(photo.color(40, 40)[0] == Approx(255 * 0.6).margin(1));
    CHECK(photo.color(40, 40)[1] == Approx(255 * 0.6 * 0.4).margin(1));
    CHECK(photo.color(40, 40)[2] == Approx(255 * 0.4 * 0.4).margin(1));
    CHECK(photo.color(40, 40)[3] == 255);
    CHECK(photo.id(40, 40) == near);
}

TEST_CASE("sprites cover meshes in draw order whatever their depth") {
    Studio studio;
    studio.add(unlit_box(Color{1}, Vec3{8}));
    const NodeId first = studio.add_sprite({.color = red}, {0, 0, 1}, {2, 1});
    const NodeId second = studio.add_sprite({.color = green}, {0, 0, -5}, {1, 1});
    Photo photo = studio.shoot();
    CHECK(photo.color(40, 39) == green_pixel);
    CHECK(photo.id(40, 39) == second);
    CHECK(photo.depth(40, 39) == Approx(15));
    CHECK(photo.area(first) == 100);
    CHECK(photo.id(59, 30) == first);
    CHECK(photo.draw_calls == 2 * 2);

    studio.set(first, Attributes{.z_order = 1, .size = {2, 1}});
    CHECK(studio.shoot().color(40, 39) == red_pixel);
    const NodeId child = studio.add_sprite({.color = blue}, {0, 0, 0}, {3, 1}, first);
    CHECK(studio.shoot().color(40, 39) == blue_pixel);
    studio.set(child, Attributes{.z_order = -1, .size = {3, 1}});
    photo = studio.shoot();
    CHECK(photo.color(40, 39) == red_pixel);
    CHECK(photo.color(65, 39) == blue_pixel);
}

TEST_CASE("a sprite shows its region of a texture upright") {
    Studio studio;
    const AssetId image = quarters(studio).image;
    const NodeId sprite = studio.add_sprite({.texture = image}, {-4, -4, 0}, {8, 8});
    const Photo whole = studio.shoot();
    CHECK(whole.color(5, 5) == red_pixel);
    CHECK(whole.color(5, 75) == blue_pixel);
    CHECK(whole.id(75, 75) == root_id);
    studio.set(sprite, Sprite{.texture = image, .region_origin = {0.75F, 0}, .region_size = {0.25F, 0.25F}});
    CHECK(studio.shoot().color(5, 75) == green_pixel);
}

TEST_CASE("particles follow the scene's clock and show in colour alone") {
    Studio studio;
    const Emitter spark{.max_particles = 1,
                        .lifespan = {10},
                        .start_color = {red},
                        .end_color = {red},
                        .start_size = {2},
                        .end_size = {2},
                        .started_at = 5};
    const NodeId node = studio.add(spark, {.position = {1, 0, 0}});
    studio.clock.time = 7;
    const Photo photo = studio.shoot();
    CHECK(photo.color(50, 20) == red_pixel);
    CHECK(photo.color(56, 20)[0] == Approx(100).margin(60));
    CHECK(photo.color(59, 29) == black_pixel);
    CHECK(photo.area(node) == 0);
    studio.clock.time = 8;
    CHECK(studio.shoot().color(50, 10) == red_pixel);
    studio.destroy(node);
    CHECK(studio.shoot().color(50, 10) == black_pixel);
}

TEST_CASE("pausing and resuming an emitter that has moved leaves its particles where they were born") {
    Studio studio;
    Emitter spark{.max_particles = 1,
                  .lifespan = {10},
                  .start_color = {red},
                  .end_color = {red},
                  .start_size = {2},
                  .end_size = {2}};
    const NodeId node = studio.add(spark, {.position = {1, 0, 0}});
    studio.clock.time = 2;
    REQUIRE(studio.shoot().color(50, 20) == red_pixel);

    studio.move(node, {-2, 0, 0});
    spark.paused_at = 2;
    studio.set(node, spark);
    studio.clock.time = 5;
    CHECK(studio.shoot().color(50, 20) == red_pixel);

    spark.paused_at.reset();
    spark.started_at = 3;
    studio.set(node, spark);
    studio.clock.time = 6;
    CHECK(studio.shoot().color(50, 10) == red_pixel);
}

}  // namespace diorama::test
