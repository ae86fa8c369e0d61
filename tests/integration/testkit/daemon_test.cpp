// The throwaway daemon.
#include <csignal>

#include "tests/integration/testkit/kit.hpp"

namespace diorama::testing {

TEST_CASE("each throwaway daemon has its own port and scenes and leaves no process behind") {
    int pid = 0;
    {
        const auto first = throwaway();
        const auto second = throwaway();
        pid = first.pid();
        CHECK(first.url() != second.url());

        const Revision revision = first.apply("lab", R"([{"op": "create", "name": "arm"}])").value();
        CHECK(first.hash("lab").value().revision == revision);
        CHECK(second.hash("lab").error().code == Errc::not_found);
        CHECK(::kill(pid, 0) == 0);
    }
    CHECK(::kill(pid, 0) == -1);
}

TEST_CASE("time passes in a throwaway daemon only when the test steps it") {
    const auto daemon = throwaway();
    auto client = daemon.connect("lab", {.create = SceneSettings{.clock = ClockKind::realtime}}).value();
    const auto moving = R"([{"op": "create", "name": "arm"},
        {"op": "run_action", "node": "arm", "action": {"type": "move_by", "duration": 1, "value": [8, 0, 0]}}])";
    REQUIRE(daemon.apply("lab", moving));

    REQUIRE(daemon.step("lab", 0.125, 2));
    REQUIRE(client.sync());

    const Json replica = Json::parse(client.read([](const Tree& tree) { return tree.to_json(); }));
    CHECK(replica.at("nodes").at(0).at("position") == Json::array({2, 0, 0}));
}

TEST_CASE("a throwaway daemon stops cleanly at the end of its input and its death is reported") {
    auto daemon = throwaway();
    SECTION("it stops") {
        CHECK(daemon.stop());
        CHECK(daemon.request("GET", "/healthz").error().code == Errc::unavailable);
    }
    SECTION("it has died") {
        ::kill(daemon.pid(), SIGKILL);
        CHECK_THAT(daemon.stop().error().message, Catch::Contains("status 137"));
    }
}

TEST_CASE("a throwaway daemon that cannot start says why") {
    const auto why = [](const testkit::DaemonOptions& options) {
        return testkit::Daemon::start(options).error().message;
    };
    const std::string program = program_path("dioramad");
    const TempDir folder;
    CHECK_THAT(why({.program = folder.file("absent")}), Catch::Contains("DIORAMA_DAEMON"));
    CHECK_THAT(why({.program = program, .faults = "fog"}), Catch::Contains(R"("fog" is not all, none, or one of)"));
    CHECK_THAT(why({.program = program, .faults = "split=2"}), Catch::Contains("from 0 to 1"));
    CHECK_THAT(why({.program = program, .trace = folder.file("absent/trace")}), Catch::Contains("write the trace"));
}

TEST_CASE("a throwaway daemon's refusal names the command and the field") {
    const auto refusal = throwaway().apply("lab", R"([{"op": "create"}, {"op": "destroy", "node": "ghost"}])").error();
    CHECK(refusal.code == Errc::not_found);
    CHECK(refusal.command == 1U);
    CHECK(refusal.field == "node");
}

}  // namespace diorama::testing
