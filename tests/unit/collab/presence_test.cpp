#include "server/collab/limits.hpp"
#include "tests/unit/collab/studio.hpp"

namespace diorama::server {
namespace {

struct Present {
    Studio studio;
    User ada{studio, "ada"};
    User bob{studio, "bob"};
};

const std::string cursor = "{'op':'ensure','path':'/cursor/tip'},{'op':'tie','node':'cursor'}";

}  // namespace

TEST_CASE_METHOD(Present, "a roster tells who came and changed and left and is never journalled") {
    const std::size_t records = studio.stored().size();
    const Presence shown{"Ada", Color{1, 0, 0, 1}, {studio.node("lamp").id()}, Pose{}, {R"({"tool":1})"}};
    ada.tell(protocol::SetPresence{shown});
    const auto first = bob.roster().value();
    CHECK(first.whole);
    CHECK(first.participants == std::vector<Participant>{{ada.peer->welcome->connection, "ada", shown}});
    CHECK(!bob.roster());

    bob.peer->tell(protocol::SetPresence{Presence{"Bob"}});
    const auto second = bob.roster().value();
    CHECK(!second.whole);
    REQUIRE(second.participants.size() == 1);
    CHECK(second.participants[0].user == "bob");

    ada.leave();
    CHECK(bob.roster().value().gone == std::vector{ada.peer->welcome->connection});
    CHECK(studio.stored().size() == records);
}

TEST_CASE_METHOD(Present, "rosters are merged to their rate and sent only when asked for") {
    bob.roster().value();
    for (const char* name : {"a", "b", "c"}) ada.tell(protocol::SetPresence{Presence{name}});
    CHECK(bob.peer->take<protocol::Roster>().empty());
    CHECK(!bob.roster(milliseconds{49}));
    CHECK(studio.owner->next_wake() == studio.now + milliseconds{1});
    CHECK(bob.roster(milliseconds{1}).value().participants.at(0).presence.name == "c");
}

TEST_CASE_METHOD(Present, "a large roster comes in parts") {
    const std::size_t count = limits::roster_bytes / (limits::selected_nodes * sizeof(NodeId)) + 3;
    for (std::size_t user = 0; user < count; ++user) {
        User{studio, "many"}.tell(
            protocol::SetPresence{Presence{.selection = std::vector<NodeId>(limits::selected_nodes)}});
    }
    const std::size_t first = bob.roster().value().participants.size();
    CHECK(first < count);
    CHECK(first + bob.roster().value().participants.size() == count);
}

TEST_CASE_METHOD(Present, "a bad presence ends its connection and frees what it held") {
    ada.lock("desk").value();
    ada.tell(protocol::SetPresence{Presence{.data = {"{"}}});
    CHECK(ada.peer->take<protocol::Failure>().at(0).error.field == "presence.data");
    CHECK(ada.peer->closed);
    CHECK(bob.lock("desk"));
}

TEST_CASE_METHOD(Present, "tied nodes vanish with their connection whatever is locked") {
    ada.apply(cursor);
    CHECK(bob.outcome("{'op':'tie','node':'cursor'}") == "conflict");
    CHECK(bob.outcome("{'op':'tie','node':'tree'},{'op':'destroy','node':'/'}") == "invalid_argument");
    CHECK(code_of(studio.apply({op::Tie{"tree"}})) == "invalid_argument");
    User cy{studio, "cy"};
    cy.lock("/").value();
    bob.leave();
    CHECK(studio.tree().size() == 7);
    ada.leave();
    CHECK(studio.tree().size() == 5);
    CHECK(Studio{studio.stored()}.tree().size() == 5);
}

TEST_CASE_METHOD(Present, "a client that returns is not held up by a connection that only seems alive") {
    User nameless{studio, ""};
    nameless.lock("desk").value();
    nameless.apply(cursor);
    nameless.tell(protocol::SetPresence{Presence{.name = "guest"}});
    const std::size_t participants = studio.owner->roster({}).participants.size();
    User returned{studio, ""};
    returned.leave();
    returned.peer->welcome = nameless.peer->welcome;
    returned.sequence = nameless.sequence;
    returned.reconnect();
    CHECK(nameless.peer->closed);
    CHECK(returned.outcome("{'op':'create','parent':'desk'}") == "applied");
    CHECK(returned.lock("desk"));
    CHECK(!studio.has("tip"));
    CHECK(studio.owner->roster({}).participants.size() == participants - 1);
}

TEST_CASE_METHOD(Present, "tied nodes outlive neither a crash nor a stop nor a restore") {
    ada.apply(cursor);
    const Checkpoint past = studio.owner->authority().checkpoint();
    SECTION("a crash") {
        Studio reopened{studio.stored()};
        CHECK(!reopened.has("tip"));
        CHECK(!Studio{reopened.stored()}.has("tip"));
    }
    SECTION("a stop") {
        studio.owner->close({Errc::unavailable, "stopping"});
        CHECK(!studio.has("tip"));
    }
    SECTION("a restore") {
        ada.leave();
        studio.owner->authority().restore(past, {}).value();
        studio.run();
        CHECK(!studio.has("tip"));
    }
}

TEST_CASE_METHOD(Present, "undo passes over tied nodes and brings none back") {
    ada.set_x("lamp", 1);
    ada.apply(cursor);
    ada.set_x("tip", 5);
    ada.undo();
    CHECK(studio.x_of("lamp") == 0);
    CHECK(studio.x_of("tip") == 5);

    ada.apply("{'op':'reparent','node':'cursor','parent':'yard'}");
    bob.apply("{'op':'destroy','node':'yard'}");
    bob.undo();
    CHECK(studio.has("tree"));
    CHECK(!studio.has("cursor"));
    CHECK(!studio.has("tip"));
}

}  // namespace diorama::server
