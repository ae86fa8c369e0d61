// Optimistic edits, against a scripted server.
#include "tests/unit/client/script.hpp"

namespace diorama::client::scripted {
namespace {

constexpr NodeId crate{1};
constexpr NodeId shelf{2};

/// The scene has "crate" and "shelf" under the root, at revision 1. Their handles are their ids.
struct Editing : Script {
    explicit Editing(std::vector<NodeId> view = {}, const Welcome& welcome = first_welcome)
        : Script{{.scene = "lab", .optimistic = true}} {
        greet(welcome, std::move(view));
        auto first = creating(1, 1, true);
        first.changes.bound.add(2, shelf);
        first.changes.places.add(2, {root_id, 2});
        first.changes.names = {{1, 2}, {"crate", "shelf"}};
        hear(first);
        updates.clear();
    }

    Ticket edit(Batch batch) {
        const auto ticket = core.submit(std::move(batch), {logged<Result<Receipt>>("applied")}).value();
        deliver();
        return ticket;
    }

    static Delta moving(std::uint64_t revision, NodeId node, float x) {
        Delta delta{.revision = Revision{revision}};
        delta.changes.positions.add(static_cast<Handle>(node), {x, 0, 0});
        return delta;
    }

    Node node(const NodeRef& wanted) { return core.replica().tree().find(wanted).value(); }
    float x(NodeId id = crate) { return node(id).pose().position.x; }
    std::size_t size() { return core.replica().tree().size(); }

    /// What listeners have been told since it was last asked.
    Log heard() {
        Log lines;
        for (const auto& update : std::exchange(updates, {})) {
            for (const auto& change : update.changes) {
                const auto& what = change.what;
                lines.push_back(fmt::format("{} {}{}{}{}", to_string(change.kind), raw(change.node),
                                            what.position ? " position" : "", what.parent ? " parent" : "",
                                            what.order && !what.parent ? " order" : ""));
            }
        }
        return lines;
    }
};

Batch nudge(NodeId node = crate) { return {op::Translate{node, Vec3{1, 0, 0}}}; }

TEST_CASE_METHOD(Editing, "an edit shows at once and its confirmation tells listeners nothing") {
    const auto ticket = edit(nudge());
    CHECK(x() == 1);
    CHECK(heard() == Log{"changed 1 position"});

    hear(Applied{ticket, {Revision{2}}});
    CHECK(x() == 1);
    CHECK(log.empty());
    hear(moving(2, crate, 1));
    CHECK(x() == 1);
    CHECK(heard().empty());
    CHECK(log == Log{"applied ok"});
}

TEST_CASE_METHOD(Editing, "pending batches are replayed over each delta until it holds them") {
    const auto first = edit(nudge());
    edit(nudge());
    hear(Applied{first, {Revision{3}}});
    heard();

    hear(moving(2, crate, 10));
    CHECK(x() == 12);
    CHECK(heard() == Log{"changed 1 position"});
    hear(moving(3, crate, 11));
    CHECK(x() == 12);
    CHECK(heard().empty());
}

TEST_CASE_METHOD(Editing, "an answer that comes after its delta still ends the prediction") {
    const auto ticket = edit(nudge());
    hear(moving(2, crate, 1));
    hear(Applied{ticket, {Revision{2}}});
    CHECK(x() == 1);
}

TEST_CASE_METHOD(Editing, "a pending set hides a change to the same property") {
    edit({op::Set{crate, {.position = Vec3{GENERATE(0.0F, 5.0F), 0, 0}}}});
    const float wanted = x();
    heard();
    hear(moving(2, crate, 9));
    CHECK(x() == wanted);
    CHECK(heard().empty());
}

TEST_CASE_METHOD(Editing, "a refusal takes back that batch alone before its callback runs") {
    float seen = -1;
    const auto refused = core.submit(nudge(), {[&](const Result<Receipt>& outcome) {
                                         CHECK(outcome.error().code == Errc::locked);
                                         CHECK(heard() == Log{"changed 1 position"});
                                         seen = x();
                                     }});
    edit({op::Translate{crate, Vec3{10, 0, 0}}});
    CHECK(x() == 11);
    heard();
    hear(Refused{*refused, {Errc::locked}});
    CHECK(seen == 10);
}

TEST_CASE_METHOD(Editing, "a pending move that would form a cycle is not shown") {
    const auto ticket = edit({op::Translate{crate, Vec3{1, 0, 0}}, op::Reparent{crate, shelf}});
    edit(nudge(shelf));
    CHECK(node(crate).path() == "/shelf/crate");

    Delta opposite{.revision = Revision{2}};
    opposite.changes.places.add(2, {crate, 3});
    hear(opposite);
    CHECK(node(shelf).path() == "/crate/shelf");
    CHECK(x(crate) == 0);
    CHECK(x(shelf) == 1);

    heard();
    hear(Refused{ticket, {Errc::cycle}});
    CHECK(heard().empty());
}

TEST_CASE_METHOD(Editing, "a predicted node and its entity are the real ones") {
    const auto ticket = edit({op::Create{shelf, {.name = "jar"}}, op::Attach{"jar", {.data = Mesh{}}}});
    const auto batch = only<Submit>().commands;
    const NodeId jar = std::get<op::Create>(batch[0].op).id.value();
    const Entity mesh = std::get<op::Attach>(batch[1].op).entity;
    CHECK(node("/shelf/jar").id() == jar);
    CHECK(node(jar).entities() == std::vector{mesh});
    CHECK(heard() == Log{"created 1000", "attached 1000"});

    // Another's node takes the slot that the prediction had.
    hear(creating(2, 3));
    CHECK(heard() == Log{"created 3"});

    hear(Applied{ticket, {Revision{3}}});
    Delta confirmed{.revision = Revision{3}};
    confirmed.changes.bound.add(4, jar);
    confirmed.changes.places.add(4, {shelf, 77});
    confirmed.changes.names.add(4, "jar");
    confirmed.changes.entities.add(4, Entities{{mesh}});
    hear(confirmed);
    CHECK(heard().empty());
    CHECK(size() == 4);
}

TEST_CASE_METHOD(Editing, "a refused create is told as destroyed with children first") {
    const auto ticket = edit({op::Create{{}, {.name = "a"}}, op::Create{"a"}});
    heard();
    hear(Refused{ticket, {Errc::forbidden}});
    CHECK(heard() == Log{"destroyed 1001", "destroyed 1000"});
}

TEST_CASE_METHOD(Editing, "a node that arrives under a pending destroy is told only if that is refused") {
    const auto ticket = edit({op::Destroy{shelf}});
    CHECK(heard() == Log{"destroyed 2"});
    auto child = creating(2, 3);
    child.changes.places.values[0].parent = shelf;
    hear(child);
    CHECK(heard().empty());

    hear(Refused{ticket, {Errc::locked}});
    CHECK_THAT(heard(), Catch::UnorderedEquals(Log{"created 2", "created 3"}));
}

TEST_CASE_METHOD(Editing, "a node that dies under a pending edit is told as destroyed once") {
    edit(nudge());
    heard();
    hear(Delta{.revision = Revision{2}, .changes = {.destroyed = {crate}}});
    CHECK(heard() == Log{"destroyed 1"});
}

TEST_CASE_METHOD(Editing, "a refused change of order is told and a pending one is not told again") {
    const auto ticket = edit({op::Reparent{crate, "/"}});
    CHECK(heard() == Log{"changed 1 order"});
    hear(moving(2, shelf, 1));
    CHECK(heard() == Log{"changed 2 position"});
    hear(Refused{ticket, {Errc::locked}});
    CHECK(heard() == Log{"changed 1 order"});
    CHECK(node("/").children().front().id() == crate);
}

TEST_CASE_METHOD(Editing, "a batch that only the server can work out is not shown even in part") {
    for (const Command& rest : Batch{op::Ensure{"/new"}, op::ResetToInitial{shelf}, op::Undo{}, op::Destroy{"nobody"},
                                     op::Set{shelf, {.position = Vec3{NAN}}}}) {
        edit({nudge().front(), rest});
    }
    CHECK(x() == 0);
    CHECK(heard().empty());
    CHECK(sent<Submit>().size() == 5);

    edit({op::Expect{crate, Revision{1}}, op::RunAction{crate, action::hide()}, op::Emit{"ping"}, op::Tie{crate},
          op::Ensure{"/crate", {.position = Vec3{3, 0, 0}}}});
    CHECK(x() == 3);
}

TEST_CASE("a node that is created outside the view is not shown") {
    Editing editing{{crate}};
    editing.edit({op::Create{}});
    CHECK(editing.size() == 2);
    editing.edit({op::Create{crate}});
    CHECK(editing.size() == 3);
}

TEST_CASE("a prediction follows the token's subtree and role") {
    Welcome welcome = first_welcome;
    welcome.subtree = crate;
    welcome.role = GENERATE(Role::editor, Role::viewer);
    Editing editing{{crate}, welcome};
    editing.edit({op::Create{{}, {.name = "lid"}}, op::Create{"/lid", {.name = "knob"}}});
    editing.edit({op::Destroy{"/"}});
    CHECK(editing.size() == (welcome.role == Role::editor ? 4 : 2));
    if (welcome.role == Role::editor) CHECK(editing.node("knob").path() == "/crate/lid/knob");
}

TEST_CASE_METHOD(Editing, "a run of refusals can be taken back at once and is told before its callbacks") {
    const std::array tickets{edit(nudge()), edit(nudge())};
    heard();
    for (const Ticket ticket : tickets) {
        core.on_frame(encode(Refused{ticket, {Errc::locked}}).bytes(), now);
        CHECK(core.notices_can_wait());
    }
    core.on_frame(encode(moving(2, shelf, 1)).bytes(), now);
    CHECK_FALSE(core.notices_can_wait());
    const auto notices = core.take_notices();
    CHECK(std::get<Update>(notices.front()).changes.size() == 2);
    CHECK(x() == 0);
}

TEST_CASE_METHOD(Editing, "after a reconnect a batch that the first delta holds is not shown twice") {
    const auto unanswered = edit(nudge());
    sent<Submit>();
    lose();
    const auto offline = edit(nudge());
    CHECK(x() == 2);
    heard();

    core.on_connected(now);
    only<Hello>();
    hear(first_welcome);
    sent<Heartbeat>();
    REQUIRE(wire.size() == 3);
    CHECK(std::get<Submit>(wire[0]).sequence == unanswered);
    CHECK(std::get<Submit>(wire[2]).sequence == offline);

    hear(Applied{unanswered, {Revision{2}}});
    hear(Subscribed{std::get<Subscribe>(wire[1]).request});
    hear(moving(2, crate, 1));
    CHECK(x() == 2);
    hear(Applied{offline, {Revision{3}}});
    hear(moving(3, crate, 2));
    CHECK(x() == 2);
    CHECK(heard().empty());
}

TEST_CASE_METHOD(Editing, "a durable batch stays shown until the next connection's delta holds it") {
    const auto ticket = edit(nudge());
    sent<Submit>();
    hear(Applied{ticket, {Revision{2}}});
    hear(Durable{ticket});
    lose();
    greet();
    CHECK(x() == 1);
    hear(moving(2, crate, 1));
    CHECK(x() == 1);
    CHECK(heard() == Log{"changed 1 position"});
}

TEST_CASE_METHOD(Editing, "a withdrawn batch and those of a closed client are taken back") {
    const auto ticket = edit(nudge());
    edit(nudge());
    REQUIRE(core.withdraw(ticket));
    deliver();
    CHECK(x() == 1);
    core.close(cut);
    deliver();
    CHECK(x() == 0);
}

TEST_CASE_METHOD(Editing, "the confirmed replica can be read under the predictions") {
    edit({op::Create{{}, {.name = "jar"}}, op::Destroy{shelf}, nudge().front()});
    const Node jar = node("jar");
    heard();

    const Lens outer = core.look_through({.confirmed = true});
    CHECK(x() == 0);
    CHECK(node("shelf").id() == shelf);
    core.submit(nudge()).value();
    core.look_through(outer);
    CHECK(jar.name() == "jar");
    CHECK(x() == 1);
    deliver();
    CHECK(x() == 2);
    CHECK(heard() == Log{"changed 1 position"});
}

TEST_CASE_METHOD(Editing, "predictions outlive a replica that a bad delta emptied") {
    edit(nudge());
    hear(moving(2, NodeId{99}, 1));
    CHECK(size() == 0);
    wire.clear();
    greet();
    hear(creating(2, 1, true));
    CHECK(x() == 1);
}

TEST_CASE_METHOD(Script, "a client that is not optimistic mints nothing and shows nothing early") {
    join();
    core.submit({op::Create{}}, {.gesture = core.new_gesture()}).value();
    deliver();
    CHECK(core.replica().tree().size() == 1);
    const auto submit = only<Submit>();
    CHECK_FALSE(std::get<op::Create>(submit.commands[0].op).id);
    CHECK(submit.gesture != 0);
}

}  // namespace
}  // namespace diorama::client::scripted
