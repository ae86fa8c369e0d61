// What the collaboration tests share: a real-time scene with a few nodes, and people to edit it.
#pragma once

#include <catch2/catch.hpp>
#include <future>

#include "tests/support/client/lab.hpp"
#include "tests/support/client/proxy.hpp"

namespace diorama::testing {

/// The scene "lab" has /crate, /shelf and /shelf/jar.
struct Workshop : Lab {
    Workshop() {
        daemon.create_scene("lab", R"({"clock": "realtime"})");
        daemon.apply("lab", R"([{"op": "create", "name": "crate"}, {"op": "ensure", "path": "/shelf/jar"}])");
    }

    /// An optimistic client, which may connect through a proxy.
    [[nodiscard]] Client person(std::string user, const Proxy* proxy = nullptr) const {
        return join(
            {.server = proxy != nullptr ? proxy->url() : daemon.url(), .user = std::move(user), .optimistic = true});
    }
};

inline Vec3 position_of(const Client& client, const NodeRef& node) {
    return client.read([&](const Tree& tree) { return tree.find(node)->pose().position; });
}

inline NodeId id_of(const Client& client, const NodeRef& node) {
    return client.read([&](const Tree& tree) { return tree.find(node)->id(); });
}

inline bool has_node(const Client& client, const NodeRef& node) {
    return client.read([&](const Tree& tree) { return !!tree.find(node); });
}

inline Batch nudge(NodeRef node) { return {op::Translate{std::move(node), Vec3{1, 0, 0}}}; }

inline std::future<Result<Receipt>> submit(Client& client, Batch batch) {
    const auto outcome = std::make_shared<std::promise<Result<Receipt>>>();
    client.submit(std::move(batch), {[outcome](const Result<Receipt>& answer) { outcome->set_value(answer); }}).value();
    return outcome->get_future();
}

template <class Outcome>
Error refusal(const Outcome& outcome) {
    REQUIRE_FALSE(outcome);
    return outcome.error();
}

inline bool reaches(const Client& client, ConnectionState state) {
    return wait_until([&] { return client.status().state == state; });
}

}  // namespace diorama::testing
