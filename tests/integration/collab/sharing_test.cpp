// Locks, presence and tied nodes, against the real daemon, and the CLI's commands for them.
#include <nlohmann/json.hpp>

#include "tests/integration/collab/workshop.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;

struct Office : Workshop {
    /// A real process that holds a lock.
    [[nodiscard]] std::unique_ptr<Process> start_holder(const std::string& node,
                                                        const std::string& lease = "30") const {
        auto holder = std::make_unique<Process>(
            program_path("diorama"),
            Arguments{"--server", daemon.url(), "--user", "cy", "lock", "lab", node, "--lease", lease});
        REQUIRE(wait_until([&] { return holder->err().find("Ctrl-C") != std::string::npos; }));
        return holder;
    }

    [[nodiscard]] Finished as(const std::string& user, Arguments arguments, std::string_view input = {}) const {
        arguments.insert(arguments.end(), {"--user", user});
        return daemon.cli(arguments, input);
    }

    LockOptions logging_loss() {
        return {.on_lost = [this](const Error& cause) { log.add(std::string{to_string(cause.code)}); }};
    }
};

Lines present_in(Client& client) {
    Lines names;
    for (const auto& participant : client.roster().value().participants) names.push_back(participant.presence.name);
    return names;
}

TEST_CASE_METHOD(Office, "a lock refuses others by its holder's name until its lease is released") {
    auto ada = person("ada");
    auto bob = person("bob");
    {
        const Lease lease = ada.lock("shelf", logging_loss()).value();
        for (const Command& command : Batch{nudge("jar").front(), op::Reparent{"jar", "/"},
                                            op::Reparent{"crate", "jar"}, op::Destroy{"shelf"}}) {
            const Error error = refusal(bob.apply({command}));
            CHECK(error.code == Errc::locked);
            CHECK(error.obstacle->user == "ada");
            CHECK(error.obstacle->node == lease.node());
            CHECK(difference(bob) == "");
        }
        CHECK(refusal(bob.lock("/")).code == Errc::locked);
        CHECK(refusal(ada.lock("shelf")).code == Errc::conflict);
        CHECK(ada.apply(nudge("jar")));
        CHECK(lease.held());
    }
    ada.sync().value();
    CHECK(bob.apply(nudge("jar")));
    CHECK(log.lines().empty());
}

TEST_CASE_METHOD(Office, "a lock ends when its holder's process is killed") {
    auto bob = person("bob");
    const auto holder = start_holder("shelf", "3600");
    CHECK(refusal(bob.apply(nudge("jar"))).obstacle->user == "cy");
    holder->signal(SIGKILL);
    CHECK(wait_until([&] { return !!bob.apply(nudge("jar")); }));
}

TEST_CASE_METHOD(Office, "a lease runs out while its holder hangs and the holder is told") {
    auto bob = person("bob");
    const auto holder = start_holder("shelf", "2");
    holder->signal(SIGSTOP);
    CHECK(wait_until([&] { return bob.roster()->locks.empty(); }));
    CHECK(bob.apply(nudge("jar")));
    holder->signal(SIGCONT);
    CHECK(holder->wait() != 0);
    CHECK_THAT(holder->err(), Contains("the lock is lost"));
}

TEST_CASE_METHOD(Office, "a lease that is held is renewed past its length") {
    auto ada = person("ada");
    auto bob = person("bob");
    const Lease lease = ada.lock("shelf", {.seconds = 4}).value();
    bob.on_event([this](const Tree&, const Event& event) { log.add(event.name); });
    bob.apply({op::AddTimer{.name = "later", .delay = 4.2}}).value();
    REQUIRE(wait_until([&] { return !log.lines().empty(); }));
    CHECK(refusal(bob.apply(nudge("jar"))).code == Errc::locked);
    CHECK(lease.held());
}

TEST_CASE_METHOD(Office, "a holder is told when its lock is broken or its node or connection goes") {
    Proxy proxy{daemon.port()};
    auto ada = person("ada", &proxy);
    auto bob = person("bob");
    const Lease lease = ada.lock("jar", logging_loss()).value();
    std::string cause = "expired";
    SECTION("broken") { bob.break_lock("jar").value(); }
    SECTION("destroyed") { ada.apply({op::Destroy{"shelf"}}).value(); }
    SECTION("disconnected") {
        proxy.cut();
        cause = "unavailable";
    }
    REQUIRE(wait_until([&] { return !log.lines().empty(); }));
    CHECK(log.lines() == Lines{cause});
    CHECK_FALSE(lease.held());
    CHECK(wait_until([&] { return bob.roster()->locks.empty(); }));
}

TEST_CASE_METHOD(Office, "a lease may outlive its client") {
    auto lease = person("ada").lock("jar").value();
    CHECK_FALSE(lease.held());
    lease.release();
}

TEST_CASE_METHOD(Office, "presence reaches the others and returns after a restart and is never journalled") {
    auto ada = person("ada");
    auto bob = person("bob");
    bob.on_roster([this](const SceneRoster& roster) { log.add(std::to_string(roster.participants.size())); });
    const Revision before = bob.sync().value();
    const Presence shown{"Ada", Color{1, 0, 0, 1}, {id_of(ada, "jar")}, Pose{{0, 0, 5}}, {R"({"tool":"move"})"}};
    ada.set_presence(shown).value();
    REQUIRE(wait_until([&] { return !log.lines().empty() && log.lines().back() == "1"; }));
    CHECK(bob.roster()->participants == std::vector{Participant{ada.whoami().connection, "ada", shown}});
    CHECK(ada.whoami().user == "ada");
    CHECK(ada.whoami().role == Role::admin);
    CHECK(bob.sync().value() == before);

    daemon.restart();
    bob.set_presence(Presence{"Bob"}).value();
    CHECK(wait_until([&] { return present_in(ada).size() == 2; }));
    bob.set_presence(std::nullopt).value();
    CHECK(wait_until([&] { return present_in(bob) == Lines{"Ada"} && present_in(ada) == Lines{"Ada"}; }));
    ada.close();
    CHECK(wait_until([&] { return present_in(bob).empty(); }));
}

TEST_CASE_METHOD(Office, "a tied node vanishes with its connection even if the daemon is killed") {
    auto ada = person("ada");
    auto bob = person("bob");
    ada.apply({named("cursor"), op::Tie{"cursor"}, named("tip", "cursor"), named("kept")}).value();
    bob.sync().value();
    CHECK(has_node(bob, "/cursor/tip"));
    SECTION("the client closes") { ada.close(); }
    SECTION("the daemon is killed") {
        daemon.kill();
        daemon.start();
    }
    CHECK(wait_until([&] { return !has_node(bob, "cursor"); }));
    CHECK(names_in(bob) == Lines{"crate", "shelf", "jar", "kept"});
    CHECK(difference(bob) == "");
}

TEST_CASE_METHOD(Office, "the CLI's undo names an entity that it left alone by its id") {
    CHECK(as("ada", {"create", "lab", "/vase"}).status == 0);
    const auto attached =
        as("bob", {"apply", "lab", "-"}, R"({"op": "attach", "node": "vase", "entity": {"type": "mesh"}})");
    CHECK(attached.status == 0);
    CHECK_THAT(as("ada", {"undo", "lab"}).out, Contains("left alone: entity #"));
}

TEST_CASE_METHOD(Office, "the CLI undoes and redoes a user's changes and says what it left alone") {
    CHECK(as("ada", {"set", "lab", "crate", "position=1,0,0", "scale=2,2,2"}).status == 0);
    CHECK(as("bob", {"set", "lab", "crate", "position=5,0,0"}).status == 0);
    CHECK_THAT(as("ada", {"undo", "lab"}).out,
               Contains("left alone: the position of #") && Contains(R"(which "bob" changed to [5,0,0] at revision)"));
    const auto scale = [&] {
        return nlohmann::json::parse(as("ada", {"get", "lab", "crate", "--json"}).out)["scale"][0];
    };
    CHECK(scale() == 1);
    CHECK(nlohmann::json::parse(as("ada", {"redo", "lab", "--json"}).out).contains("skipped"));
    CHECK(scale() == 2);

    const auto nothing = as("cy", {"undo", "lab"});
    CHECK(nothing.status == 1);
    CHECK_THAT(nothing.err, Contains("conflict") && !Contains("command"));
    CHECK_THAT(as("", {"undo", "lab"}).err, Contains("--user"));

    const auto stale = as("ada", {"apply", "lab", "-"},
                          R"({"op": "expect", "node": "crate", "unchanged_since": 1, "properties": ["position"]})");
    CHECK(stale.status == 1);
    CHECK_THAT(stale.err, Contains("conflict") && Contains("bob") && Contains("[5,0,0]"));
}

TEST_CASE_METHOD(Office, "the CLI holds and lists and breaks a lock") {
    auto ada = person("ada");
    const auto jar = std::to_string(raw(id_of(ada, "jar")));
    ada.set_presence(Presence{.name = "Ada\x1b[2J", .selection = {id_of(ada, "jar")}}).value();
    REQUIRE(wait_until([&] { return present_in(ada).size() == 1; }));
    auto holder = start_holder("jar");
    CHECK(holder->read_line() == "locked #" + jar);

    CHECK_THAT(as("bob", {"who", "lab"}).out,
               Contains("selecting #" + jar) && Contains("lock on #" + jar + R"(  "cy")") && !Contains("\x1b"));
    const auto who = nlohmann::json::parse(as("bob", {"who", "lab", "--json"}).out);
    CHECK(who["participants"][0]["user"] == "ada");
    CHECK(who["locks"][0]["user"] == "cy");
    const auto refused = as("bob", {"remove", "lab", "shelf"});
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, Contains("locked") && Contains("cy") && Contains("unlock --force"));

    CHECK(as("bob", {"unlock", "lab", "jar"}).status == 2);
    CHECK(as("bob", {"unlock", "lab", "jar", "--force"}).status == 0);
    CHECK(holder->wait() == 1);

    holder = start_holder("jar");
    holder->signal(SIGINT);
    CHECK(holder->wait() == 0);
    CHECK(as("bob", {"lock", "lab", "jar", "--seconds", "0.01"}).status == 0);
    CHECK(as("bob", {"remove", "lab", "shelf"}).status == 0);
}

}  // namespace
}  // namespace diorama::testing
