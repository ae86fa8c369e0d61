#include <catch2/catch.hpp>
#include <diorama/recording.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/client/lab.hpp"
#include "tests/support/client/proxy.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

/// Everything of a scene but its ids: each parent is given by its place in the listing.
Json without_ids(const Client& client) {
    auto nodes = client.read([](const Tree& tree) {
        auto listed = Json::parse(tree.to_json())["nodes"];
        listed.insert(listed.begin(), Json::parse(tree.root().to_json()));
        return listed;
    });
    std::map<Json, std::size_t> places;
    for (auto& node : nodes) {
        places.emplace(node["id"], places.size());
        node["parent"] = node["id"] == 0 ? 0 : places.at(node["parent"]);
        node.erase("id");
        if (!node.contains("entities")) continue;
        for (auto& entity : node["entities"]) entity.erase("id");
    }
    return nodes;
}

struct Studio : Lab {
    [[nodiscard]] Recorder record(const std::string& server = {}) const {
        return Recorder::start({.server = server.empty() ? daemon.url() : server, .scene = "lab"}, file).value();
    }

    Result<RecordingSummary> replay(double speed = Recording::as_fast_as_possible) {
        return Recording::open(file).value().replay(copy, speed);
    }

    /// The difference between the two scenes, or "".
    std::string mismatch() {
        source.sync().value();
        const auto patch = Json::diff(without_ids(copy), without_ids(source));
        return patch.empty() ? "" : patch.dump();
    }

    void overwrite(std::size_t offset, char byte) const {
        std::fstream{file, std::ios::in | std::ios::out}.seekp(static_cast<std::streamoff>(offset)).put(byte);
    }

    TempDir folder;
    std::string file = folder.file("run.drec");
    Client source = join();
    Client copy = join({.scene = "copy"});
};

TEST_CASE_METHOD(Studio, "a replay reproduces random edits and their events") {
    const auto seed = GENERATE(1U, 2U, 3U);
    CAPTURE(seed);
    std::mt19937 random{seed};
    const auto edit = [&](int batches) {
        for (; batches > 0; --batches) std::ignore = source.apply(random_batch(source, random), Commit::applied);
    };
    edit(60);
    const auto earlier = raw(source.sync().value());
    Proxy proxy{daemon.port()};
    auto recorder = record(proxy.url());
    Lines emitted;
    Lines replayed;
    source.on_event([&](const Tree&, const Event& event) { emitted.push_back(event.name + event.data.text); });
    copy.on_event([&](const Tree&, const Event& event) { replayed.push_back(event.name + event.data.text); });

    edit(100);
    // A recorder that lags gets merged deltas, whose moves can pass through cycles.
    proxy.stall(true);
    edit(300);
    proxy.stall(false);
    // A restore puts nodes back between their siblings.
    if (seed == 3) REQUIRE(daemon.post("/v1/scenes/lab/restore", Json{{"revision", earlier}}.dump()).status == 200);
    edit(20);
    const auto recorded = recorder.finish().value();

    CHECK(replay().value().deltas == recorded.deltas);
    CHECK(mismatch() == "");
    CHECK(replayed == emitted);
    CHECK(emitted.size() > 5);
    source.close();
    copy.close();
}

TEST_CASE_METHOD(Studio, "a recording is exact in every encoding and can be compressed") {
    const auto encoding = GENERATE(Encoding::plain, Encoding::packed, Encoding::quantised);
    source.apply({op::CreateMany{.names = std::vector<std::string>(1000, "crate")}, named("ball")}).value();
    const ClientOptions options{.server = daemon.url(), .scene = "lab", .encoding = encoding, .compress = true};
    auto recorder = Recorder::start(options, file).value();
    for (int step = 0; step < 3; ++step) source.apply({op::Translate{"ball", Vec3{0.0001}}}).value();
    recorder.finish().value();

    CHECK(std::filesystem::file_size(file) < 20'000);
    replay().value();
    CHECK(mismatch() == "");
}

TEST_CASE_METHOD(Studio, "a replay makes one batch of each delta and keeps the pace") {
    source
        .apply({named("ball"), op::RunAction{"ball", action::move_by(1, {4, 0, 0})},
                op::Attach{"ball", {.data = Emitter{}}}})
        .value();
    auto recorder = record();
    for (int tick = 0; tick < 4; ++tick) source.step(0.25).value();
    const auto recorded = recorder.finish().value();
    std::vector<float> path;
    copy.on_change([&](const Tree& tree, const NodeChange& change) {
        if (change.what.position) path.push_back(tree.find(change.node)->pose().position.x);
    });

    const auto started = std::chrono::steady_clock::now();
    replay(0.1).value();
    // Only a lower bound, which a slow machine cannot break.
    CHECK(std::chrono::steady_clock::now() - started >= std::chrono::duration<double>{recorded.seconds * 10});
    CHECK(path == std::vector<float>{1, 2, 3, 4});
    CHECK(raw(copy.sync().value()) == 5);
    CHECK(replay(0).error().code == Errc::invalid_argument);
}

TEST_CASE_METHOD(Studio, "a deep chain that was recorded in chunks is replayed") {
    constexpr std::size_t depth = 100'000;
    const auto ids = source.mint_ids(depth).value();
    op::CreateMany chain{.names = Lines(depth, std::string(40, 'x'))};
    for (auto id = ids.first; id < ids.end; ++id) {
        chain.parents.push_back(chain.ids.empty() ? root_id : chain.ids.back());
        chain.ids.push_back(NodeId{id});
    }
    chain.positions.assign(depth, Vec3{1, 0, 0});
    source.apply({std::move(chain)}).value();
    record().finish().value();

    replay().value();
    CHECK(copy.read([](const Tree& tree) { return tree.nodes().back().world_position().x; }) == depth);
}

TEST_CASE_METHOD(Studio, "a recording goes on through a restart of the daemon") {
    source.apply({named("a"), named("b")}).value();
    auto recorder = record();
    daemon.restart();
    source.apply({op::Reparent{"a", "b"}, named("c")}).value();
    const auto written = std::filesystem::file_size(file);
    source.apply({named("d")}).value();
    REQUIRE(wait_until([&] { return std::filesystem::file_size(file) > written; }));
    recorder.finish().value();

    replay().value();
    CHECK(mismatch() == "");
}

TEST_CASE_METHOD(Studio, "a truncated or damaged recording plays what is whole and says so") {
    source.apply({named("whole")}).value();
    auto recorder = record();
    const auto whole_bytes = std::filesystem::file_size(file);
    source.apply({named("lost")}).value();
    recorder.finish().value();

    std::string fault = "truncated";
    SECTION("cut between two entries") { std::filesystem::resize_file(file, whole_bytes); }
    SECTION("cut inside an entry") { std::filesystem::resize_file(file, whole_bytes + 30); }
    SECTION("a changed byte") {
        overwrite(whole_bytes + 20, 'x');
        fault = "checksum";
    }
    SECTION("a changed size") {
        overwrite(whole_bytes + 3, '\x7f');
        fault = "size";
    }
    const auto error = replay().error();
    CHECK(error.code == Errc::damaged);
    CHECK_THAT(error.message, Contains(fault) && Contains("byte " + std::to_string(whole_bytes)));
    CHECK(names_in(copy) == Lines{"whole"});
}

TEST_CASE_METHOD(Studio, "a file that is missing or foreign or newer is refused") {
    CHECK(Recording::open(file).error().code == Errc::not_found);
    CHECK(Recording::open(folder.write("empty", "")).error().code == Errc::malformed);
    CHECK(Recording::open(folder.write("batch", R"([{"op": "create"}])")).error().code == Errc::malformed);
    record().finish().value();
    overwrite(8, 2);
    CHECK(Recording::open(file).error().code == Errc::unsupported);
}

TEST_CASE_METHOD(Studio, "a recorder overwrites a file only when asked and only once it has connected") {
    folder.write("run.drec", "precious");
    const ClientOptions lab{.server = daemon.url(), .scene = "lab"};
    CHECK(Recorder::start(lab, file).error().code == Errc::conflict);
    CHECK_FALSE(Recorder::start({.server = daemon.url(), .scene = "none"}, file, IfExists::overwrite));
    CHECK(std::filesystem::file_size(file) == 8);
    CHECK_THAT(Recorder::start(lab, "/dev/full", IfExists::overwrite).error().message, Contains("No space"));

    auto recorder = Recorder::start(lab, file, IfExists::overwrite).value();
    copy.delete_scene("lab").value();
    REQUIRE(wait_until([&] { return !recorder.health(); }));
    CHECK(recorder.finish().error().code == Errc::not_found);
    CHECK(replay().value().deltas == 1);
}

}  // namespace
}  // namespace diorama::testing
