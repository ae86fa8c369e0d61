#include "tests/unit/collab/studio.hpp"

namespace diorama::server {
namespace {

struct LockedDesk {
    Studio studio;
    User ada{studio, "ada", {TokenId{1}, Role::editor}};
    User bob{studio, "bob", {TokenId{2}, Role::editor}};
    Lock lock = ada.lock("desk").value();
};

const std::string move_lamp = "{'op':'translate','node':'lamp','by':[1,0,0]}";

}  // namespace

TEST_CASE_METHOD(LockedDesk, "a lock refuses every kind of change by others and names its holder") {
    ada.apply(
        "{'op':'attach','node':'lamp','entity':{'type':'light'}},{'op':'add_timer','name':'t','node':'desk','interval':"
        "9},"
        "{'op':'add_clip','name':'c','node':'desk','tracks':[]}");
    const std::string edit = GENERATE(
        as<std::string>{}, move_lamp, "{'op':'set','node':'desk','metadata':{'a':1}}",
        "{'op':'create','parent':'lamp'}", "{'op':'ensure','path':'/room/desk/pen'}",
        "{'op':'clone','node':'tree','parent':'desk'}", "{'op':'reparent','node':'lamp','parent':'yard'}",
        "{'op':'reparent','node':'tree','parent':'lamp'}", "{'op':'reparent','node':'desk','parent':'yard'}",
        "{'op':'reparent','node':'room','parent':'yard'}", "{'op':'destroy','node':'lamp'}",
        "{'op':'destroy','node':'room'}", "{'op':'tie','node':'room'}",
        "{'op':'move_entity','node':'lamp','to':'tree'}", "{'op':'pause','node':'lamp'}",
        "{'op':'run_action','node':'lamp','action':{'type':'hide'}}", "{'op':'stop_all_actions','node':'lamp'}",
        "{'op':'remove_timer','timer':'t'}", "{'op':'play','clip':'c'}");
    CAPTURE(edit);
    const Portrait before = portray(studio.state());
    const Error error = bob.attempt("{'op':'create'}," + edit).error();
    CHECK(error.code == Errc::locked);
    CHECK(error.command == 1);
    CHECK(*error.obstacle == Obstacle{.node = lock.node, .user = "ada"});
    CHECK_THAT(error.message, Catch::Contains("ada"));
    CHECK(portray(studio.state()) == before);
    CHECK(ada.outcome(edit) == "applied");
}

TEST_CASE_METHOD(LockedDesk, "a lock leaves the rest of the scene and its user's other work free") {
    bob.apply("{'op':'translate','node':'room','by':[1,0,0]},{'op':'clone','node':'desk','parent':'yard'}");
    CHECK(User{studio, "ada"}.outcome("{'op':'destroy','node':'/room/desk/lamp'}") == "applied");
    User nameless{studio, ""};
    nameless.lock("tree").value();
    CHECK(nameless.outcome("{'op':'create','parent':'tree'}") == "applied");
    CHECK(User{studio, ""}.outcome("{'op':'create','parent':'tree'}") == "locked");
}

TEST_CASE_METHOD(LockedDesk, "locks that overlap are refused") {
    for (const char* node : {"/", "room", "desk", "lamp"}) CHECK(bob.lock(node).error().obstacle->user == "ada");
    CHECK(bob.lock("yard"));
    CHECK(ada.lock("lamp"));
    CHECK(code_of(ada.lock("room", 0)) == "invalid_argument");
    CHECK(code_of(ada.lock("room", 1e9)) == "limit_exceeded");
    CHECK(code_of(ada.unlock("room")) == "not_found");
}

TEST_CASE_METHOD(LockedDesk, "a lease ends on expiry or release or disconnect or by an admin") {
    CHECK(bob.roster()->locks.size() == 1);
    SECTION("expiry put off by a renewal") {
        studio.run(milliseconds{20'000});
        CHECK(ada.lock("desk", 15).value().seconds_left == 15);
        studio.run(milliseconds{14'000});
        CHECK(bob.outcome(move_lamp) == "locked");
        CHECK(studio.owner->next_wake() == studio.now + milliseconds{1000});
        studio.run(milliseconds{1000});
    }
    SECTION("release") { ada.unlock("desk").value(); }
    SECTION("disconnect") { ada.leave(); }
    SECTION("the node's death") {
        ada.apply("{'op':'destroy','node':'desk'}");
        ada.undo();
    }
    SECTION("an admin") {
        CHECK(code_of(bob.unlock("desk")) == "locked");
        CHECK(code_of(bob.unlock("desk", true)) == "forbidden");
        User{studio, "root"}.unlock("desk", true).value();
    }
    SECTION("an admin with no connection") { CHECK(studio.owner->break_lock("desk", {}).value().user == "ada"); }
    CHECK(bob.outcome(move_lamp) == "applied");
    CHECK(bob.roster()->locks.empty());
}

TEST_CASE_METHOD(LockedDesk, "a renewal does not take back a lock that was broken") {
    const protocol::TakeLock renewal{.request = 1, .node = "desk", .renew = true};
    ada.tell(renewal);
    CHECK(ada.peer->take<protocol::LockTaken>().size() == 1);
    studio.owner->break_lock("desk", {}).value();
    ada.tell(renewal);
    CHECK(ada.peer->take<protocol::Failure>().at(0).error.code == Errc::expired);
    CHECK(bob.roster()->locks.empty());
}

TEST_CASE_METHOD(LockedDesk, "undo and restore wait for a lock and lose nothing") {
    ada.unlock("desk").value();
    const Checkpoint past = studio.owner->authority().checkpoint();
    bob.set_x("lamp", 1);
    ada.lock("desk").value();
    CHECK(bob.outcome("{'op':'undo'}") == "locked");
    CHECK(code_of(studio.owner->authority().restore(past, {.author = "bob"})) == "locked");
    CHECK(studio.x_of("lamp") == 1);
    ada.unlock("desk").value();
    CHECK(bob.undo().empty());
    CHECK(studio.x_of("lamp") == 0);
}

TEST_CASE_METHOD(LockedDesk, "a restore neither ends nor brings back work on a locked node") {
    const std::string work = GENERATE(
        as<std::string>{}, "{'op':'run_action','node':'lamp','action':{'type':'move_by','duration':9,'value':[9,0,0]}}",
        "{'op':'add_clip','name':'c','node':'lamp','tracks':[]}", "{'op':'add_timer','node':'lamp','interval':9}");
    CAPTURE(work);
    Authority& authority = studio.owner->authority();
    const Checkpoint without = authority.checkpoint();
    ada.apply(work);
    const Checkpoint with = authority.checkpoint();
    bob.apply("{'op':'add_timer','node':'yard','interval':9}");
    CHECK(code_of(authority.restore(with, {.author = "bob"})) == "applied");
    CHECK(code_of(authority.restore(without, {.author = "bob"})) == "locked");
    CHECK(code_of(authority.restore(without, {.author = "ada"})) == "applied");
    CHECK(code_of(authority.restore(with, {.author = "bob"})) == "locked");
}

TEST_CASE_METHOD(LockedDesk, "a lock holds the actions and clips and timers of others") {
    const std::string work = GENERATE(
        as<std::string>{}, "{'op':'run_action','node':'lamp','action':{'type':'move_by','duration':9,'value':[9,0,0]}}",
        "{'op':'run_action','node':'room','action':{'type':'remove_self'}}",
        "{'op':'add_clip','name':'c','length':9,'tracks':[{'node':'lamp','keys':[{'time':0,'position':[1,0,0]}]}]},"
        "{'op':'play','clip':'c'}",
        "{'op':'add_timer','interval':1,'commands':[{'op':'translate','node':'lamp','by':[1,0,0]}]}");
    const bool own = GENERATE(false, true);
    CAPTURE(work, own);
    ada.unlock("desk").value();
    (own ? ada : bob).apply(work);
    ada.lock("desk").value();
    const Portrait before = portray(studio.state());
    studio.tick();
    CHECK((portray(studio.state()) != before) == own);
    if (own) return;
    ada.leave();
    studio.tick();
    CHECK((!studio.has("lamp") || studio.x_of("lamp") == 1));
}

}  // namespace diorama::server
