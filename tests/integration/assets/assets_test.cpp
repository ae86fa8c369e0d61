#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <diorama/client_assets.hpp>
#include <diorama/limits.hpp>
#include <diorama/recording.hpp>
#include <nlohmann/json.hpp>

#include "server/store/sqlite.hpp"
#include "tests/support/daemon.hpp"
#include "tests/support/raw_peer.hpp"
#include "tests/unit/assets/samples.hpp"

namespace diorama::testing {
namespace {

using Json = nlohmann::json;
using Steps = std::vector<std::uint64_t>;

constexpr std::size_t chunk = limits::asset_chunk_bytes;

std::string text_of(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }

Client join(const Daemon& daemon, std::string scene = "lab", SceneSettings settings = {.clock = ClockKind::manual}) {
    return Client::connect({.server = daemon.url(), .scene = std::move(scene), .create = settings}).value();
}

Batch show(const std::string& path, EntityData data) {
    return {op::Ensure{path}, op::Attach{path, {.data = std::move(data)}}};
}

HttpAnswer post_file(const Daemon& daemon, const Bytes& bytes) {
    return daemon.request("POST", "/v1/assets", text_of(bytes), {{"content-type", "application/octet-stream"}});
}

double assets_in(const Daemon& daemon) { return daemon.metric("diorama_assets"); }

/// Returns once a collection that began after the call has ended, for a daemon with a short grace time.
void let_collector_run(const Daemon& daemon) {
    // Asking for the asset itself would start its grace time again, and the first may go in a pass under way.
    for (const std::uint32_t seed : {1U, 2U}) {
        const double before = daemon.metric("diorama_assets_collected_total");
        REQUIRE(post_file(daemon, noise(16, seed)).status == 200);
        REQUIRE(wait_until([&] { return daemon.metric("diorama_assets_collected_total") > before; }));
    }
}

/// For a daemon that has stopped.
std::unique_ptr<server::sqlite::Connection> database_of(const Daemon& daemon) {
    using server::sqlite::Connection;
    return Connection::open(daemon.data_dir() + "/diorama.db", Connection::Mode::write).value();
}

Finished dioramad(const Arguments& arguments) { return run(program_path("dioramad"), arguments); }

}  // namespace

TEST_CASE("a large asset travels in chunks and only once and survives a crash") {
    Daemon daemon;
    Client client = Client::connect({.server = daemon.url()}).value();
    const Bytes bytes = noise(3 * chunk + 5);
    Steps steps;
    const auto note = [&](std::uint64_t done, std::uint64_t /*total*/) { steps.push_back(done); };
    const AssetId id = upload(client, bytes, note).value();
    CHECK(std::exchange(steps, {}) == Steps{0, chunk, 2 * chunk, 3 * chunk, bytes.size()});

    daemon.kill();
    daemon.start();
    CHECK(upload(client, bytes, note).value() == id);
    CHECK(steps == Steps{bytes.size()});
    CHECK(daemon.metric("diorama_received_bytes_total") < chunk);
    CHECK(daemon.metric("diorama_asset_bytes") == static_cast<double>(bytes.size()));
    CHECK((download(client, id).value() == bytes));

    RawPeer peer{daemon.address()};
    peer.hello({});
    peer.send(protocol::GetAsset{1, id, 2 * chunk + 7});
    CHECK((peer.expect<protocol::AssetChunk>().data == Bytes{bytes.begin() + 2 * chunk + 7, bytes.end()}));
    CHECK(download(client, asset_id(noise(1))).error().code == Errc::not_found);
    CHECK(download(client, upload(client, Bytes{}).value()).value().empty());
}

TEST_CASE("an upload goes on from where a lost connection left it unless that one lied") {
    const Daemon daemon{{"--in-memory"}};
    const Bytes bytes = noise(200'000);
    const bool honest = GENERATE(true, false);
    const double connections = daemon.metric("diorama_connections");
    {
        RawPeer peer{daemon.address()};
        peer.hello({});
        peer.send(protocol::PutAsset{1, asset_id(bytes), bytes.size(), 0, noise(1000, honest ? 1 : 2)});
        CHECK(peer.expect<protocol::AssetReceived>().bytes == 1000);
    }
    REQUIRE(wait_until([&] { return daemon.metric("diorama_connections") <= connections; }));
    Client client = join(daemon);
    Steps steps;
    const AssetId id =
        upload(client, bytes, [&](std::uint64_t done, auto /*total*/) { steps.push_back(done); }).value();
    CHECK(steps == (honest ? Steps{1000, bytes.size()} : Steps{1000, 0, bytes.size()}));
    CHECK((download(client, id).value() == bytes));
}

TEST_CASE("an upload that is not what it claims is refused and the connection goes on") {
    const Daemon daemon;
    RawPeer peer{daemon.address()};
    peer.hello({});
    const auto refusal = [&](const protocol::Message& message) {
        peer.send(message);
        return peer.expect<protocol::Failure>().error.code;
    };
    Bytes cut = encode(triangle()).value();
    cut.pop_back();
    CHECK(refusal(protocol::PutAsset{1, asset_id(noise(4)), 4, 0, noise(4, 2)}) == Errc::invalid_argument);
    CHECK(refusal(protocol::PutAsset{2, "../diorama.db", 4, 0, noise(4)}) == Errc::invalid_argument);
    CHECK(refusal(protocol::PutAsset{3, asset_id(cut), UINT64_MAX}) == Errc::limit_exceeded);
    CHECK(refusal(protocol::PutAsset{4, asset_id(cut), cut.size(), 0, cut}) == Errc::malformed);
    CHECK(refusal(protocol::Query{5}) == Errc::invalid_argument);
    CHECK(assets_in(daemon) == 0);
}

TEST_CASE("with curl alone a user makes a textured mesh and measures it and picks it") {
    const Daemon daemon;
    daemon.create_scene("lab");
    const AssetId image = asset_id(one_pixel());
    const auto put = [&](const AssetId& id, const char* type) {
        return daemon.request("PUT", "/v1/assets/" + id, text_of(one_pixel()), {{"content-type", type}});
    };
    CHECK(put(asset_id({}), "image/png").error_code() == "invalid_argument");
    CHECK(put(image, "text/plain").status == 415);
    CHECK(put(image, "image/png").json() == Json{{"id", image}, {"kind", "image"}, {"size", one_pixel().size()}});

    const auto make = [&](const std::string& kind, const std::string& json) {
        return daemon.post("/v1/assets/" + kind, json).json();
    };
    const Json surface = make("surface", Json{{"base_color_texture", {{"image", image}}}}.dump())["id"];
    const Json geometry = make("geometry", R"({"positions": [[0, 0, 0], [1, 0, 0], [0, 1, 0]]})")["id"];
    const Json instances = make("matrices", R"({"matrices": [[1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,-2,1]]})")["id"];
    CHECK(surface == asset_id(encode(textured(image)).value()));
    CHECK(geometry == asset_id(encode(triangle()).value()));
    CHECK(make("geometry", R"({"topology": "lines", "positions": [[0, 0, 0]], "indices": [0, 1]})")["error"]["field"] ==
          "indices[1]");
    CHECK(make("geometry", R"({"weights": [[1, 0, 0]]})")["error"]["field"] == "weights");

    CHECK(daemon.get("/v1/scenes/lab/stats").json()["bounds"].is_null());
    const Json mesh{
        {"type", "mesh"}, {"geometry", geometry}, {"instances", instances}, {"material", {{"surface", surface}}}};
    const Json made = daemon
                          .apply("lab", fmt::format(R"([{{"op": "create", "name": "sail", "scale": [2, 2, 2]}},
        {{"op": "attach", "node": "sail", "entity": {}}}])",
                                                    mesh.dump()))
                          .json();
    const Json stats = daemon.get("/v1/scenes/lab/stats").json();
    CHECK(stats["triangles"] == 1);
    CHECK(stats["bounds"] == Json{{0, 0, -4}, {2, 2, -4}});

    const Json found = daemon
                           .post("/v1/scenes/lab/query", R"({"rays": [{"origin": [1, 0.5, 1]}, {"origin": [2, 2, 1]}],
        "box": {"min": [0, 0, -9], "max": [1, 1, 0]}})")
                           .json();
    const Json hit{{"node", made["created"][0]},
                   {"entity", made["entities"][0]},
                   {"distance", 5},
                   {"position", {1, 0.5, -4}},
                   {"normal", {0, 0, 1}}};
    CHECK(found == Json{{"revision", made["revision"]}, {"hits", {hit, nullptr}}, {"nodes", made["created"]}});
}

TEST_CASE("an asset is never served as something that a browser would run") {
    const Daemon daemon;
    const std::string page = "<html><script>alert(1)</script>";
    const auto fetched =
        daemon.get("/v1/assets/" + post_file(daemon, {page.begin(), page.end()}).json()["id"].get<std::string>());
    CHECK(fetched.body == page);
    CHECK(fetched.header("content-type") == "application/octet-stream");
    CHECK(fetched.header("x-content-type-options") == "nosniff");
    post_file(daemon, one_pixel());
    CHECK(daemon.get("/v1/assets/" + asset_id(one_pixel())).header("content-type") == "image/png");
    CHECK(daemon.get("/v1/assets/" + asset_id({})).status == 404);
}

TEST_CASE("a query sees the batches sent before it and the command line does the same") {
    const Daemon daemon;
    Client client = join(daemon);
    client.submit(show("/crate", Mesh{.size = Vec3{2}})).value();
    const Hit hit = pick(client, {{0, 0, 5}}).value();
    CHECK(hit.distance == 4);
    CHECK(query(client, {}, Box{Vec3{1}, Vec3{2}})->nodes == std::vector{hit.node});

    CHECK(daemon.cli({"pick", "lab", "--from", "-5,0,0", "--direction", "1,0,0"}).out ==
          fmt::format("#{} at distance 4, position -1,0,0\n", raw(hit.node)));
    CHECK(daemon.cli({"pick", "lab", "--box", "-3,-3,-3,0,0,0"}).out == fmt::format("#{}\n", raw(hit.node)));
    CHECK(Json::parse(daemon.cli({"--json", "pick", "lab", "--from", "9,0,0"}).out)["hits"][0].is_null());
    CHECK(daemon.cli({"pick", "lab", "--from", "1,2"}).status == 2);
    CHECK(daemon.cli({"pick", "lab"}).status == 2);

    const AssetId id = asset_id(one_pixel());
    CHECK(daemon.cli({"asset", "upload", "-"}, text_of(one_pixel())).out == id + '\n');
    const TempDir folder;
    CHECK(daemon.cli({"asset", "download", id, folder.file("red.png")}).status == 0);
    CHECK(daemon.cli({"asset", "upload", folder.file("red.png")}).out == id + '\n');
    CHECK(daemon.cli({"asset", "download", asset_id({}), "-"}).status == 1);
}

TEST_CASE("an asset is kept by history and then by a version and then collected") {
    Daemon daemon;
    Client client = join(daemon);
    const AssetId surface = upload(client, textured(upload(client, one_pixel()).value())).value();
    client.apply(show("/sail", Mesh{.material = {.surface = surface}})).value();
    REQUIRE(daemon.put("/v1/scenes/lab/versions/rigged", "").status == 200);
    const AssetId geometry = upload(client, triangle()).value();
    client.apply(show("/flag", Mesh{.geometry = geometry})).value();
    client.apply({op::Destroy{"sail"}, op::Destroy{"flag"}}).value();
    client.close();

    REQUIRE(daemon.stop() == 0);
    daemon.start({"--asset-grace", "0"});
    let_collector_run(daemon);
    CHECK(assets_in(daemon) == 3);

    REQUIRE(daemon.stop() == 0);
    daemon.start({"--asset-grace", "0", "--retention-bytes", "1"});
    const auto write_until = [&](double assets) {
        return wait_until([&] {
            daemon.apply("lab", R"([{"op": "ensure", "path": "/filler"}])");
            return assets_in(daemon) == assets;
        });
    };
    REQUIRE(write_until(2));
    let_collector_run(daemon);
    CHECK(daemon.get("/v1/assets/" + geometry).status == 404);
    CHECK(daemon.get("/v1/assets/" + asset_id(one_pixel())).status == 200);

    REQUIRE(daemon.request("DELETE", "/v1/scenes/lab/versions/rigged").status == 200);
    REQUIRE(write_until(0));
    REQUIRE(daemon.stop() == 0);
    CHECK(database_of(daemon)->values<int>("SELECT count(*) FROM asset_parts").value() == std::vector{0});
}

TEST_CASE("an asset is kept by a transient edit and by a timer and by a fork until their scenes are deleted") {
    const Daemon daemon{{"--asset-grace", "0.2"}};
    const bool in_memory = GENERATE(false, true);
    Client client = join(daemon, "lab", {.clock = ClockKind::manual, .in_memory = in_memory});
    client.apply(show("/sail", Mesh{})).value();
    // On a busy machine, the grace time can pass between the upload and its use.
    REQUIRE(wait_until([&] {
        const Entity value{.data = Mesh{.geometry = upload(client, triangle()).value()}};
        return !!client.apply({op::SetEntity{.node = "sail", .value = value}}, Commit::transient);
    }));
    const AssetId later = asset_id(encode(triangle(2)).value());
    client.apply({op::AddTimer{.delay = 1, .commands = show("/flag", Mesh{.geometry = later})}}).value();
    upload(client, triangle(2)).value();
    let_collector_run(daemon);

    // A scene in memory cannot be forked.
    const std::string last = in_memory ? "/v1/scenes/lab" : "/v1/scenes/copy";
    if (!in_memory) {
        REQUIRE(daemon.post("/v1/scenes/lab/fork", R"({"name": "copy"})").status == 200);
        client.delete_scene("lab").value();
        let_collector_run(daemon);
    }
    REQUIRE(daemon.post(last + "/step", R"({"dt": 2})").status == 200);
    CHECK(daemon.get(last + "/stats").json()["triangles"] == 2);
    REQUIRE(daemon.request("DELETE", last).status == 200);
    CHECK(wait_until([&] { return assets_in(daemon) == 0; }));
}

TEST_CASE("a backup holds the assets and verify finds one that is damaged or gone") {
    Daemon daemon;
    const TempDir folder;
    Client client = join(daemon);
    const AssetId geometry = upload(client, triangle()).value();
    client.apply(show("/sail", Mesh{.geometry = geometry})).value();
    client.close();
    REQUIRE(dioramad({"backup", "--data", daemon.data_dir(), folder.file("backup.db")}).status == 0);
    REQUIRE(daemon.stop() == 0);

    const auto verify_after = [&](const char* sql) {
        database_of(daemon)->script(sql).value();
        const Finished verified = dioramad({"verify", "--data", daemon.data_dir()});
        CHECK(verified.status == 1);
        return verified.out;
    };
    CHECK_THAT(verify_after("UPDATE asset_parts SET blob = zeroblob(length(blob))"), Catch::Contains("that hash"));
    daemon.start();
    CHECK(daemon.get("/v1/scenes/lab/stats").error_code() == "damaged");
    Client reader = join(daemon);
    CHECK(download(reader, geometry).error().code == Errc::damaged);
    reader.close();
    REQUIRE(daemon.stop() == 0);
    CHECK_THAT(verify_after("DELETE FROM assets"), Catch::Contains(geometry) && Catch::Contains("is gone"));

    // The parts that no row names are what a crash in the middle of an upload leaves.
    daemon.start({"--asset-grace", "0"});
    let_collector_run(daemon);
    REQUIRE(daemon.stop() == 0);
    CHECK(database_of(daemon)->values<int>("SELECT part FROM asset_parts WHERE asset = ?", geometry)->empty());

    std::filesystem::remove_all(daemon.data_dir());
    REQUIRE(dioramad({"restore", "--data", daemon.data_dir(), folder.file("backup.db")}).status == 0);
    daemon.start();
    CHECK(daemon.get("/v1/scenes/lab/stats").json()["triangles"] == 1);
}

TEST_CASE("a recording carries its assets and its skins to another server") {
    const Daemon source;
    const Daemon target;
    const TempDir folder;
    Client client = join(source);
    const AssetId surface = upload(client, textured(upload(client, one_pixel()).value())).value();
    client.apply(show("/crate", Mesh{.material = {.surface = surface}})).value();
    auto recorder = Recorder::start({.server = source.url(), .scene = "lab"}, folder.file("run.drec")).value();

    Geometry skin = triangle();
    skin.joints.resize(12);
    skin.weights.resize(3, {1, 0, 0, 0});
    const NodeId joint = client.apply({op::Ensure{"/joint", {.position = Vec3{7}}}})->created.at(0);
    client.apply(show("/skin", Mesh{.geometry = upload(client, skin).value(), .joints = {joint}})).value();
    recorder.finish().value();

    Client copy = join(target);
    Recording::open(folder.file("run.drec")).value().replay(copy, Recording::as_fast_as_possible).value();
    CHECK(assets_in(target) == 3);
    CHECK(target.get("/v1/scenes/lab/stats").json()["bounds"] == Json{{-0.5, -0.5, -0.5}, {8, 8, 7}});
}

}  // namespace diorama::testing
