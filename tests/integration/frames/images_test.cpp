// Frames as files: over HTTP, as MJPEG, and from the CLI.
#include <spng.h>
#include <turbojpeg.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/integration/frames/studio.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;

std::string decode_png(const std::string& png) {
    const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> decoder{spng_ctx_new(0), spng_ctx_free};
    std::size_t size = 0;
    REQUIRE(spng_set_png_buffer(decoder.get(), png.data(), png.size()) == 0);
    REQUIRE(spng_decoded_image_size(decoder.get(), SPNG_FMT_RGBA8, &size) == 0);
    std::string pixels(size, '\0');
    REQUIRE(spng_decode_image(decoder.get(), pixels.data(), size, SPNG_FMT_RGBA8, 0) == 0);
    REQUIRE(spng_decode_chunks(decoder.get()) == 0);
    return pixels;
}

std::string decode_jpeg(const std::string& jpeg) {
    const std::unique_ptr<void, decltype(&tjDestroy)> decoder{tjInitDecompress(), tjDestroy};
    std::string pixels(std::size_t{64} * 32 * 4, '\0');
    REQUIRE(tjDecompress2(decoder.get(), reinterpret_cast<const unsigned char*>(jpeg.data()), jpeg.size(),
                          reinterpret_cast<unsigned char*>(pixels.data()), 64, 0, 32, TJPF_RGBA, 0) == 0);
    return pixels;
}

/// Checks the header, and returns the data.
std::string decode_npy(const std::string& npy, const std::string& type, const std::string& shape) {
    REQUIRE(npy.starts_with(std::string{"\x93NUMPY\x01\x00", 8}));
    const std::size_t start = 10 + static_cast<std::uint8_t>(npy[8]) + 256 * static_cast<std::uint8_t>(npy[9]);
    CHECK(start % 64 == 0);
    CHECK(npy[start - 1] == '\n');
    CHECK(npy.substr(10).starts_with("{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + ", }"));
    return npy.substr(start);
}

template <class Pixel>
Pixel pixel_at(const std::string& image, std::uint32_t x, std::uint32_t y) {
    const std::span bytes{reinterpret_cast<const std::uint8_t*>(image.data()), image.size()};
    if (bytes.size() != sizeof(Pixel) * 64 * 32) FAIL("the image has " << bytes.size() << " bytes");
    return Pixels<Pixel>{64, 32, bytes}.at(x, y);
}

bool alike(float one, float other) { return std::abs(one - other) < 1e-3F; }
bool alike(Vec3 one, Vec3 other) { return alike(one.x, other.x) && alike(one.y, other.y) && alike(one.z, other.z); }
bool alike(auto one, auto other) { return one == other; }

template <class Pixel>
std::size_t wrong_pixels(const std::string& image, Pixel crate, Pixel elsewhere) {
    std::size_t wrong = 0;
    for (std::uint32_t y = 0; y < 32; ++y) {
        for (std::uint32_t x = 0; x < 64; ++x) {
            wrong += alike(pixel_at<Pixel>(image, x, y), on_crate(x, y) ? crate : elsewhere) ? 0 : 1;
        }
    }
    return wrong;
}

int jpeg_error(const std::string& jpeg, std::uint32_t x, std::uint32_t y, Rgba8 wanted) {
    const auto got = pixel_at<Rgba8>(decode_jpeg(jpeg), x, y);
    return std::max(
        {std::abs(got.red - wanted.red), std::abs(got.green - wanted.green), std::abs(got.blue - wanted.blue)});
}

std::string read_file(const std::string& path) {
    std::ifstream file{path, std::ios::binary};
    return {std::istreambuf_iterator<char>{file}, {}};
}

class MjpegViewer {
public:
    explicit MjpegViewer(const Daemon& daemon, const std::string& size = "width=64&height=32")
        : socket_{daemon.address()} {
        socket_.write(http_request_text(
            "GET", "/v1/scenes/lab/mjpeg?camera=eye&background=0,0,1&jpeg_quality=95&rate=1000&" + size));
        const auto head = socket_.read_through("\r\n\r\n");
        REQUIRE_THAT(head, Contains("200 OK") && Contains("multipart/x-mixed-replace; boundary=diorama-frame"));
        CHECK_THAT(head, !Contains("Content-Length"));
        REQUIRE(socket_.read(part_head.size()) == part_head);
    }

    /// As in a browser, an image counts once the next part has begun. Empty at the end of the stream.
    std::string next() {
        const auto part = socket_.read_through("\r\n" + std::string{part_head});
        return part.empty() ? part : part.substr(0, part.size() - part_head.size() - 2);
    }

private:
    static constexpr std::string_view part_head = "--diorama-frame\r\nContent-Type: image/jpeg\r\n\r\n";
    Socket socket_;
};

TEST_CASE("every output in every format holds the pixels that geometry predicts") {
    const Studio studio;
    const auto png = studio.frame("");
    CHECK(png.header("content-type") == "image/png");
    CHECK(wrong_pixels(decode_png(png.body), crate_color, blue) == 0);
    CHECK(wrong_pixels(studio.frame("format=raw&samples=1").body, crate_color, blue) == 0);
    CHECK(wrong_pixels(decode_npy(studio.frame("format=npy").body, "|u1", "(32, 64, 4)"), crate_color, blue) == 0);

    const auto jpeg = studio.frame("format=jpeg&jpeg_quality=95");
    CHECK(jpeg.header("content-type") == "image/jpeg");
    CHECK(jpeg_error(jpeg.body, 15, 7, crate_color) < 12);
    CHECK(jpeg_error(jpeg.body, 15, 24, blue) < 12);

    const auto crate = studio.daemon.get("/v1/scenes/lab/nodes/crate").json()["id"].get<std::uint64_t>();
    const auto both_ways = [&](const std::string& output, const std::string& type, const std::string& shape) {
        auto raw_image = studio.frame("format=raw&output=" + output).body;
        CHECK(decode_npy(studio.frame("output=" + output).body, type, shape) == raw_image);
        return raw_image;
    };
    CHECK(wrong_pixels(both_ways("depth", "<f4", "(32, 64)"), 9.0F, 0.0F) == 0);
    CHECK(wrong_pixels(both_ways("ids", "<u8", "(32, 64)"), crate, std::uint64_t{0}) == 0);
    CHECK(wrong_pixels(both_ways("normals", "<f4", "(32, 64, 3)"), Vec3{0, 0, 1}, Vec3{0}) == 0);
}

TEST_CASE("a frame shows the last acknowledged batch and names its revision and camera") {
    const Studio studio;
    for (int z = 1; z <= 4; ++z) {
        studio.move_crate(z);
        const auto frame = studio.frame("output=depth&format=raw");
        CHECK(pixel_at<float>(frame.body, 15, 7) == near_to(9 - z));
        CHECK(frame.header("diorama-revision") == studio.daemon.get("/v1/scenes/lab").json()["revision"].dump());
        CHECK(frame.header("diorama-camera-to-world") == "[1,0,0,0,0,1,0,0,0,0,1,0,0,0,10,1]");
    }
}

TEST_CASE("a request can give its own viewpoint lens and background") {
    const Studio studio;
    const auto get = [&](const std::string& query) {
        return studio.daemon.get("/v1/scenes/lab/frame?width=64&height=32&" + query);
    };
    // From 6 to the right of the crate, its near face is 5 away and 2 wide, which is 4 pixels at this focal length.
    const auto pinhole = get("position=2,2,0&target=-4,2,0&intrinsics=10,10,8,20&output=depth&format=raw");
    CHECK(pinhole.header("diorama-intrinsics") == "[10,10,8,20]");
    CHECK(pixel_at<float>(pinhole.body, 6, 18) == near_to(5));
    CHECK(pixel_at<float>(pinhole.body, 9, 21) == near_to(5));
    CHECK(pixel_at<float>(pinhole.body, 10, 21) == 0);

    const auto clear = decode_png(get("position=0,0,10&orientation=0,0,0,1&view_height=8&background=transparent").body);
    CHECK(pixel_at<Rgba8>(clear, 15, 7) == crate_color);
    CHECK(pixel_at<Rgba8>(clear, 40, 7).alpha == 0);

    CHECK(pixel_at<Rgba8>(get("format=raw").body, 32, 16) == crate_color);
    const auto eye = studio.daemon.get("/v1/scenes/lab/nodes/eye").json()["id"].dump();
    CHECK(wrong_pixels(get("output=depth&format=raw&camera=" + eye).body, 9.0F, 0.0F) == 0);
}

TEST_CASE("a frame that cannot be drawn is refused with its cause") {
    const Studio studio;
    const std::vector<std::array<std::string, 3>> refusals{
        {"output=depth&format=png", "invalid_argument", "npy or raw"},
        {"output=heat", "invalid_argument", "color, depth, ids or normals"},
        {"width=0", "invalid_argument", "width"},
        {"width=-3", "invalid_argument", "whole number"},
        {"samples=2", "invalid_argument", "1 or 4"},
        {"width=9000&height=1", "limit_exceeded", "8192"},
        {"width=8000&height=8000", "limit_exceeded", "pixels in a frame"},
        {"target=1,2,3", "invalid_argument", "needs a position"},
        {"position=1,2", "invalid_argument", "three numbers"},
        {"position=0,0,0", "invalid_argument", "must differ"},
        {"fov_y=40&view_height=2", "invalid_argument", "cannot go with"},
        {"exposure=nan", "invalid_argument", "a number"},
        {"camera=nobody", "not_found", "nobody"}};
    for (const auto& [query, code, cause] : refusals) {
        CAPTURE(query);
        const auto answer = studio.daemon.get("/v1/scenes/lab/frame?" + query);
        CHECK(answer.error_code() == code);
        CHECK_THAT(answer.body, Contains(cause));
    }
    CHECK(studio.daemon.get("/v1/scenes/nowhere/frame").error_code() == "not_found");
    CHECK(studio.daemon.get("/v1/scenes/lab/mjpeg?camera=nobody").error_code() == "not_found");
    CHECK(studio.daemon.get("/v1/scenes/lab/mjpeg?rate=0").error_code() == "invalid_argument");
    CHECK(studio.frames_drawn() == 0);
    CHECK(wait_until([&] { return studio.daemon.metric("diorama_render_queue") == 0; }));
}

TEST_CASE("MJPEG sends an image for each change and ends with its scene or its viewer") {
    Studio studio;
    const double connections = 1;  // The request for the metric itself.
    {
        MjpegViewer viewer{studio.daemon};
        CHECK(jpeg_error(viewer.next(), 15, 7, crate_color) < 12);
        studio.daemon.apply("lab", R"([{"op": "set", "node": "crate", "visible": false}])");
        CHECK(jpeg_error(viewer.next(), 15, 7, blue) < 12);
        CHECK(studio.frames_drawn() == 2);
    }
    CHECK(wait_until([&] { return studio.daemon.metric("diorama_connections") == connections; }));

    MjpegViewer viewer{studio.daemon};
    CHECK_FALSE(viewer.next().empty());
    SECTION("the scene is deleted") { studio.daemon.request("DELETE", "/v1/scenes/lab"); }
    SECTION("the daemon stops") { CHECK(studio.daemon.stop() == 0); }
    CHECK(viewer.next().empty());
}

TEST_CASE("an MJPEG viewer that stops reading misses frames and then gets the newest") {
    constexpr int changes = 100;
    const Studio studio;
    MjpegViewer viewer{studio.daemon, "width=2048&height=1024&samples=1"};
    const auto first = viewer.next();
    for (int change = 1; change <= changes; ++change) {
        studio.daemon.apply("lab", R"([{"op": "translate", "node": "crate", "by": [0.01, 0, 0]}])");
        // The queue is in order, so this waits for whatever the stream has asked for.
        REQUIRE(studio.frame("output=depth").status == 200);
    }
    CHECK(studio.frames_drawn() - changes < changes / 4.0);

    studio.move_crate(0);
    int stale = 0;
    for (auto image = viewer.next(); !image.empty() && image != first; image = viewer.next()) ++stale;
    CHECK(stale < changes / 4);
}

TEST_CASE("the daemon says which device draws and takes the one that it is told to") {
    const auto listing = run(program_path("dioramad"), {"devices"});
    const Studio studio;
    const auto renderer = studio.daemon.get("/v1/renderer").json();
    CHECK_THAT(listing.out, Contains(renderer["device"]["name"].get<std::string>()));
    CHECK(std::ranges::count(renderer["devices"], renderer["device"]) == 1);

    const Studio chosen{{"--render-device", renderer["device"]["index"].dump()}};
    CHECK(chosen.daemon.get("/v1/renderer").json()["device"] == renderer["device"]);

    const Studio strict{{"--no-software-render"}};
    if (renderer["device"]["software"].get<bool>()) {
        CHECK_THAT(strict.frame("").body, Contains("software rendering is forbidden"));
    } else {
        CHECK(strict.frame("").status == 200);
    }
}

TEST_CASE("a daemon that cannot draw serves scenes and answers a frame with the reason") {
    const auto check_refuses = [](const Studio& studio, const std::string& reason) {
        const auto frame = studio.frame("");
        CHECK(frame.error_code() == "unavailable");
        CHECK_THAT(frame.body, Contains(reason));
        CHECK_THAT(studio.daemon.get("/v1/scenes/lab/mjpeg").body, Contains(reason));
        CHECK_THAT(studio.daemon.get("/v1/renderer").json()["reason"].get<std::string>(), Contains(reason));

        auto client = studio.connect();
        const auto before = client.sync().value();
        CHECK_THAT(render(client, {{depth_shot()}, put_crate_at(1)}).error().message, Contains(reason));
        CHECK(client.sync().value() == before);
        CHECK(client.apply(put_crate_at(1)));
    };
    const TempDir empty;
    check_refuses(Studio{{}, {{"__EGL_VENDOR_LIBRARY_FILENAMES", empty.file("none.json")}}}, "no driver");
    check_refuses(Studio{{"--no-render"}}, "--no-render");
    const Studio misnamed{{"--render-device", "abacus"}};
    CHECK(wait_until([&] { return misnamed.daemon.log().find("abacus") != std::string::npos; }));
    check_refuses(misnamed, "abacus");
}

TEST_CASE("the CLI writes a still in the format that its name asks for") {
    const Studio studio;
    const TempDir folder;
    const auto draw = [&](const std::string& file, Arguments more = {}) {
        more.insert(more.begin(),
                    {"render", "lab", file, "--camera", "eye", "--size", "64x32", "--background", "0,0,1"});
        return studio.daemon.cli(more);
    };
    CHECK_THAT(draw(folder.file("a.png")).out, Contains("64x32"));
    CHECK(wrong_pixels(decode_png(read_file(folder.file("a.png"))), crate_color, blue) == 0);
    draw(folder.file("a.JPG"), {"--jpeg-quality", "95"});
    CHECK(jpeg_error(read_file(folder.file("a.JPG")), 15, 7, crate_color) < 12);
    CHECK(wrong_pixels(draw("-", {"--output", "depth", "--format", "raw"}).out, 9.0F, 0.0F) == 0);

    const auto check_fails = [](const Finished& finished, const std::string& cause) {
        CHECK(finished.status == 1);
        CHECK_THAT(finished.err, Contains(cause));
    };
    check_fails(draw(folder.file("b.png"), {"--output", "depth"}), "npy or raw");
    check_fails(draw(folder.file("b.gif")), "must end in");
    check_fails(draw(folder.file("b.png"), {"--frames", "2"}), "%04d");
    check_fails(draw(folder.file("missing/b.png")), "cannot write");
    CHECK_FALSE(std::filesystem::exists(folder.file("b.png")));
}

TEST_CASE("the CLI steps a manual scene through a sequence and samples a live one") {
    const Studio studio;
    // A film that is held up takes its frames in a rush, and even then a tick must fall between them.
    studio.furnish("live", R"({"clock": "realtime", "tick_rate": 1000})");
    const TempDir folder;
    const auto film = [&](const std::string& scene, Arguments more) {
        studio.daemon.apply(scene, R"([{"op": "run_action", "node": "crate",
            "action": {"type": "move_by", "duration": 100, "value": [0, 0, -100]}}])");
        more.insert(more.begin(), {"render", scene, folder.file(scene + "-%03d.raw"), "--size", "64x32", "--output",
                                   "depth", "--frames", "5"});
        const auto finished = studio.daemon.cli(more);
        CHECK(finished.status == 0);
        CHECK_THAT(finished.err, Contains("frame 5 of 5"));
    };
    const auto depth = [&](const std::string& scene, int frame, std::uint32_t x, std::uint32_t y) {
        return pixel_at<float>(read_file(folder.file(scene + "-00" + std::to_string(frame) + ".raw")), x, y);
    };
    film("lab", {"--camera", "eye", "--fps", "4"});
    for (int frame = 0; frame < 5; ++frame) CHECK(depth("lab", frame, 15, 7) == near_to(9 + frame * 0.25));

    // With no camera, the first frame's viewpoint is kept. Framing anew would follow the crate, at one distance.
    film("lab", {"--fps", "30"});
    CHECK(std::abs(depth("lab", 4, 32, 16) - depth("lab", 0, 32, 16)) > 0.01F);

    film("live", {"--camera", "eye", "--fps", "20"});
    CHECK(depth("live", 4, 15, 7) > depth("live", 0, 15, 7));
}

TEST_CASE("a viewer's token films a live scene and is told that it cannot step a manual one") {
    const Daemon daemon{{"--auth"}};
    TempDir folder;
    const auto as_admin = [&](Arguments words) {
        words.insert(words.begin(), {"--token-file", daemon.data_dir() + "/admin-token"});
        const auto finished = daemon.cli(words);
        REQUIRE(finished.status == 0);
        return finished.out;
    };
    as_admin({"scenes", "create", "live"});
    as_admin({"scenes", "create", "manual", "--clock", "manual"});
    const auto viewer = folder.write("token", as_admin({"token", "create", "vi", "--role", "viewer"}));
    const auto film = [&](const std::string& scene) {
        return daemon.cli({"--token-file", viewer, "render", scene, folder.file(scene + "-%d.raw"), "--size", "8x4",
                           "--frames", "2"});
    };

    CHECK(film("live").status == 0);
    CHECK(read_file(folder.file("live-1.raw")).size() == std::size_t{8} * 4 * 4);
    CHECK_THAT(film("manual").err, Contains("forbidden"));
}

}  // namespace
}  // namespace diorama::testing
