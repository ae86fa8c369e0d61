// Import and export through the real daemon: the CLI, HTTP and the C++ client.
#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <diorama/client_models.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/daemon.hpp"

namespace diorama::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

/// One triangle on the node "sail", with a clip "hoist".
std::string sail_model(const std::string& uri, const std::string& more = {}) {
    return R"({"asset": {"version": "2.0"}, )" + more + R"( "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "sail", "mesh": 0, "translation": [0, 0, 2]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "animations": [{"name": "hoist", "samplers": [{"input": 1, "output": 2}],
                        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3},
                      {"bufferView": 0, "byteOffset": 8, "componentType": 5126, "type": "SCALAR", "count": 2},
                      {"bufferView": 0, "byteOffset": 12, "componentType": 5126, "type": "VEC3", "count": 2}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"byteLength": 36, "uri": )" +
           nlohmann::json(uri).dump() + "}]}";
}

std::string sail_buffer() {
    const std::array<float, 9> corners{0, 0, 0, 1, 0, 0, 0, 1, 0};
    return {reinterpret_cast<const char*>(corners.data()), sizeof corners};
}

const std::string embedded = "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA";
const Headers as_glb{{"content-type", "model/gltf-binary"}};

struct Dock {
    [[nodiscard]] nlohmann::json stats(const std::string& scene) const {
        return daemon.get("/v1/scenes/" + scene + "/stats").json();
    }

    Finished ok(const Arguments& arguments) {
        auto finished = daemon.cli(arguments);
        INFO(finished.err);
        REQUIRE(finished.status == 0);
        return finished;
    }

    std::string refused(const Arguments& arguments) {
        auto finished = daemon.cli(arguments);
        CHECK(finished.status == 1);
        return std::move(finished.err);
    }

    Daemon daemon;
    TempDir folder;
};

TEST_CASE_METHOD(Dock, "the CLI imports a model with its side files and it survives a crash") {
    fs::create_directory(folder.path() / "data");
    folder.write("data/a+b ❤ 100%.bin", sail_buffer());
    const std::string uri = GENERATE("data/a+b%20%E2%9D%A4%20100%25.bin", "./data\\a+b ❤ 100%.bin");
    const auto model = folder.write("boat.gltf", "\xEF\xBB\xBF" + sail_model(uri, R"("extensionsUsed": ["X_fog"],)"));
    const auto finished = ok({"import", "sea", model});
    CHECK_THAT(finished.err, Contains("(files: 2)") && Contains("warning") && Contains("X_fog"));
    ok({"import", "sea", model, "--parent", "/boat.gltf/sail", "--name", "flag"});

    daemon.kill();
    daemon.start();
    CHECK(stats("sea")["revision"] >= 2);
    CHECK(stats("sea")["triangles"] == 2);
    CHECK(stats("sea")["bounds"] == nlohmann::json::parse("[[0, 0, 2], [1, 1, 4]]"));
    ok({"get", "sea", "/boat.gltf/sail/flag/sail"});
    ok({"play", "sea", "hoist", "--node", "flag"});
}

TEST_CASE_METHOD(Dock, "the CLI reads no side file from outside the folder of the model") {
    const std::string outside = folder.write("outside.bin", sail_buffer());
    fs::create_directory(folder.path() / "out");
    fs::create_symlink(outside, folder.path() / "out/link.bin");
    fs::create_directory_symlink(folder.path(), folder.path() / "out/up");
    for (const std::string& uri :
         {outside, "file://" + outside, daemon.url() + "/healthz", std::string{"../outside.bin"},
          std::string{"%2E%2E%2Foutside.bin"}, std::string{"..\\outside.bin"}, std::string{"link.bin"},
          std::string{"up/outside.bin"}, std::string{"a%00.bin"}}) {
        CAPTURE(uri);
        CHECK_THAT(refused({"import", "sea", folder.write("out/boat.gltf", sail_model(uri))}),
                   Contains("forbidden") && Contains("own folder"));
    }
    REQUIRE(mkfifo(folder.file("pipe").c_str(), 0600) == 0);
    CHECK_THAT(refused({"import", "sea", folder.write("boat.gltf", sail_model("pipe"))}),
               Contains("not a regular file"));
    CHECK_THAT(refused({"import", "sea", folder.write("boat.gltf", sail_model("lost.bin"))}), Contains("lost.bin"));
    CHECK_THAT(refused({"import", "sea", folder.path()}), Contains("cannot read"));
    CHECK(daemon.get("/v1/scenes/sea").status == 404);
}

TEST_CASE_METHOD(Dock, "a missing side file stops an import only if the model uses it") {
    ok({"import", "sea", folder.write("boat.gltf", sail_model(embedded, R"("images": [{"uri": "unused.png"}],)"))});
    CHECK_THAT(refused({"import", "sea", folder.write("boat.gltf", sail_model("lost%20one.bin"))}),
               Contains("cannot read the side file") && Contains("lost one.bin"));
    CHECK(stats("sea")["triangles"] == 1);
}

TEST_CASE_METHOD(Dock, "a refused import changes nothing") {
    daemon.create_scene("sea");
    const auto needy = folder.write("needy.gltf", sail_model(embedded, R"("extensionsRequired": ["X_fog"],)"));
    CHECK_THAT(refused({"import", "sea", needy}), Contains("unsupported") && Contains("X_fog"));
    const auto boat = folder.write("boat.gltf", sail_model(embedded));
    CHECK_THAT(refused({"import", "sea", boat, "--parent", "pier"}), Contains("not_found") && !Contains("command"));
    CHECK(daemon
              .request("POST", "/v1/scenes/sea/import", sail_model(embedded, R"("extensionsRequired": ["X_fog"],)"),
                       as_glb)
              .status == 422);
    CHECK(stats("sea")["revision"] == 0);
}

TEST_CASE_METHOD(Dock, "an image that is cut short is refused before anything can draw with it") {
    daemon.create_scene("sea");
    const std::string png = daemon.get("/v1/scenes/sea/frame?width=64&height=64").body;
    const auto cut = folder.write("cut.png", png.substr(0, png.size() / 2));
    auto model =
        nlohmann::json::parse(sail_model(embedded, R"("images": [{"uri": "cut.png"}], "textures": [{"source": 0}],
        "materials": [{"emissiveTexture": {"index": 0}}],)"));
    model["meshes"][0]["primitives"][0]["material"] = 0;
    CHECK_THAT(refused({"import", "sea", folder.write("boat.gltf", model.dump())}), Contains("images[0]"));

    const std::string id = ok({"asset", "upload", cut}).out.substr(0, 64);
    const auto attach = R"([{"op": "attach", "node": "/", "entity": {"type": "sprite", "texture": ")" + id + "\"}}]";
    CHECK_THAT(daemon.post("/v1/scenes/sea/commands", attach).body, Contains("a plain file"));
}

TEST_CASE_METHOD(Dock, "the CLI exports a subtree in place and a failure leaves the old file") {
    ok({"create", "sea", "pier", "position=5,0,0"});
    ok({"import", "sea", folder.write("boat.gltf", sail_model(embedded)), "--parent", "pier"});
    const auto out = folder.write("out.glb", "old");
    CHECK_THAT(refused({"export", "sea", out, "--node", "mast"}), Contains("not_found"));
    CHECK_THAT(refused({"export", "sea", folder.file("none/out.glb")}), Contains("cannot write"));
    CHECK(fs::file_size(out) == 3);

    const auto report = nlohmann::json::parse(ok({"export", "sea", out, "--node", "sail", "--json"}).out);
    CHECK(report["bytes"] == fs::file_size(out));
    CHECK(std::distance(fs::directory_iterator{folder.path()}, {}) == 2);
    ok({"import", "copy", out});
    CHECK(stats("copy")["nodes"] == 3);
    CHECK(stats("copy")["bounds"] == stats("sea")["bounds"]);
}

TEST_CASE_METHOD(Dock, "HTTP imports a self-contained model and exports a glb") {
    daemon.create_scene("sea");
    daemon.create_scene("copy", R"({"in_memory": true})");
    const auto imported =
        daemon.post("/v1/scenes/sea/import?name=boat", sail_model(embedded, R"("extensionsUsed": ["X_fog"],)"));
    REQUIRE(imported.status == 200);
    CHECK(imported.json()["created"].size() == 2);
    CHECK(imported.json()["warnings"].size() == 1);
    daemon.apply("sea", R"([{"op": "attach", "node": "boat", "entity": {"type": "emitter"}}])");

    const auto exported = daemon.get("/v1/scenes/sea/export?node=boat");
    CHECK(exported.header("content-type") == "model/gltf-binary");
    CHECK(exported.header("diorama-revision") == "2");
    CHECK_THAT(exported.header("diorama-warnings"), Contains("emitters"));
    CHECK(daemon.request("POST", "/v1/scenes/copy/import", exported.body, as_glb).status == 200);
    CHECK(stats("copy")["bounds"] == stats("sea")["bounds"]);
}

TEST_CASE_METHOD(Dock, "HTTP refuses forms and side files and missing scenes") {
    daemon.create_scene("sea");
    for (const char* type : {"text/plain", "application/x-www-form-urlencoded", "multipart/form-data", ""}) {
        CHECK(daemon.request("POST", "/v1/scenes/sea/import", sail_model(embedded), {{"content-type", type}}).status ==
              415);
    }
    const auto named = daemon.post("/v1/scenes/sea/import", sail_model(folder.write("sail.bin", sail_buffer())));
    CHECK(named.json()["error"]["field"] == "buffers[0].uri");
    CHECK(daemon.post("/v1/scenes/sea/import", "").error_code() == "malformed");
    CHECK(daemon.post("/v1/scenes/lake/import", sail_model(embedded)).status == 404);
    CHECK(daemon.get("/v1/scenes/lake/export").status == 404);
    CHECK(stats("sea")["revision"] == 0);
}

TEST_CASE_METHOD(Dock, "a client sees its import at once and its export holds its earlier batches") {
    auto scene = Client::connect({.server = daemon.url(), .scene = "sea", .create = SceneSettings{}}).value();
    folder.write("sail.bin", sail_buffer());
    const ModelFiles files = read_model_files(folder.write("boat.gltf", sail_model("sail.bin"))).value();
    std::uint64_t sent = 0;
    const auto boat =
        import_model(scene, files, {.progress = [&](std::uint64_t done, std::uint64_t) { sent = done; }}).value();
    CHECK(sent == files.model.size() + sail_buffer().size());
    CHECK(scene.read([](const Tree& tree) { return tree.find("sail")->parent()->id(); }) == boat.group());

    scene.submit({op::Set{boat.group(), {.name = "ship"}}}).value();
    const ExportedModel exported = export_model(scene).value();
    CHECK(raw(exported.revision) == raw(boat.receipt.revision) + 1);
    import_model(scene, {"again", exported.glb}).value();
    CHECK(scene.read([](const Tree& tree) { return bool{tree.find("/again/ship/sail")}; }));
    CHECK(import_model(scene, {"bare", files.model}).error().code == Errc::not_found);
}

}  // namespace
}  // namespace diorama::testing
