// An owner with the scene "lab", and a daemon that follows it.
#pragma once

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/client/lab.hpp"
#include "tests/support/cluster/fleet.hpp"

namespace diorama::testing {

inline const std::string lab_path = "/v1/scenes/lab";
/// So that no member drops out on a busy machine.
inline const std::string long_lease = "600";
/// For one whose end is waited for.
inline const std::string short_lease = "3";

struct Chain {
    explicit Chain(const Arguments& relay_flags = {"--role", "relay"}, const Arguments& owner_flags = {})
        : owner{fleet.add(owner_flags)}, relay{fleet.add(relay_flags)} {
        owner.create_scene("lab");
    }

    Fleet fleet{0, {"--lease", long_lease}};
    Daemon& owner;
    Daemon& relay;
};

inline Client join(const Daemon& daemon, ClientOptions options = {}) {
    if (options.server == default_server) options.server = daemon.url();
    options.scene = "lab";
    options.timeout = patience;
    return Client::connect(std::move(options)).value();
}

/// After a sync.
inline std::string tree_of(Client& client) {
    client.sync().value();
    return client.read([](const Tree& tree) { return tree.to_json(); });
}

inline bool has_node(const Client& client, const std::string& name) {
    return client.read([&](const Tree& tree) { return !!tree.find(name); });
}

}  // namespace diorama::testing
