// Leases, presence and the roster, against a scripted server.
#include "tests/unit/client/script.hpp"

namespace diorama::client::scripted {
namespace {

constexpr NodeId crane{1};

struct Sharing : Script {
    Sharing() { join(); }

    Ticket ask_for_lock() {
        const auto on_lost = [this](const Error& cause) {
            log.push_back(fmt::format("lost {}", to_string(cause.code)));
        };
        return core.lock("crane", 30, on_lost, logged<Result<NodeId>>("lock")).value();
    }

    void grant() { hear(LockTaken{only<TakeLock>().request, own_lock}); }

    Ticket hold() {
        const auto lease = ask_for_lock();
        grant();
        CHECK(std::exchange(log, {}) == Log{"lock ok"});
        return lease;
    }

    const Lock own_lock{crane, first_welcome.connection, "ada", 30};
};

TEST_CASE_METHOD(Sharing, "a lease is renewed by id until it is released after the earlier batches") {
    const auto lease = hold();
    for (int round = 0; round < 5; ++round) {
        pass(9s);
        CHECK(sent<TakeLock>().empty());
        CHECK(core.next_wake() == now + 1s);
        pass(1s);
        const auto renewal = only<TakeLock>();
        CHECK(renewal.node == NodeRef{crane});
        hear(LockTaken{renewal.request, own_lock});
    }
    CHECK(core.holds(lease));

    const auto batch = core.submit({}).value();
    core.unlock(lease);
    CHECK(only<ReleaseLock>().request > batch);
    pass(30s);
    CHECK(sent<TakeLock>().empty());
    CHECK(log.empty());
}

TEST_CASE_METHOD(Sharing, "a lost lease is told once and is not taken again") {
    const auto lease = hold();
    hear(Roster{.locks = {own_lock}});
    std::string cause;
    SECTION("it is missing from the roster") {
        hear(Roster{.locks = {{crane, ConnectionId{9}, "bob", 30}}});
        cause = "expired";
    }
    SECTION("its renewal is refused") {
        pass(10s);
        hear(Failure{only<TakeLock>().request, {Errc::locked}});
        cause = "locked";
    }
    SECTION("its renewal is not answered in time") {
        pass(10s);
        const auto renewal = only<TakeLock>();
        pass(20s);
        CHECK(only<ReleaseLock>().node == NodeRef{crane});
        hear(LockTaken{renewal.request, own_lock});
        cause = "timed_out";
    }
    SECTION("the connection ends with a renewal on its way") {
        pass(10s);
        sent<TakeLock>();
        lose();
        greet();
        cause = "unavailable";
    }
    CHECK_FALSE(core.holds(lease));
    pass(30s);
    CHECK(sent<TakeLock>().empty());
    CHECK(log == Log{"lost " + cause});
}

TEST_CASE_METHOD(Sharing, "a lock that is granted after it was given up is released") {
    core.unlock(ask_for_lock());
    grant();
    CHECK(only<ReleaseLock>().node == NodeRef{crane});
}

TEST_CASE_METHOD(Sharing, "a second lease on one node is refused and leaves the first") {
    const auto first = hold();
    const auto second = ask_for_lock();
    grant();
    core.unlock(second);
    CHECK(log == Log{"lock conflict"});
    CHECK(core.holds(first));
    CHECK(sent<ReleaseLock>().empty());
}

TEST_CASE_METHOD(Sharing, "only the latest presence is sent and it is sent again after a reconnect") {
    core.set_presence(Presence{"one"}).value();
    CHECK(only<SetPresence>().presence.value().name == "one");
    core.set_presence(Presence{"two"}).value();
    core.set_presence(Presence{"three"}).value();
    CHECK(sent<SetPresence>().empty());
    CHECK(core.next_wake() == now + 50ms);
    pass(50ms);
    CHECK(only<SetPresence>().presence.value().name == "three");

    CHECK_FALSE(core.set_presence(Presence{.data = {"{"}}));
    lose();
    greet();
    CHECK(only<SetPresence>().presence.value().name == "three");
}

TEST_CASE_METHOD(Sharing, "the roster is asked for only when wanted and is kept from its changes") {
    const auto names = [&] {
        Log listed;
        for (const auto& participant : core.roster()->participants) listed.push_back(participant.presence.name);
        return listed;
    };
    CHECK(sent<NextRoster>().empty());
    core.follow_roster().value();
    only<NextRoster>();
    hear(Roster{true, {{ConnectionId{2}, "", {"bob"}}, {ConnectionId{1}, "", {"ada"}}}});
    only<NextRoster>();
    hear(Roster{false, {{ConnectionId{3}, "", {"cy"}}, {ConnectionId{1}, "", {"Ada"}}}, {ConnectionId{2}}});
    CHECK(names() == Log{"Ada", "cy"});

    lose();
    greet();
    only<NextRoster>();
    hear(Roster{true, {{ConnectionId{3}, "", {"cy"}}}});
    CHECK(names() == Log{"cy"});
}

TEST_CASE("a client sends its token and closes for good when it is turned away") {
    Script script{{.scene = "lab", .token = "secret"}};
    script.join();
    CHECK(script.hello.token == "secret");
    const Error revoked{Errc::unauthorized, "revoked"};
    GENERATE(true, false) ? script.hear(Failure{0, revoked}) : script.core.on_disconnected(revoked, script.now);
    CHECK(script.core.status().state == ConnectionState::closed);
    CHECK_FALSE(script.core.next_wake());
}

}  // namespace
}  // namespace diorama::client::scripted
