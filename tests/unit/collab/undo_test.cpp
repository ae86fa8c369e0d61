#include "server/collab/limits.hpp"
#include "server/owner/collaboration.hpp"
#include "tests/unit/collab/studio.hpp"

namespace diorama::server {
namespace {

struct Pair {
    Studio studio;
    User ada{studio, "ada"};
    User bob{studio, "bob"};
};

}  // namespace

TEST_CASE_METHOD(Pair, "undo reverts only its user's last step and redo brings it back") {
    ada.set_x("lamp", 1);
    ada.set_x("lamp", 2);
    bob.set_x("tree", 5);
    CHECK(ada.undo().empty());
    CHECK(studio.x_of("lamp") == 1);
    CHECK(ada.undo().empty());
    CHECK(studio.x_of("lamp") == 0);
    CHECK(studio.x_of("tree") == 5);
    CHECK(ada.attempt("{'op':'undo'}").error().to_string() == "conflict: command 0: there is nothing to undo");
    CHECK(ada.redo().empty());
    CHECK(studio.x_of("lamp") == 1);
    ada.set_x("desk", 7);
    CHECK(ada.outcome("{'op':'redo'}") == "conflict");
    CHECK(ada.outcome("{'op':'undo'},{'op':'undo'}") == "invalid_argument");
}

TEST_CASE_METHOD(Pair, "undo leaves alone and reports each property that another has changed") {
    ada.apply(
        "{'op':'set','node':'lamp','position':[1,0,0],'scale':[2,2,2],'visible':false,'size':[1,1],"
        "'metadata':{'a':1,'b':1}},{'op':'attach','node':'lamp','entity':{'type':'light','name':'one'}},"
        "{'op':'attach','node':'lamp','entity':{'type':'light','name':'two'}}");
    bob.apply(
        "{'op':'set','node':'lamp','position':[9,0,0],'size':[3,4],'metadata':{'b':2}},"
        "{'op':'attach','node':'lamp','entity':{'type':'light','name':'two','intensity':7}}");
    const Texts skipped = ada.undo();
    REQUIRE(skipped.size() == 4);
    CHECK(skipped[0] == "position=[9,0,0] by bob");
    CHECK(skipped[1] == "metadata.b=2 by bob");
    CHECK_THAT(skipped[2], Catch::StartsWith("entities.") && Catch::Contains(R"("intensity":7)"));
    CHECK(skipped[3] == "size=[3,4] by bob");
    const Node lamp = studio.node("lamp");
    CHECK(lamp.pose() == Pose{.position = {9, 0, 0}});
    CHECK(lamp.attributes() == Attributes{.size = {3, 4}});
    CHECK(lamp.metadata() == Metadata{{{"b", {"2"}}}});
    REQUIRE(lamp.entities().size() == 1);
    CHECK(lamp.entities().front().name == "two");
}

TEST_CASE_METHOD(Pair, "a value that another wrote again is theirs until they undo it") {
    ada.set_x("lamp", 1);
    bob.set_x("lamp", 2);
    SECTION("written back") {
        bob.set_x("lamp", 1);
        CHECK(ada.undo() == Texts{"position=[1,0,0] by bob"});
    }
    SECTION("undone") {
        bob.undo();
        CHECK(ada.undo().empty());
        CHECK(studio.x_of("lamp") == 0);
        CHECK(bob.redo().size() == 1);
    }
    SECTION("covered and uncovered") {
        ada.set_x("lamp", 3);
        CHECK(ada.undo().empty());
        CHECK(ada.undo() == Texts{"position=[2,0,0] by bob"});
    }
}

TEST_CASE_METHOD(Pair, "undoing a destroy restores ids and order and entities and clips") {
    ada.apply(
        "{'op':'create','parent':'room','name':'chair'},{'op':'attach','node':'lamp','entity':{'type':'light'}},"
        "{'op':'add_clip','name':'wave','node':'desk','tracks':[{'node':'lamp','keys':[{'time':1,'position':[1,0,0]}]}]"
        "},"
        "{'op':'add_timer','node':'desk','interval':1},{'op':'play','clip':'wave'}");
    bob.set_x("lamp", 4);
    const Portrait before = portray(studio.state());
    ada.tell(protocol::Subscribe{});
    ada.apply("{'op':'destroy','node':'desk'}");
    CHECK(ada.undo().empty());
    CHECK(portray(studio.state()) == before);
    CHECK(ada.peer->tree().to_json() == studio.tree().to_json());
    CHECK(studio.owner->authority().scheduler().idle());

    Studio reopened{studio.stored()};
    CHECK(portray(reopened.state()) == before);
    CHECK(reopened.apply(commands_in("{'op':'play','clip':'wave'}")));
    CHECK(User{reopened, "ada"}.outcome("{'op':'undo'}") == "conflict");

    CHECK(bob.undo().empty());
    CHECK(studio.x_of("lamp") == 0);
}

TEST_CASE_METHOD(Pair, "a created node stays for what others have put or changed there") {
    ada.apply("{'op':'ensure','path':'/shed/a'},{'op':'ensure','path':'/shed/b'},{'op':'ensure','path':'/shed/c'}");
    SECTION("a child") {
        bob.apply("{'op':'reparent','node':'tree','parent':'b'}");
        CHECK(ada.undo() == Texts{"children= by ", "children= by bob"});
    }
    SECTION("a property that the creator then covered and uncovered") {
        bob.apply("{'op':'set','node':'b','metadata':{'k':1}}");
        ada.apply("{'op':'set','node':'b','metadata':{'k':2}}");
        ada.undo();
        CHECK(ada.undo() == Texts{"metadata.k=1 by bob", "children= by "});
    }
    SECTION("a clip") {
        bob.apply("{'op':'add_clip','name':'wave','node':'b','tracks':[]}");
        CHECK(ada.undo() == Texts{"= by bob", "children= by "});
    }
    SECTION("a playback") {
        ada.apply("{'op':'add_clip','name':'wave','node':'b','tracks':[]}");
        bob.apply("{'op':'play','clip':'wave'}");
        CHECK(ada.undo() == Texts{"= by bob", "children= by "});
    }
    SECTION("a timer") {
        bob.apply("{'op':'add_timer','node':'b','interval':1}");
        CHECK(ada.undo() == Texts{"= by bob", "children= by "});
    }
    CHECK(studio.has("/shed/b"));
    CHECK(!studio.has("a"));
    CHECK(!studio.has("c"));
}

TEST_CASE_METHOD(Pair, "undo forms no cycle and revives nothing under a dead parent") {
    SECTION("a cycle") {
        ada.apply("{'op':'reparent','node':'lamp','parent':'yard'}");
        bob.apply("{'op':'reparent','node':'desk','parent':'lamp'}");
        CHECK_THAT(ada.undo().at(0), Catch::StartsWith("parent=") && Catch::EndsWith(" by bob"));
        CHECK(studio.has("/yard/lamp/desk"));
    }
    SECTION("a dead parent") {
        ada.apply("{'op':'destroy','node':'desk'}");
        bob.apply("{'op':'destroy','node':'room'}");
        CHECK(ada.undo() == Texts{"parent= by bob"});
        CHECK(!studio.has("lamp"));
    }
    SECTION("a dead node") {
        ada.apply("{'op':'set','node':'lamp','position':[1,1,1],'visible':false}");
        bob.apply("{'op':'destroy','node':'room'}");
        CHECK(ada.undo() == Texts{"= by bob"});
    }
}

TEST_CASE_METHOD(Pair, "undo neither doubles nor loses an entity that was moved") {
    ada.apply("{'op':'attach','node':'lamp','entity':{'type':'light'}}");
    ada.apply("{'op':'move_entity','node':'lamp','to':'tree'}");
    const std::string holder = GENERATE(as<std::string>{}, "room", "tree");
    bob.apply(holder == "room" ? "{'op':'move_entity','node':'tree','to':'room'}" : "{'op':'destroy','node':'lamp'}");
    CHECK(!ada.undo().empty());
    for (const Node& node : studio.tree().nodes()) CHECK(node.entities().size() == (node.name() == holder ? 1 : 0));
}

TEST_CASE_METHOD(Pair, "a moved entity that cannot go back stays where it is") {
    const std::string attach = "{'op':'attach','node':'lamp','entity':{'type':'light','name':'bulb'}}";
    const std::string move = "{'op':'move_entity','node':'lamp','to':'shelf'}";
    const std::string create = "{'op':'create','name':'shelf'}";
    const EntityId bulb = bob.apply(attach).entities.at(0);
    const bool in_the_step = GENERATE(false, true);
    if (!in_the_step) bob.apply(create);
    const std::string step = in_the_step ? create + "," + move : move;
    SECTION("its name is taken") {
        ada.apply(step);
        bob.apply(attach);
    }
    SECTION("its node cannot be revived") {
        ada.apply(step + ",{'op':'destroy','node':'lamp'}");
        bob.apply("{'op':'destroy','node':'desk'}");
    }
    CHECK(!ada.undo().empty());
    REQUIRE(studio.has("shelf"));
    const Node shelf = studio.node("shelf");
    REQUIRE(shelf.entities().size() == 1);
    CHECK(shelf.entities().front().id == bulb);
}

TEST_CASE_METHOD(Pair, "undo gives back a name that one entity took from another") {
    const auto attach = [](const std::string& name) {
        return "{'op':'attach','node':'lamp','entity':{'type':'light','name':'" + name + "'}}";
    };
    const auto renaming = [](const std::string& from, const std::string& to) {
        return "{'op':'set_entity','node':'lamp','entity':'" + from + "','value':{'type':'light','name':'" + to + "'}}";
    };
    const auto names = [&] {
        const Node lamp = studio.node("lamp");
        std::string joined;
        for (const Entity& entity : lamp.entities()) joined += entity.name;
        return joined;
    };
    bob.apply(attach("a") + "," + attach("b"));
    ada.apply(renaming("a", "c") + "," + renaming("b", "a"));
    SECTION("all of them") {
        CHECK(ada.undo().empty());
        CHECK(names() == "ab");
        CHECK(ada.redo().empty());
        CHECK(names() == "ca");
    }
    SECTION("none, if the other cannot have its own") {
        bob.apply(attach("b"));
        CHECK(ada.undo().size() == 2);
        CHECK(names() == "cab");
    }
}

TEST_CASE_METHOD(Pair, "undo keeps a compose mode that another's attributes need") {
    ada.apply("{'op':'set','node':'lamp','compose':'components','visible':false}");
    bob.apply("{'op':'set','node':'lamp','inherit_scale':false}");
    CHECK(ada.undo().size() == 1);
    CHECK(studio.node("lamp").attributes().compose == Compose::components);
    CHECK(studio.node("lamp").attributes().visible);
}

TEST_CASE_METHOD(Pair, "a drag of many batches is one step and costs the memory of one") {
    const bool transient = GENERATE(false, true);
    ada.set_x("lamp", 1, 7, transient);
    const std::size_t bytes = studio.owner->authority().collaboration().history.bytes();
    for (int x = 2; x < 50; ++x) ada.set_x("lamp", x, 7, transient);
    ada.set_x("lamp", 49, 7);
    CHECK(studio.owner->authority().collaboration().history.bytes() == bytes);
    ada.set_x("lamp", 60, 8);
    ada.undo();
    CHECK(studio.x_of("lamp") == 49);
    CHECK(ada.undo().empty());
    CHECK(studio.x_of("lamp") == 0);
    ada.redo();
    CHECK(studio.x_of("lamp") == 49);
}

TEST_CASE_METHOD(Pair, "undoing a drag goes back to what another wrote in the midst of it") {
    ada.set_x("lamp", 1, 7);
    bob.set_x("lamp", 2);
    ada.set_x("lamp", 3, 7);
    CHECK(ada.undo() == Texts{"position=[2,0,0] by bob"});
    CHECK(studio.x_of("lamp") == 2);
}

TEST_CASE_METHOD(Pair, "transient batches and motion are no steps") {
    ada.apply("{'op':'create','name':'bird'}");
    ada.set_x("bird", 1);
    ada.set_x("bird", 2, 0, true);
    CHECK(ada.undo().empty());
    CHECK(studio.x_of("bird") == 0);
    ada.set_x("bird", 3);
    ada.apply("{'op':'run_action','node':'bird','action':{'type':'move_by','duration':4,'value':[4,0,0]}}");
    studio.tick();
    CHECK(ada.undo() == Texts{"position=[4,0,0] by "});
    CHECK(ada.undo().empty());
    CHECK(!studio.has("bird"));
}

TEST_CASE_METHOD(Pair, "an undo that is sent twice is applied once") {
    ada.set_x("lamp", 1);
    ada.set_x("lamp", 2);
    const Receipt first = ada.apply("{'op':'undo'}");
    ada.leave();
    ada.reconnect();
    CHECK(ada.send({.sequence = ada.sequence, .commands = {op::Undo{}}}).value() == first);
    CHECK(studio.x_of("lamp") == 1);
}

TEST_CASE_METHOD(Pair, "history follows a user's name or else the client") {
    User first{studio, ""};
    User second{studio, ""};
    first.set_x("tree", 1);
    CHECK(second.outcome("{'op':'undo'}") == "conflict");
    first.leave();
    first.reconnect();
    CHECK(first.undo().empty());
    ada.set_x("lamp", 1);
    User{studio, "ada"}.undo();
    CHECK(studio.x_of("lamp") == 0);
}

TEST_CASE_METHOD(Pair, "a restore is a step of its author and a change to everyone else") {
    const Checkpoint past = studio.owner->authority().checkpoint();
    ada.set_x("lamp", 1);
    ada.apply("{'op':'destroy','node':'yard'}");
    const Portrait before = portray(studio.state());
    studio.owner->authority().restore(past, {.author = "bob"}).value();
    CHECK(ada.undo().size() == 2);
    CHECK(bob.undo().empty());
    CHECK(portray(studio.state()) == before);
}

TEST_CASE_METHOD(Pair, "history is bounded in steps and in bytes and the heaviest user gives way") {
    const UndoHistory& history = studio.owner->authority().collaboration().history;
    for (std::size_t step = 1; step <= limits::undo_steps_per_user + 2; ++step)
        ada.set_x("lamp", static_cast<int>(step));
    for (char letter = 'a'; letter <= 't'; ++letter) {
        const JsonText text{'"' + std::string(limits::metadata_bytes - 100, letter) + '"'};
        // Straight to the editor, since parsing this much would be slow.
        Authority& authority = studio.owner->authority();
        const NodeId node = studio.apply({op::Create{}}).value().created.at(0);
        authority.editor().set<field::Metadata>(*authority.scene().find(node), Metadata{{{"k", text}}});
        bob.send({.commands = {op::Destroy{node}}}).value();
        CHECK(history.bytes() <= limits::undo_bytes);
    }
    CHECK(history.bytes() > limits::undo_bytes / 2);
    while (ada.attempt("{'op':'undo'}")) continue;
    CHECK(studio.x_of("lamp") == 2);
}

TEST_CASE_METHOD(Pair, "an undo that is too large to redo leaves the steps before it") {
    const JsonText text{'"' + std::string(limits::metadata_bytes - 100, 'a') + '"'};
    const NodeId tree = studio.node("tree").id();
    Authority& authority = studio.owner->authority();
    authority.editor().set<field::Metadata>(*authority.scene().find(tree), Metadata{{{"k", text}}});
    ada.set_x("lamp", 1);
    Batch clones;
    while (clones.size() <= limits::undo_bytes / text.text.size()) clones.emplace_back(op::Clone{tree});
    ada.send({.commands = clones}).value();
    CHECK(ada.undo().empty());
    CHECK(ada.outcome("{'op':'redo'}") == "conflict");
    CHECK(ada.undo().empty());
    CHECK(studio.x_of("lamp") == 0);
}

TEST_CASE_METHOD(Pair, "creating many nodes leaves next to nothing in history") {
    const UndoHistory& history = studio.owner->authority().collaboration().history;
    const std::size_t before = history.bytes();
    ada.send({.commands = {op::CreateMany{.positions = std::vector<Vec3>(3000, Vec3{1})}}}).value();
    CHECK(history.bytes() - before < 1000);
    CHECK(ada.undo().empty());
    CHECK(studio.tree().size() == 5);
}

}  // namespace diorama::server
