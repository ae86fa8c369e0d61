// What the cluster's tests share.
#pragma once

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/client/lab.hpp"
#include "tests/support/cluster/fleet.hpp"
#include "tests/support/cluster/writers.hpp"

namespace diorama::testing {

using Json = nlohmann::json;

inline const std::string lab = "/v1/scenes/lab";

inline const Arguments default_lease{"--no-render"};
/// Longer than a test's patience, so nothing that passes with it has waited for a lease to run out.
inline const Arguments endless_lease{"--no-render", "--lease", "600"};

/// Returns its owner.
inline Daemon& found_lab(Fleet& fleet) {
    fleet[0].create_scene("lab");
    return fleet.owner_of("lab");
}

/// Three daemons, of which one owns the scene "lab".
struct Site {
    explicit Site(const Arguments& flags) : fleet{3, flags}, owner{found_lab(fleet)} {}

    Fleet fleet;
    Daemon& owner;
};

/// The daemons other than that one.
inline std::vector<Daemon*> all_but(Fleet& fleet, const Daemon& excepted) {
    std::vector<Daemon*> others;
    for (Daemon& daemon : fleet) {
        if (&daemon != &excepted) others.push_back(&daemon);
    }
    return others;
}

/// A client's list of all the addresses, which begins with that daemon's.
inline std::string urls_from(Fleet& fleet, const Daemon& first) {
    std::string urls = first.url();
    for (const Daemon* other : all_but(fleet, first)) urls += ',' + other->url();
    return urls;
}

/// One that begins at each daemon, and one over HTTP at each but the `doomed`.
inline void add_writers(Writers& writers, Fleet& fleet, const Daemon* doomed = nullptr) {
    for (const Daemon& daemon : fleet) {
        writers.add(urls_from(fleet, daemon));
        if (&daemon != doomed) writers.add_http(daemon);
    }
    writers.await_progress();
}

inline Client join(const std::string& servers, ClientOptions options = {}) {
    options.server = servers;
    options.scene = "lab";
    options.timeout = patience;
    return Client::connect(std::move(options)).value();
}

inline HttpAnswer post_node(const Daemon& daemon, const std::string& name) {
    return daemon.post(lab + "/commands", Json::array({{{"op", "create"}, {"name", name}}}).dump());
}

inline std::string message_of(const HttpAnswer& refusal) { return refusal.json().at("error").at("message"); }

inline bool is_ready(const Daemon& daemon) { return daemon.get("/readyz").status == 200; }

/// The members as `asked` sees them now, by URL.
inline std::map<std::string, Json> members_of(const Daemon& asked) {
    std::map<std::string, Json> members;
    const Json cluster = asked.get("/v1/cluster").json();
    for (const Json& member : cluster.value("members", Json::array())) members.emplace(member.at("url"), member);
    return members;
}

}  // namespace diorama::testing
