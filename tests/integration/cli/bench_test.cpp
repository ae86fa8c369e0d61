// `diorama bench` against the real daemon.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/daemon.hpp"

namespace diorama::testing {
namespace {

bool has_scenes(const Daemon& daemon) { return !daemon.get("/v1/scenes").json().at("scenes").empty(); }

TEST_CASE("bench times every batch at every subscriber and leaves no scene") {
    const Daemon daemon;

    const auto finished =
        daemon.cli({"bench", "--nodes", "300", "--writers", "2", "--subscribers", "3", "--rate", "100", "--seconds",
                    "0.3", "--json", "--encoding", GENERATE("plain", "packed", "quantised")});

    INFO(finished.err);
    REQUIRE(finished.status == 0);
    const auto figures = nlohmann::json::parse(finished.out);
    const int batches = figures["batches"];
    CHECK((batches >= 1 && batches <= 61));
    CHECK(figures["deliveries"] == 3 * batches);
    CHECK(daemon.metric("diorama_batches_applied_total") == batches + 1);
    for (const auto* stage : {"applied", "durable", "delivered"}) {
        const auto& times = figures["latency_ms"][stage];
        CHECK((times["p50"] > 0 && times["p50"] <= times["p99"] && times["p99"] <= times["max"]));
    }
    CHECK_FALSE(has_scenes(daemon));
}

TEST_CASE("an interrupted bench reports what it has and deletes its scene") {
    const Daemon daemon;
    Process bench{program_path("diorama"),
                  {"--server", daemon.url(), "bench", "--nodes", "100", "--subscribers", "1", "--seconds", "3600"}};
    REQUIRE(wait_until([&] { return bench.err().find("batches applied") != std::string::npos; }));
    REQUIRE(has_scenes(daemon));

    bench.signal(SIGINT);

    CHECK(bench.wait() == 0);
    CHECK_THAT(bench.out(), Catch::Contains("p99") && Catch::Contains("delivered"));
    CHECK_FALSE(has_scenes(daemon));
}

TEST_CASE("bench leaves an existing scene alone") {
    const Daemon daemon;
    daemon.create_scene("lab");
    daemon.apply("lab", R"([{"op": "create", "name": "arm"}])");
    const auto before = daemon.get("/v1/scenes/lab/nodes").body;

    const auto finished = daemon.cli({"bench", "--scene", "lab"});

    CHECK(finished.status == 1);
    CHECK_THAT(finished.err, Catch::Contains("conflict"));
    CHECK(daemon.get("/v1/scenes/lab/nodes").body == before);
}

TEST_CASE("a bench that cannot run says why and leaves no scene") {
    const Daemon daemon{{"--max-connections", "6"}};
    const auto [flag, value, cause] =
        GENERATE(table<std::string, std::string, std::string>({{"--subscribers", "20", "limit of 6 connections"},
                                                               {"--writers", "0", "at least 1"},
                                                               {"--batch", "101", "--nodes"}}));

    const auto finished = daemon.cli({"bench", "--nodes", "100", flag, value});

    CHECK(finished.status != 0);
    CHECK_THAT(finished.err, Catch::Contains(cause));
    // Until the daemon has seen the bench's connections end, they leave no room for this one.
    HttpAnswer listing;
    REQUIRE(wait_until([&] {
        listing = daemon.get("/v1/scenes");
        return listing.status == 200;
    }));
    CHECK(listing.json().at("scenes").empty());
}

}  // namespace
}  // namespace diorama::testing
