// What the tests of the kit share.
#pragma once

#include <catch2/catch.hpp>
#include <diorama/testkit.hpp>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/daemon.hpp"
#include "tests/support/raw_peer.hpp"

namespace diorama::testing {

using Json = nlohmann::json;

inline const std::filesystem::path source_dir{DIORAMA_SOURCE_DIR};

inline testkit::Daemon throwaway(testkit::DaemonOptions options = {}) {
    options.program = program_path("dioramad");
    options.timeout = patience;
    return testkit::Daemon::start(options).value();
}

inline Address address_of(const testkit::Daemon& daemon) {
    return {static_cast<std::uint16_t>(std::stoi(daemon.url().substr(daemon.url().rfind(':') + 1)))};
}

/// It has been welcomed to the scene "lab".
inline RawPeer peer_of(const testkit::Daemon& daemon, std::string user = "ada") {
    RawPeer peer{address_of(daemon)};
    peer.hello({.user = std::move(user), .scene = "lab", .create = SceneSettings{}});
    return peer;
}

inline void round_trip(RawPeer& peer, std::uint64_t request) {
    peer.send(protocol::Sync{request});
    REQUIRE(peer.expect<protocol::Done>().request == request);
}

inline std::string contents_of(const std::filesystem::path& path) {
    const std::ifstream file{path, std::ios::binary};
    if (!file) throw std::runtime_error{"cannot read " + path.string()};
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

/// Throws unless `before` is there, so that a test cannot go on with nothing changed.
inline std::string replaced(std::string text, const std::string& before, const std::string& after) {
    const std::size_t at = text.find(before);
    if (at == std::string::npos) throw std::runtime_error{"there is no " + before};
    return text.replace(at, before.size(), after);
}

inline std::vector<Json> json_lines(const std::string& text) {
    std::istringstream stream{text};
    std::vector<Json> lines;
    for (std::string line; std::getline(stream, line);) lines.push_back(Json::parse(line));
    return lines;
}

/// Heartbeats come by the clock, so they are left out.
inline std::vector<Json> trace_in(const std::string& file) {
    auto lines = json_lines(contents_of(file));
    std::erase_if(lines, [](const Json& line) { return line.value("type", "") == "Heartbeat"; });
    return lines;
}

}  // namespace diorama::testing
