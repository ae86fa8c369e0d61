#include <fmt/format.h>

#include "tests/unit/collab/studio.hpp"

namespace diorama::server {
namespace {

struct Confined {
    /// What the guest's replica holds: named members, and nameless ancestors.
    [[nodiscard]] Texts seen() const {
        guest.peer->read();
        Texts names;
        for (const Node& node : guest.peer->tree().nodes()) names.push_back(node.name());
        return names;
    }

    Studio studio;
    User admin{studio, "admin"};
    User guest{studio, "guest", studio.confined_to("desk")};
};

const std::string guests_work =
    "{'op':'run_action','node':'lamp','action':{'type':'move_by','duration':9,'value':[9,0,0]}},"
    "{'op':'add_clip','name':'c','length':9,'mode':'absolute','tracks':[{'node':'lamp','keys':["
    "{'time':0,'scale':[1,1,1]},{'time':9,'scale':[9,9,9]}]}]},{'op':'play','clip':'c'},"
    "{'op':'add_timer','interval':1,'commands':[{'op':'create','parent':'lamp'}]}";

}  // namespace

TEST_CASE("a viewer can show its presence and change nothing") {
    Studio studio;
    const std::size_t records = studio.stored().size();
    User viewer{studio, "vi", {TokenId{1}, Role::viewer}};
    CHECK(viewer.peer->welcome->role == Role::viewer);
    CHECK(viewer.outcome("{'op':'create'}") == "forbidden");
    CHECK(code_of(viewer.send({.commands = {op::Translate{"lamp", Vec3{1}}}, .transient = true})) == "forbidden");
    CHECK(code_of(viewer.lock("desk")) == "forbidden");
    viewer.tell(protocol::Step{1});
    viewer.tell(protocol::ReserveIds{2, 5});
    const auto failures = viewer.peer->take<protocol::Failure>();
    REQUIRE(failures.size() == 2);
    for (const auto& failure : failures) CHECK(failure.error.code == Errc::forbidden);
    viewer.tell(protocol::SetPresence{Presence{"Vi"}});
    CHECK(viewer.roster()->participants.size() == 1);
    CHECK(studio.stored().size() == records);
    Authority& authority = studio.owner->authority();
    CHECK(code_of(authority.restore(authority.checkpoint(), {.rights = viewer.peer->rights})) == "forbidden");
}

TEST_CASE_METHOD(Confined, "a confined token's names and paths start at its subtree") {
    admin.apply("{'op':'create','parent':'yard','name':'lamp'},{'op':'add_timer','name':'t','interval':9}");
    guest.apply(
        "{'op':'create','name':'pen'},{'op':'ensure','path':'/lamp/bulb'},{'op':'create_many','names':['cup']},"
        "{'op':'set','node':'lamp','position':[1,0,0]},{'op':'set','node':'/','position':[2,0,0]},"
        "{'op':'add_timer','name':'t','interval':9},{'op':'remove_timer','timer':'t'}");
    for (const char* path : {"/room/desk/pen", "/room/desk/lamp/bulb", "/room/desk/cup"}) CHECK(studio.has(path));
    CHECK(studio.x_of("/room/desk/lamp") == 1);
    CHECK(studio.x_of("desk") == 2);
    CHECK(admin.outcome("{'op':'remove_timer','timer':'t'}") == "applied");
}

TEST_CASE_METHOD(Confined, "what lies outside is refused in the same words as what does not exist") {
    const Receipt made = admin.apply(
        "{'op':'attach','node':'tree','entity':{'type':'light'}},{'op':'add_clip','name':'c','node':'tree','tracks':[]}"
        ","
        "{'op':'add_timer','name':'t','node':'tree','interval':9}");
    const std::uint64_t tree = raw(studio.node("tree").id());
    const Texts edits{
        "{'op':'set','node':'tree','visible':false}",
        "{'op':'destroy','node':'/yard/tree'}",
        fmt::format("{{'op':'reparent','node':'lamp','parent':{}}}", tree),
        fmt::format("{{'op':'clone','node':{},'parent':'/'}}", tree),
        fmt::format("{{'op':'create','id':{}}}", tree),
        fmt::format("{{'op':'create_many','parents':[{}]}}", tree),
        fmt::format("{{'op':'set_many','nodes':[{}],'positions':[[1,1,1]]}}", tree),
        fmt::format("{{'op':'destroy_many','nodes':[{}]}}", tree),
        fmt::format("{{'op':'expect','node':{},'unchanged_since':0}}", tree),
        fmt::format("{{'op':'attach','node':'lamp','entity':{{'type':'mesh','joints':[{}]}}}}", tree),
        fmt::format("{{'op':'detach','entity':{}}}", raw(made.entities.at(0))),
        fmt::format("{{'op':'play','clip':{}}}", raw(made.clips.at(0))),
        fmt::format("{{'op':'remove_timer','timer':{}}}", raw(made.timers.at(0))),
        "{'op':'remove_clip','clip':'c'}",
        "{'op':'add_clip','name':'d','tracks':[{'node':'tree','keys':[{'time':0}]}]}",
        "{'op':'emit','name':'e','node':0}",
    };
    const auto refusals = [&] {
        Texts texts;
        for (const std::string& edit : edits) texts.push_back(guest.attempt(edit).error().to_string());
        texts.push_back(guest.lock(NodeId{tree}).error().to_string());
        guest.tell(protocol::Subscribe{.roots = {NodeId{tree}}});
        texts.push_back(guest.peer->take<protocol::Failure>().at(0).error.to_string());
        return texts;
    };
    const Texts outside = refusals();
    admin.apply("{'op':'destroy','node':'yard'}");
    CHECK(refusals() == outside);
}

TEST_CASE_METHOD(Confined, "a confined token cannot get out or touch the clock") {
    for (const char* edit : {"{'op':'destroy','node':'/'}", "{'op':'reparent','node':'/','parent':'lamp'}",
                             "{'op':'clone','node':'/'}", "{'op':'tie','node':'/'}", "{'op':'set_clock','paused':true}",
                             "{'op':'run_action','node':'/','action':{'type':'remove_self'}}"}) {
        CAPTURE(edit);
        CHECK(guest.outcome(edit) == "forbidden");
    }
    CHECK(code_of(guest.send({.commands = {op::DestroyMany{{studio.node("desk").id()}}}})) == "forbidden");
    guest.tell(protocol::Step{1});
    CHECK(guest.peer->take<protocol::Failure>().at(0).error.code == Errc::forbidden);
    Authority& authority = studio.owner->authority();
    CHECK(code_of(authority.restore(authority.checkpoint(), {.rights = guest.peer->rights})) == "forbidden");
    admin.apply("{'op':'destroy','node':'desk'}");
    CHECK(guest.outcome("{'op':'create'}") == "not_found");
}

TEST_CASE_METHOD(Confined, "a confined view holds its subtree and its events and no more") {
    guest.tell(protocol::Subscribe{});
    CHECK(seen() == Texts{"", "desk", "lamp"});
    admin.apply(
        "{'op':'emit','name':'all'},{'op':'emit','name':'out','node':'room'},{'op':'emit','name':'in','node':'lamp'}");
    guest.peer->read();
    REQUIRE(guest.peer->events.size() == 1);
    CHECK(guest.peer->events[0].name == "in");

    guest.tell(protocol::Subscribe{.roots = {"lamp"}});
    const bool resumes = GENERATE(false, true);
    if (resumes) guest.leave();
    admin.apply("{'op':'reparent','node':'lamp','parent':'yard'},{'op':'create','parent':'lamp','name':'secret'}");
    if (resumes) {
        guest.reconnect();
        guest.peer->resume();
        studio.run();
    }
    CHECK(seen() == Texts{});
}

TEST_CASE_METHOD(Confined, "a confined view that catches up hears only what happened inside") {
    guest.tell(protocol::Subscribe{});
    guest.peer->read();
    guest.leave();
    admin.apply("{'op':'emit','name':'before it came','node':'tree'}");
    admin.apply("{'op':'reparent','node':'tree','parent':'desk'}");
    admin.apply(
        "{'op':'emit','name':'after it came','node':'tree'},{'op':'emit','name':'before it went','node':'lamp'}");
    admin.apply(
        "{'op':'reparent','node':'lamp','parent':'yard'},{'op':'emit','name':'after it went','node':'lamp'},"
        "{'op':'destroy','node':'lamp'}");
    guest.reconnect();
    guest.peer->resume();
    studio.run();
    guest.peer->read();
    Texts heard;
    for (const Event& event : guest.peer->events) heard.push_back(event.name);
    CHECK(heard == Texts{"after it came", "before it went"});
}

TEST_CASE_METHOD(Confined, "rosters and refusals and undo tell a confined token nothing of the outside") {
    const NodeId desk = studio.node("desk").id();
    const NodeId lamp = studio.node("lamp").id();
    admin.tell(protocol::SetPresence{Presence{"A", {}, {studio.node("tree").id(), lamp}, Pose{}, {"1"}}});
    admin.lock("yard").value();
    admin.lock("room").value();
    const auto roster = guest.roster().value();
    CHECK(roster.participants.at(0).presence == Presence{"A", {}, {lamp}});
    REQUIRE(roster.locks.size() == 1);
    CHECK(roster.locks[0].node == desk);
    CHECK(guest.attempt("{'op':'create'}").error().obstacle->node == desk);

    admin.unlock("room").value();
    guest.set_x("lamp", 1);
    admin.apply("{'op':'reparent','node':'lamp','parent':'room'}");
    CHECK(guest.apply("{'op':'undo'}").skipped == std::vector<Obstacle>{{.node = lamp}});
    CHECK(studio.x_of("lamp") == 1);
}

TEST_CASE_METHOD(Confined, "a confined token's actions and clips and timers stop at its edge after a restart too") {
    guest.apply(guests_work);
    Studio reopened{studio.stored()};
    Studio& scene = GENERATE(false, true) ? reopened : studio;
    scene.apply({op::Reparent{"lamp", "yard"}}).value();
    const Portrait before = portray(scene.state());
    scene.tick();
    CHECK(portray(scene.state()) == before);
    scene.apply({op::Reparent{"lamp", "desk"}}).value();
    scene.tick();
    CHECK(scene.x_of("lamp") == 1);
    CHECK(scene.node("lamp").pose().scale.x > 1);
    CHECK(scene.node("lamp").children().size() == 1);
}

TEST_CASE_METHOD(Confined, "revoking a token ends its connections and all that it started") {
    guest.apply(guests_work);
    const auto idle = [](Studio& scene) { return scene.owner->authority().scheduler().idle(); };
    const Checkpoint past = studio.owner->authority().checkpoint();
    SECTION("while the scene is loaded") {
        studio.owner->revoke(TokenId{8});
        CHECK(!idle(studio));
        studio.owner->revoke(guest.peer->rights.token);
        CHECK(guest.peer->take<protocol::Failure>().at(0).error.code == Errc::unauthorized);
        CHECK(guest.peer->closed);
        CHECK(!admin.peer->closed);
        CHECK(idle(studio));
        Studio reopened{studio.stored()};
        CHECK(idle(reopened));
    }
    SECTION("while it is not") {
        Studio reopened{studio.stored(), [](TokenId) { return false; }};
        CHECK(idle(reopened));
        reopened.owner->authority().restore(past, {}).value();
        CHECK(idle(reopened));
        CHECK(code_of(reopened.owner->authority().apply({}, {.rights = guest.peer->rights})) == "unauthorized");
    }
}

TEST_CASE_METHOD(Confined, "only its own token can take up a client's identity") {
    Studio reopened{studio.stored()};
    const protocol::Welcome welcome = *guest.peer->welcome;
    const auto claim = [&](Rights rights) {
        const auto peer = std::make_shared<TestPeer>();
        peer->welcome = welcome;
        peer->rights = rights;
        peer->connect(*reopened.owner);
        peer->read();
        return peer->welcome->identity == welcome.identity;
    };
    CHECK(!claim({TokenId{1}, Role::admin}));
    CHECK(!claim({TokenId{2}, Role::viewer}));
    CHECK(claim(guest.peer->rights));
}

}  // namespace diorama::server
