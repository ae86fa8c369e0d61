#include "tests/integration/store/kept_store.hpp"

#include <catch2/catch.hpp>
#include <fstream>

namespace diorama::testing {
namespace {

/// Later releases may add fields, and take nothing away.
void expect_answer(const HttpAnswer& answer, const char* file) {
    for (const auto& difference : Json::diff(Json::parse(read_file(kept_store() / file)), body_of(answer))) {
        INFO(file << ' ' << difference);
        CHECK((difference["op"] == "add" && !difference["path"].get<std::string>().ends_with("/-")));
    }
}

void expect_kept_token(const Daemon& daemon) {
    const auto made = Json::parse(read_file(kept_store() / "token.json"));
    const Headers bearer{{"Authorization", "Bearer " + made["token"].get<std::string>()}};
    expect_answer(daemon.request("GET", "/v1/me", {}, bearer), "me.json");
    CHECK(daemon.get("/v1/scenes/lab/nodes").status == 401);
}

void expect_kept_scenes(const Daemon& daemon) {
    expect_answer(daemon.get("/v1/scenes/lab/nodes"), "nodes.json");
    expect_answer(daemon.get("/v1/scenes/lab/revisions/furnished/nodes"), "furnished.json");
    expect_answer(daemon.get("/v1/scenes/lab/stats"), "stats.json");
    expect_answer(daemon.get("/v1/scenes/lab/history"), "history.json");
    CHECK(daemon.metric("diorama_assets") == 4);
    CHECK(nodes_of(daemon, "copy") == nodes_of(daemon, "lab"));

    // The one is all records, and the other all checkpoint.
    for (const auto* scene : {"lab", "copy"}) {
        step(daemon, scene, 1);
        const auto nodes = nodes_of(daemon, scene);
        CHECK(named(nodes, "arm")["position"] == Json{5, 2, 3});
        CHECK(named(nodes, "hand")["position"] == Json{0, 4, 0});
        CHECK_NOTHROW(named(nodes, "drop"));
    }
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
    std::ifstream stream{path, std::ios::binary};
    return {std::istreambuf_iterator<char>{stream}, {}};
}

void expect_kept_store(const Arguments& place) {
    const auto verified = dioramad({"verify", place.at(0), place.at(1)});
    CHECK(verified.status == 0);
    CHECK_THAT(verified.out, Catch::Contains("4 assets") && Catch::Contains("2 of 2 scenes are whole"));

    const TempDir folder;
    Arguments flags{place.at(0), place.at(1), "--retention-days", "36500", "--admin-token-file", folder.file("token")};
    expect_kept_token(Daemon{flags});
    flags.emplace_back("--no-auth");
    expect_kept_scenes(Daemon{flags});
}

}  // namespace diorama::testing
