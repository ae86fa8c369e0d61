#include "server/collab/limits.hpp"
#include "server/owner/collaboration.hpp"
#include "tests/unit/collab/studio.hpp"

namespace diorama::server {
namespace {

struct Expecting {
    Result<Receipt> expect(Texts properties, const NodeRef& node = "lamp") {
        return ada.send({.commands = {op::Create{}, op::Expect{node, since, std::move(properties)}}});
    }

    Studio studio;
    User ada{studio, "ada"};
    User bob{studio, "bob"};
    Revision since = studio.revision();
};

}  // namespace

TEST_CASE_METHOD(Expecting, "a failed precondition gives the present value and its writer and applies nothing") {
    CHECK(expect({}));
    bob.set_x("lamp", 3);
    const Revision written = studio.revision();
    const Error error = expect({}).error();
    CHECK(error.code == Errc::conflict);
    CHECK(error.command == 1);
    CHECK(*error.obstacle == Obstacle{studio.node("lamp").id(), "position", {"[3,0,0]"}, "bob", written});
    CHECK(studio.revision() == written);
    since = written;
    CHECK(expect({}));
}

TEST_CASE_METHOD(Expecting, "a precondition on one entity ignores the others of its node") {
    bob.apply(
        "{'op':'attach','node':'lamp','entity':{'type':'light','name':'one'}},"
        "{'op':'attach','node':'lamp','entity':{'type':'light','name':'two'}}");
    const auto property = [&](std::size_t index) {
        return "entities." + std::to_string(raw(studio.node("lamp").entities()[index].id));
    };
    since = studio.revision();
    bob.apply("{'op':'attach','node':'lamp','entity':{'type':'light','name':'two','intensity':7}}");
    CHECK(code_of(expect({property(0)})) == "applied");
    CHECK(code_of(expect({property(1)})) == "conflict");
    CHECK(code_of(expect({"entities.one"})) == "invalid_argument");
}

TEST_CASE_METHOD(Expecting, "each property conflicts with its own changes and no other") {
    const std::map<std::string, std::string> edits{
        {"name", "{'op':'set','node':'lamp','name':'torch'}"},
        {"position", "{'op':'translate','node':'lamp','by':[1,0,0]}"},
        {"scale", "{'op':'scale','node':'lamp','by':[2,1,1]}"},
        {"parent", "{'op':'reparent','node':'lamp','parent':'yard'}"},
        {"z_order", "{'op':'set','node':'lamp','z_order':3}"},
        {"visible", "{'op':'set','node':'lamp','visible':false}"},
        {"metadata.a", "{'op':'set','node':'lamp','metadata':{'a':1}}"},
        {"metadata.b", "{'op':'set','node':'lamp','metadata':{'b':1}}"},
        {"entities", "{'op':'attach','node':'lamp','entity':{'type':'light'}}"},
        {"skew", "{'op':'run_action','node':'lamp','action':{'type':'skew_by','duration':1,'value':[5,5]}}"},
    };
    const NodeId lamp = studio.node("lamp").id();
    for (const auto& [changed, edit] : edits) {
        if (changed == "name") continue;
        since = studio.revision();
        bob.apply(edit);
        studio.tick();
        for (const auto& [property, unused] : edits) {
            CAPTURE(changed, property);
            CHECK(code_of(expect({property}, lamp)) == (property == changed ? "conflict" : "applied"));
        }
        CHECK(expect({}).error().obstacle->property.starts_with(changed));
        CHECK(expect({}, "desk"));
    }
    bob.apply(edits.at("name"));
    CHECK(expect({"name"}, lamp).error().obstacle->value.text == R"("torch")");
}

TEST_CASE_METHOD(Expecting, "a precondition sees removed keys and transient batches and undos and deaths") {
    const NodeId lamp = studio.node("lamp").id();
    bob.apply("{'op':'set','node':'lamp','metadata':{'a':1}}");
    since = studio.revision();
    SECTION("a removed key") { bob.apply("{'op':'set','node':'lamp','metadata':{'a':null}}"); }
    SECTION("a transient batch") { bob.set_x("lamp", 1, 0, true); }
    SECTION("an undo") { bob.undo(); }
    SECTION("a death") { bob.apply("{'op':'destroy','node':'room'}"); }
    const Error error = expect({}, lamp).error();
    CHECK(error.code == Errc::conflict);
    CHECK(error.obstacle->user == "bob");
}

TEST_CASE_METHOD(Expecting, "a precondition refuses what the server no longer knows") {
    bob.apply("{'op':'set','node':'lamp','metadata':{'a':1}}");
    SECTION("after a restart") {
        Studio reopened{studio.stored()};
        CHECK(code_of(reopened.apply({op::Expect{"lamp", since, {"metadata.a"}}})) == "conflict");
        CHECK(reopened.apply({op::Expect{"lamp", reopened.revision(), {"metadata.a"}}}));
    }
    SECTION("past the remembered keys") {
        Provenance& provenance = studio.owner->authority().collaboration().provenance;
        for (std::uint64_t key = 0; key < 2 * limits::remembered_keys; ++key) {
            provenance.note_key(root_id, Property::entity(EntityId{key}));
        }
        CHECK_THAT(expect({"metadata.a"}).error().message, Catch::Contains("no longer knows"));
        CHECK(expect({"position"}));
    }
}

TEST_CASE_METHOD(Expecting, "a precondition that makes no sense names its fault") {
    CHECK(expect({"colour"}).error().field == "properties");
    CHECK(code_of(expect({}, NodeId{999})) == "not_found");
    CHECK(ada.attempt("{'op':'expect','node':'lamp'}").error().field == "unchanged_since");
    since = Revision{raw(studio.revision()) + 1};
    CHECK(expect({}).error().field == "unchanged_since");
}

}  // namespace diorama::server
