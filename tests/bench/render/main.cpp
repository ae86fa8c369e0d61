// The render group: ten thousand moving cubes, beside OpenSceneGraph.

#include <fmt/core.h>
#include <spng.h>

#include <diorama/client_frames.hpp>
#include <glm/ext/quaternion_trigonometric.hpp>

#include "server/frames/image_encoding.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/bench/render/cubes.hpp"
#include "tests/support/daemon.hpp"

namespace diorama::bench {

std::vector<Pose> cube_poses(int frame) {
    constexpr std::size_t columns = 125;
    const auto time = static_cast<float>(frame) / 10;
    std::vector<Pose> poses;
    for (std::size_t cube = 0; cube < cube_count; ++cube) {
        const std::size_t row = cube / columns;
        const auto phase = static_cast<float>(cube);
        poses.push_back(
            {{static_cast<float>(cube % columns) - 62, static_cast<float>(row) - 39.5F, std::sin(phase + time)},
             glm::angleAxis(phase + time, glm::normalize(Vec3{std::sin(phase), 1, std::cos(phase)}))});
    }
    return poses;
}

namespace {

constexpr int warm_up_frames = 2;
constexpr int timed_frames = 21;

Shot plain_shot() {
    return {.pose = Pose{.position = {0, 0, eye_distance}},
            .lens = Camera{.fov_y = fov_y},
            .width = frame_width,
            .height = frame_height,
            .images = {{RenderOutput::color, ImageFormat::raw}},
            .samples = 1,
            .background = {0, 0, 1, 1},
            .environment = 0,
            .shadows = false,
            .tone_mapping = false};
}

/// A client of the real daemon, with its journal on. A frame's time includes sending the poses and fetching the pixels.
class DioramaRenderer final : public CubeRenderer {
public:
    DioramaRenderer(const testing::Daemon& daemon, std::string scene, Shot shot = plain_shot())
        : client_{Client::connect({.server = daemon.url(),
                                   .scene = std::move(scene),
                                   .create = SceneSettings{ClockKind::manual},
                                   .subscribe = false})
                      .value()},
          shot_{std::move(shot)} {
        client_.apply({op::Attach{root_id, {.data = Light{.kind = LightKind::directional, .intensity = 3}}}}).value();
        cubes_ = add_cubes(std::vector<Vec3>(cube_count));
    }

    void add_unseen_cubes(std::size_t count) {
        for (std::size_t layer = 0; layer < count / cube_count; ++layer) {
            std::vector<Vec3> positions;
            for (const Pose& pose : cube_poses(0)) {
                positions.push_back(pose.position + Vec3{0, 0, 2 * eye_distance + static_cast<float>(layer)});
            }
            add_cubes(std::move(positions));
        }
    }

    Rgba draw(const std::vector<Pose>& poses) override {
        op::SetMany set{cubes_};
        for (const Pose& pose : poses) {
            set.positions.push_back(pose.position);
            set.orientations.push_back(pose.orientation);
        }
        Rendering frame = render(client_, {.shots = {shot_}, .batch = Batch{std::move(set)}}).value();
        draw_calls = frame.pictures[0].draw_calls;
        return std::move(frame.pictures[0].images[0].data);
    }

    std::uint32_t draw_calls = 0;

private:
    std::vector<NodeId> add_cubes(std::vector<Vec3> positions) {
        auto nodes = client_.apply({op::CreateMany{.positions = std::move(positions)}}).value().created;
        Batch meshes;
        for (const NodeId node : nodes) meshes.emplace_back(op::Attach{node, {.data = Mesh{.size = Vec3{cube_side}}}});
        client_.apply(std::move(meshes)).value();
        return nodes;
    }

    Client client_;
    Shot shot_;
    std::vector<NodeId> cubes_;
};

/// The two light their cubes differently, so only where the cubes are can be compared.
void check_same_cubes(const Rgba& ours, const Rgba& theirs) {
    check(ours.size() == theirs.size(), "the frames have one size");
    std::size_t covered = 0;
    std::size_t different = 0;
    for (std::size_t red = 0; red < ours.size(); red += 4) {
        const auto shows_cube = [&](const Rgba& pixels) { return pixels[red] > 0 || pixels[red + 2] < 255; };
        covered += shows_cube(theirs) ? 1 : 0;
        different += shows_cube(ours) != shows_cube(theirs) ? 1 : 0;
    }
    check(covered > ours.size() / 4 / 3, "cubes cover a third of the frame");
    check(different < covered / 100, fmt::format("both draw the same cubes, but {} pixels differ", different));
}

/// The median milliseconds of each renderer, from interleaved frames. `compare` is given each round's frames.
std::array<double, 2> race(CubeRenderer& first, CubeRenderer& second, void (*compare)(const Rgba&, const Rgba&)) {
    std::array<std::vector<double>, 2> times;
    for (int frame = -warm_up_frames; frame < timed_frames; ++frame) {
        const auto poses = cube_poses(frame);
        std::array<Rgba, 2> pixels;
        for (std::size_t side = 0; side < 2; ++side) {
            const double seconds = wall_seconds([&] { pixels[side] = (side == 0 ? first : second).draw(poses); });
            if (frame >= 0) times[side].push_back(seconds * 1e3);
        }
        compare(pixels[0], pixels[1]);
    }
    return {median(times[0]), median(times[1])};
}

using Spng = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

std::size_t encode_with_spng(const Rgba& pixels) {
    const Spng context{spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free};
    spng_ihdr header{frame_width, frame_height, 8, SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(context.get(), &header);
    int error = spng_encode_image(context.get(), pixels.data(), pixels.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    check(error == 0, "spng encodes the frame");
    std::size_t size = 0;
    std::free(spng_get_png_buffer(context.get(), &size, &error));
    return size;
}

Rgba decode_with_spng(const std::vector<std::uint8_t>& png, std::size_t bytes) {
    const Spng context{spng_ctx_new(0), spng_ctx_free};
    spng_set_png_buffer(context.get(), png.data(), png.size());
    Rgba pixels(bytes);
    check(spng_decode_image(context.get(), pixels.data(), bytes, SPNG_FMT_RGBA8, 0) == 0, "spng reads our PNG");
    return pixels;
}

void add_png(Report& report, const Rgba& pixels) {
    std::vector<double> ours;
    std::vector<double> theirs;
    std::vector<std::uint8_t> png;
    std::size_t spng_bytes = 0;
    for (int repeat = 0; repeat < 7; ++repeat) {
        Picture picture{.width = frame_width,
                        .height = frame_height,
                        .images = {{{RenderOutput::color, ImageFormat::raw}, pixels}}};
        ours.push_back(1e3 * cpu_seconds([&] { server::encode_images(picture, {.images = {ImageKind{}}}).value(); }));
        theirs.push_back(1e3 * cpu_seconds([&] { spng_bytes = encode_with_spng(pixels); }));
        png = std::move(picture.images[0].data);
    }
    check(decode_with_spng(png, pixels.size()) == pixels, "our PNG holds the frame");
    report.add("png_ms_over_spng", median(ours) / median(theirs), at_most(0.2),
               fmt::format("{:.1f} ms and {} KiB, spng {:.0f} ms and {} KiB", median(ours), png.size() / 1024,
                           median(theirs), spng_bytes / 1024));
}

void measure(Report& report) {
    const testing::Daemon daemon;
    DioramaRenderer plain{daemon, "plain"};
    if (report.wants({"cubes_x", "cubes_draw_calls"})) {
        const auto [ours, osg] = race(plain, *make_osg_renderer(), check_same_cubes);
        report.add("cubes_x", osg / ours, at_least(1.3), fmt::format("{:.1f} ms a frame, OSG {:.1f}", ours, osg));
        report.add("cubes_draw_calls", plain.draw_calls, at_most(4), "OSG makes one for each cube");
    }
    if (report.wants({"culled_slowdown"})) {
        DioramaRenderer crowded{daemon, "crowded"};
        crowded.add_unseen_cubes(990'000);
        const auto [with, without] = race(crowded, plain, [](const Rgba& left, const Rgba& right) {
            check(left == right, "cubes outside the view change no pixel");
        });
        report.add("culled_slowdown", with / without, at_most(1.3),
                   fmt::format("{:.1f} ms with 990,000 still cubes behind the camera, {:.1f} without", with, without));
    }
    if (report.wants({"png_ms_over_spng"})) add_png(report, plain.draw(cube_poses(0)));
    if (report.wants({"default_quality_ms"})) {
        const Shot view = plain_shot();
        DioramaRenderer best{daemon, "best", {.pose = view.pose, .lens = view.lens, .images = view.images}};
        const auto times = race(best, plain, [](const Rgba& left, const Rgba& right) {
            check(left.size() == right.size() && left != right, "quality changes the frame");
        });
        report.add("default_quality_ms", times[0], {}, "4 samples, a shadow, environment light and tone mapping");
    }
}

}  // namespace
}  // namespace diorama::bench

int main(int argc, char** argv) try {
    diorama::bench::Report report{argc, argv};
    diorama::bench::measure(report);
    report.print();
} catch (const std::exception& failure) {
    diorama::bench::check(false, failure.what());
}
