// What the tests of the store share.
#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "tests/support/daemon.hpp"

namespace diorama::testing {

using Json = nlohmann::json;

/// Throws on a refusal.
inline Json body_of(const HttpAnswer& answer) {
    if (answer.status != 200) throw std::runtime_error{answer.body};
    return answer.json();
}

/// Every node, without the revision.
inline Json nodes_of(const Daemon& daemon, const std::string& scene) {
    return body_of(daemon.get("/v1/scenes/" + scene + "/nodes"))["nodes"];
}

/// Throws if there is none.
inline Json named(const Json& nodes, const std::string& name) {
    for (const auto& node : nodes) {
        if (node["name"] == name) return node;
    }
    throw std::runtime_error{"no node is named " + name};
}

inline void step(const Daemon& daemon, const std::string& scene, double dt) {
    body_of(daemon.post("/v1/scenes/" + scene + "/step", Json{{"dt", dt}}.dump()));
}

/// Runs one of the daemon's subcommands.
inline Finished dioramad(const Arguments& arguments) { return run(program_path("dioramad"), arguments); }

}  // namespace diorama::testing
