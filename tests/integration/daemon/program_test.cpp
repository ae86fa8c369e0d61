// dioramad as a program: its options, its log, and how it starts and stops.
#include <sys/resource.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/daemon.hpp"
#include "tests/support/frame_socket.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;

/// For a daemon that must not start.
Finished refused(Arguments flags, const Environment& environment = {}) {
    flags.insert(flags.begin(), {"--in-memory", "--listen", "127.0.0.1:0"});
    auto finished = run(program_path("dioramad"), flags, "", environment);
    CHECK(finished.out.empty());
    return finished;
}

double default_tick_rate(Arguments flags, Environment environment) {
    const Daemon daemon{std::move(flags), std::move(environment)};
    return daemon.put("/v1/scenes/a", "{}").json()["tick_rate"];
}

bool allows(const Daemon& daemon, const std::string& host) {
    return daemon.request("GET", "/healthz", "", {{"host", host}}).status == 200;
}

TEST_CASE("help and version are printed on stdout") {
    const auto help = run(program_path("dioramad"), {"--help"});
    CHECK(help.status == 0);
    CHECK_THAT(help.out, Contains("--allow-origin") && Contains("127.0.0.1:7400") && Contains("DIORAMA_"));

    const auto version = run(program_path("dioramad"), {"--version"});
    CHECK(version.status == 0);
    CHECK_THAT(version.out, Catch::Matches("dioramad \\d+\\.\\d+\\.\\d+\n"));
}

TEST_CASE("flags win over the environment which wins over the config file") {
    TempDir folder;
    const auto config = folder.write("dioramad.toml", "tick-rate = 10\n");

    CHECK(default_tick_rate({}, {}) == 60);
    CHECK(default_tick_rate({"--config", config}, {}) == 10);
    CHECK(default_tick_rate({}, {{"DIORAMA_CONFIG", config}}) == 10);
    CHECK(default_tick_rate({"--config", config}, {{"DIORAMA_TICK_RATE", "20"}}) == 20);
    CHECK(default_tick_rate({"--config", config, "--tick-rate", "30"}, {{"DIORAMA_TICK_RATE", "20"}}) == 30);
}

TEST_CASE("a config file may have a byte order mark and CRLF and comments and lists") {
    TempDir folder;
    const auto config = folder.write("dioramad.toml",
                                     "\xEF\xBB\xBFin_memory = true  # no store\r\n\r\n# Proxies\r\n"
                                     "allow-host = [\r\n  \"a.example\",  # it's first\r\n  \"b.example\",\r\n]\r\n");
    {
        const Daemon daemon{{"--config", config}};
        CHECK((allows(daemon, "a.example") && allows(daemon, "b.example")));
        CHECK_FALSE(std::filesystem::exists(daemon.data_dir()));
    }
    const Daemon daemon{{"--config", config},
                        {{"DIORAMA_ALLOW_HOST", "c.example,d.example"}, {"DIORAMA_IN_MEMORY", "false"}}};
    CHECK((allows(daemon, "c.example") && allows(daemon, "d.example") && !allows(daemon, "a.example")));
    CHECK(std::filesystem::exists(daemon.data_dir()));
}

TEST_CASE("a quoted path in a config file is taken whole") {
    TempDir folder;
    const auto data = folder.file("my scenes, #2");
    const auto config = folder.write("dioramad.toml", "listen = \"127.0.0.1:0\"\ndata = \"" + data + "\" # here\n");

    Process daemon{program_path("dioramad"), {"--config", config}};

    REQUIRE(daemon.read_line());
    CHECK(std::filesystem::exists(data));
    daemon.signal(SIGTERM);
    CHECK(daemon.wait() == 0);
}

TEST_CASE("a mistaken option is named with its source and ends with status 2") {
    TempDir folder;
    const auto says = [](const Finished& finished, const std::string& words) {
        CHECK(finished.status == 2);
        CHECK_THAT(finished.err, Contains(words));
    };

    says(refused({"--colour"}), "--colour");
    says(refused({"--tick-rate", "nan"}), "--tick-rate");
    says(refused({"--threads", "-1"}), "--threads");
    says(refused({"--retention-bytes", "lots"}), "--retention-bytes");
    says(refused({"--retention-bytes", "-5"}), "whole number");
    says(refused({"--store", ""}), "--store: must not be empty");
    says(refused({"--data", "~/scenes"}), "whole path");
    says(refused({}, {{"DIORAMA_LOG_LEVEL", "loud"}}), "DIORAMA_LOG_LEVEL");
    says(refused({"--config", folder.file("missing")}), "cannot read");
    says(refused({"--config", folder.write("unknown", "thredas = 2\n")}), "unknown key \"thredas\"");
    says(refused({"--config", folder.write("wrong.toml", "threads = many\n")}), "wrong.toml:1");

    const auto with_file = [&](std::string_view text) { return refused({"--config", folder.write("a.toml", text)}); };
    says(with_file("auth = false\nthreads = 1\n\nauth = true\n"), "a.toml:4: \"auth\" is given twice");
    says(with_file("# Scenes\ndata = \"scenes\n"), "a.toml:2: a quote is not closed");
    says(with_file("allow-host = [\"a.example\",\nauth = true\n"), "a.toml:1: a list is not closed");
    says(with_file("[server]\nauth = true\n"), "a.toml:1: the file has no sections");
    says(with_file("auth: true\n"), "a.toml:1: a line must be key = value");
    says(with_file({"\xFF\xFE#\0\n\0", 6}), "a.toml:1: the file is UTF-16");
    says(with_file("# Access\rauth = true\r"), "a.toml:1: lines must end in LF or CRLF");
}

TEST_CASE("a daemon that cannot start says why and ends with status 1") {
    const Daemon running;
    const auto says = [](const Finished& finished, const std::string& words) {
        CHECK(finished.status == 1);
        CHECK_THAT(finished.err, Contains(words));
    };

    says(refused({"--listen", "0.0.0.0:0", "--no-auth", "--log-level", "off"}), "loopback");
    says(refused({"--listen", "127.0.0.1:" + std::to_string(running.port())}), "in use");
    says(refused({"--unix-socket", running.address().unix_socket}), "another program");
    says(refused({"--allow-origin", "localhost:3000"}), "origin");
    CHECK(running.get("/healthz").status == 200);
}

TEST_CASE("every line of a JSON log is JSON whatever it tells of") {
    const auto failed = refused({"--log-format", "json", "--listen", "\"\n\\\xff"});
    CHECK(nlohmann::json::parse(failed.err)["level"] == "error");

    Daemon daemon{{"--log-format", "json", "--log-level", "trace"}};
    daemon.create_scene("lab");
    daemon.stop();
    std::istringstream lines{daemon.log()};
    nlohmann::json entry;
    for (std::string line; std::getline(lines, line);) {
        entry = nlohmann::json::parse(line);
        CHECK_THAT(entry["time"], Catch::Matches(R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)"));
    }
    CHECK(entry["message"] == "stopped");
}

TEST_CASE("a stop signal ends it with status 0 though peers are connected") {
    Daemon daemon{{"--log-level", "warn"}};
    daemon.create_scene("lab", "{}");
    daemon.apply("lab", R"([{"op": "create", "name": "fan"}, {"op": "run_action", "node": "fan",
                             "action": {"type": "move_by", "duration": 1000, "value": [1, 0, 0]}}])");
    const Socket unspoken{daemon.address()};
    const FrameSocket websocket{daemon.address(), Transport::websocket};
    const Socket halfway{daemon.address()};
    halfway.write("POST /v1/scenes/lab/commands HTTP/1.1\r\n");

    CHECK(daemon.stop(GENERATE(SIGTERM, SIGINT)) == 0);

    CHECK(daemon.process().out() == "listening on " + daemon.url() + "\n");
    CHECK(daemon.log().empty());
    CHECK_FALSE(std::filesystem::exists(daemon.address().unix_socket));
}

TEST_CASE("running out of descriptors delays new peers and ends nothing") {
    Daemon daemon{{"--in-memory"}};
    Socket early{daemon.address()};
    REQUIRE(http(early, "GET", "/healthz").status == 200);
    const auto pid = daemon.process().pid();
    const auto open = std::distance(std::filesystem::directory_iterator{"/proc/" + std::to_string(pid) + "/fd"}, {});
    rlimit plenty{};
    REQUIRE(::prlimit(pid, RLIMIT_NOFILE, nullptr, &plenty) == 0);
    const rlimit few{static_cast<rlim_t>(open) + 8, plenty.rlim_max};
    REQUIRE(::prlimit(pid, RLIMIT_NOFILE, &few, nullptr) == 0);

    std::vector<Socket> crowd;
    while (crowd.size() < 32) crowd.emplace_back(daemon.address());
    REQUIRE(wait_until([&] { return daemon.log().find("cannot accept") != std::string::npos; }));
    CHECK(http(early, "GET", "/healthz").status == 200);

    REQUIRE(::prlimit(pid, RLIMIT_NOFILE, &plenty, nullptr) == 0);
    CHECK(http(crowd.back(), "GET", "/healthz").status == 200);
}

}  // namespace
}  // namespace diorama::testing
