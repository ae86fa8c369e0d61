#include <catch2/catch.hpp>
#include <diorama/limits.hpp>
#include <glm/ext/matrix_relational.hpp>
#include <glm/gtc/quaternion.hpp>

#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {
namespace {

struct Workbench {
    Workbench() { scene.start(Authority::Keeping::nothing); }

    Receipt apply(std::string_view json) { return scene.apply(batch(json)).value(); }
    Tree tree() { return Tree{scene.scene(), scene.revision()}; }
    Node node(const NodeRef& wanted) { return tree().find(wanted).value(); }

    std::string draw_order() {
        std::string names;
        for (const NodeId id : tree().draw_order()) names += node(id).name();
        return names;
    }

    Authority scene;
};

bool near(Vec3 left, Vec3 right) { return glm::distance(left, right) < 1e-4; }
bool near(const Mat4& left, const Mat4& right) { return glm::all(glm::equal(left, right, 1e-4F)); }
bool near(Quat left, Quat right) { return std::abs(glm::dot(left, right)) > 1 - 1e-6; }

/// A turned parent with the scale given, and a child with the extra JSON members given.
std::string family(std::string_view parent_scale, std::string_view child_members) {
    return fmt::format(R"({{"op":"create","name":"p","position":[1,2,3],"orientation":[1,2,3,4],"scale":{}}}
                          {{"op":"create","name":"c","parent":"p","position":[1,0,-1],"orientation":[3,1,0,2]{}}})",
                       parent_scale, child_members);
}

constexpr std::array parent_scales{"[2,2,2]", "[-1,1,1]", "[1,3,0.5]", "[2,-1,-4]"};
constexpr std::array child_kinds{"",
                                 R"(,"scale":[-2,1,3])",
                                 R"(,"rotation_2d":[30,50],"skew":[10,0])",
                                 R"(,"size":[4,2],"anchor":[0.5,1],"ignore_anchor":true)",
                                 R"(,"node_camera":{"eye":[1,2,5],"center":[0,0,0],"up":[0,1,0]})",
                                 R"(,"compose":"components")",
                                 R"(,"compose":"components","inherit_orientation":false)"};

}  // namespace

TEST_CASE_METHOD(Workbench, "the two compose modes differ under an uneven scale") {
    apply(R"({"op":"create","name":"p","scale":[2,1,1]}
             {"op":"create","name":"m","parent":"p","position":[1,0,0],"orientation":[0,0,1,1]}
             {"op":"clone","node":"m","name":"c","compose":"components"}
             {"op":"clone","node":"c","name":"free","inherit_scale":false})");
    CHECK(near(node("m").world_scale(), {1, 2, 1}));
    CHECK(near(node("c").world_scale(), {2, 1, 1}));
    CHECK(near(node("free").world_scale(), {1, 1, 1}));
    CHECK(near(node("free").world_position(), {2, 0, 0}));
}

TEST_CASE_METHOD(Workbench, "a 2D node turns clockwise about its anchor") {
    apply(R"({"op":"create","name":"n","position":[10,0,0],"size":[4,2],"anchor":[0.5,0.5],"rotation_2d":[90,90]})");
    CHECK(near(tree().convert_point({2, 1, 0}, "n", "/").value(), {10, 0, 0}));
    CHECK(near(tree().convert_point({4, 1, 0}, "n", "/").value(), {10, -2, 0}));
    CHECK(near(tree().convert_point({10, -2, 0}, "/", "n").value(), {4, 1, 0}));
}

TEST_CASE_METHOD(Workbench, "translation has three spaces") {
    apply(R"({"op":"create","name":"p","scale":[2,2,2]} {"op":"create","name":"c","parent":"p","orientation":[0,0,1,1]}
             {"op":"translate","node":"c","by":[1,0,0]} {"op":"translate","node":"c","by":[1,0,0],"space":"local"}
             {"op":"translate","node":"c","by":[0,0,1],"space":"world"})");
    CHECK(near(node("c").pose().position, {1, 1, 0.5}));
    apply(
        R"({"op":"save_initial","node":"c"} {"op":"scale","node":"c","by":[3,1,1]} {"op":"reset_to_initial","node":"c"})");
    CHECK(near(node("c").pose().position, {1, 1, 0.5}));
    CHECK(node("c").pose().scale == Vec3{1});
}

TEST_CASE("world commands land under mirrored and stretched parents") {
    for (const char* scale : parent_scales) {
        for (const std::string_view kind : child_kinds) {
            INFO(scale << kind);
            Workbench bench;
            bench.apply(family(scale, kind));
            bench.apply(R"({"op":"set_world","node":"c","position":[5,6,7],"orientation":[0,1,0,1]})");
            const Quat quarter = glm::angleAxis(glm::radians(90.0F), Vec3{0, 1, 0});
            CHECK(near(bench.node("c").world_position(), {5, 6, 7}));
            CHECK(near(bench.node("c").world_orientation(), quarter));

            bench.apply(R"({"op":"rotate","node":"c","axis":[1,0,0],"degrees":40,"space":"world"})");
            CHECK(near(bench.node("c").world_orientation(),
                       glm::angleAxis(glm::radians(40.0F), Vec3{1, 0, 0}) * quarter));

            bench.apply(R"({"op":"look_at","node":"c","target":[2,6,3]})");
            const Node child = bench.node("c");
            const bool by_parts = child.attributes().compose == Compose::components;
            const Vec3 back = by_parts ? child.world_orientation() * Vec3{0, 0, 1} : Vec3{child.world()[2]};
            CHECK(near(glm::normalize(back), {0.6, 0, 0.8}));
        }
    }
}

TEST_CASE("keep_world distorts nothing and needs no pre_matrix once the node is back") {
    for (const char* scale : parent_scales) {
        for (const std::string_view kind : child_kinds) {
            INFO(scale << kind);
            Workbench bench;
            bench.apply(family(scale, kind) +
                        R"({"op":"create","name":"q","orientation":[0,1,1,1],"position":[0,4,0]})");
            const Mat4 world = bench.node("c").world();
            const Vec3 own_scale = bench.node("c").pose().scale;
            bench.apply(R"({"op":"reparent","node":"c","parent":"q","keep_world":true})");
            CHECK(near(bench.node("c").world(), world));
            if (scale == parent_scales[0]) CHECK_FALSE(bench.node("c").attributes().pre_matrix.has_value());
            bench.apply(R"({"op":"reparent","node":"c","parent":"p","keep_world":true})");
            CHECK(near(bench.node("c").world(), world));
            CHECK_FALSE(bench.node("c").attributes().pre_matrix.has_value());
            CHECK(near(bench.node("c").pose().scale, own_scale));
        }
    }
}

TEST_CASE_METHOD(Workbench, "keep_world under a mirror does not turn a components child") {
    apply(R"({"op":"create","name":"q","scale":[1,-2,1]} {"op":"create","name":"a","orientation":[0,0,0.38,0.92]}
             {"op":"create","name":"c","parent":"a","compose":"components","orientation":[1,1,1,1]})");
    const Mat4 world = node("c").world();
    apply(R"({"op":"reparent","node":"a","parent":"q","keep_world":true})");
    CHECK(near(node("a").world_scale(), Vec3{1}));
    CHECK(near(node("c").world(), world));
}

TEST_CASE_METHOD(Workbench, "a world orientation lands on a node with a zero scale") {
    apply(family("[2,0.5,3]", R"(,"scale":[0,1,1])") +
          R"({"op":"create","name":"dot","scale":[0,0,0],"rotation_2d":[30,30]})");
    const Quat wanted{0.8, 0.2, 0.4, 0.4};
    for (const char* name : {"c", "dot"}) {
        scene.apply({op::SetWorld{.node = name, .orientation = wanted}}).value();
        CHECK(near(node(name).world_orientation(), wanted));
    }
}

TEST_CASE_METHOD(Workbench, "an action that takes no time may say so") {
    apply(R"({"op":"create","name":"n"} {"op":"run_action","node":"n","action":{"type":"hide","duration":0}})");
    scene.tick(0.1);
    CHECK_FALSE(node("n").attributes().visible);
}

TEST_CASE_METHOD(Workbench, "siblings draw by z_order and then by arrival") {
    apply(R"({"op":"create","name":"p"} {"op":"create","name":"a","parent":"p"} {"op":"create","name":"b","parent":"p"}
             {"op":"create","name":"c","parent":"p","z_order":-1} {"op":"create","name":"d","parent":"a"})");
    CHECK(draw_order() == "cpadb");
    apply(R"({"op":"set","node":"a","z_order":0})");
    CHECK(draw_order() == "cpbad");
    apply(R"({"op":"reparent","node":"b","parent":"p"} {"op":"set","node":"a","visible":false})");
    CHECK(draw_order() == "cpb");
    apply(R"({"op":"set","node":"a","visible":true})");
    CHECK(draw_order() == "cpadb");
}

TEST_CASE_METHOD(Workbench, "metadata merges by key and null removes one") {
    apply(
        R"({"op":"create","name":"n","metadata":{"b":1,"a":{"y":[1, 2]},"c":"x"}} {"op":"set","node":"n","metadata":{"b":null,"d":true}})");
    CHECK(node("n").metadata() == Metadata{{{"a", {R"({"y":[1,2]})"}}, {"c", {R"("x")"}}, {"d", {"true"}}}});
    CHECK(node("n").metadata().find("d") == "true");
    CHECK_FALSE(node("n").metadata().find("b").has_value());
}

TEST_CASE_METHOD(Workbench, "a script of ensure and named entities can be run twice") {
    const auto script = R"({"op":"ensure","path":"/a/b","position":[1,0,0]}
                           {"op":"attach","node":"/a/b","entity":{"name":"lamp","type":"light"}})";
    CHECK(apply(script).created.size() == 2);
    const Portrait first = portray(scene.scene().state());
    CHECK(apply(script).created.empty());
    CHECK(portray(scene.scene().state()) == first);
}

TEST_CASE_METHOD(Workbench, "a clone copies a subtree in order and may go inside its original") {
    apply(R"({"op":"ensure","path":"/a/x"} {"op":"ensure","path":"/a/y"} {"op":"set","node":"x","z_order":0}
             {"op":"attach","node":"x","entity":{"type":"sprite"}})");
    const Receipt receipt = apply(R"({"op":"clone","node":"a","parent":"y","name":"b"})");
    CHECK(receipt.created.size() == 3);
    CHECK(draw_order() == "aybyxx");
    CHECK(node("/a/y/b/x").entities().at(0).id == receipt.entities.at(0));
    CHECK(node("/a/x").entities().at(0).id != receipt.entities.at(0));
}

TEST_CASE_METHOD(Workbench, "entities are changed and moved and detached") {
    const EntityId id = apply(R"({"op":"create","name":"a"} {"op":"create","name":"b"}
        {"op":"attach","node":"a","entity":{"type":"mesh","name":"m","size":[1,2,3]}}
        {"op":"attach","node":"a","entity":{"type":"camera"}})")
                            .entities.at(0);
    apply(R"({"op":"set_entity","node":"a","entity":"m","value":{"type":"mesh","material":{"unlit":true}}})");
    scene.apply({op::MoveEntity{.entity = id, .to = "b"}}).value();
    CHECK(node("b").entities() == std::vector<Entity>{{id, "m", Mesh{.size = {1, 2, 3}, .material = {.unlit = true}}}});
    CHECK(std::holds_alternative<Camera>(node("a").entities().at(0).data));
    scene.apply({op::Detach{.entity = id}}).value();
    CHECK(node("b").entities().empty());
}

TEST_CASE_METHOD(Workbench, "bulk commands take columns") {
    const auto ids = apply(R"({"op":"create_many","names":["a","b","c"],"parents":[0,1,2]})").created;
    scene.apply({op::SetMany{.nodes = ids, .positions = {{1, 0, 0}, {0, 2, 0}, {0, 0, 3}}}}).value();
    CHECK(node("/a/b/c").world_position() == Vec3{1, 2, 3});
    scene.apply({op::DestroyMany{{ids[1], ids[2]}}}).value();
    CHECK(tree().size() == 1);
}

TEST_CASE_METHOD(Workbench, "a refusal names its command and code and field") {
    apply(R"({"op":"ensure","path":"/a/b"} {"op":"ensure","path":"/flat","scale":[1,0,1],"orientation":[1,2,3,4]}
             {"op":"ensure","path":"/flat/in","orientation":[4,1,2,3]} {"op":"ensure","path":"/flat/in/deep"}
             {"op":"create","name":"twin"} {"op":"create","name":"twin","position":[3e38,0,0]}
             {"op":"ensure","path":"/far","position":[3e38,0,0]})");
    const auto [command, code, field] = GENERATE(table<std::string, Errc, std::string>({
        {R"({"op":"reparent","node":"a","parent":"b"})", Errc::cycle, "parent"},
        {R"({"op":"reparent","node":"a","parent":"a"})", Errc::cycle, "parent"},
        {R"({"op":"reparent","node":"a"})", Errc::invalid_argument, "parent"},
        {R"({"op":"destroy","node":"/"})", Errc::invalid_argument, "node"},
        {R"({"op":"set","node":"/","position":[0,0,0]})", Errc::invalid_argument, "position"},
        {R"({"op":"destroy","node":"nobody"})", Errc::not_found, "node"},
        {R"({"op":"ensure","path":"/twin/x"})", Errc::ambiguous_name, "path"},
        {R"({"op":"set_world","node":"deep","position":[1,1,1]})", Errc::singular_transform, ""},
        {R"({"op":"reparent","node":"b","parent":"in","keep_world":true})", Errc::singular_transform, ""},
        {R"({"op":"translate","node":"far","by":[3e38,0,0]})", Errc::invalid_argument, ""},
        {R"({"op":"set","node":"a","orientation":[0,0,0,0]})", Errc::invalid_argument, "orientation"},
        {R"({"op":"rotate","node":"a","axis":[0,0,0],"degrees":1})", Errc::invalid_argument, "axis"},
        {R"({"op":"look_at","node":"a","target":[0,0,0]})", Errc::invalid_argument, "target"},
        {R"({"op":"set","node":"a","inherit_scale":false})", Errc::invalid_argument, "inherit_scale"},
        {R"({"op":"set","node":"a","compose":"components","skew":[1,0]})", Errc::invalid_argument, "skew"},
        {R"({"op":"set","node":"a","node_camera":{"eye":[0,1,0]}})", Errc::invalid_argument, "node_camera"},
        {R"({"op":"create","id":12345})", Errc::invalid_argument, "id"},
        {R"({"op":"attach","node":"a","entity":{"type":"camera","near":0}})", Errc::invalid_argument, "entity.near"},
        {R"({"op":"attach","node":"a","entity":{"type":"sprite","color":[255,0,0,1]}})", Errc::invalid_argument,
         "entity.color"},
        {R"({"op":"detach","node":"a"})", Errc::not_found, "entity"},
        {R"({"op":"set_many","nodes":[1,2],"scales":[[1,1,1]]})", Errc::invalid_argument, "scales"},
        {R"({"op":"destroy_many","nodes":[2,999]})", Errc::not_found, "nodes[1]"},
        {R"({"op":"set_clock","time_scale":-1})", Errc::invalid_argument, "time_scale"},
        {R"({"op":"create","name":")" + std::string(limits::name_bytes + 1, 'x') + "\"}", Errc::limit_exceeded, "name"},
    }));
    INFO(command.substr(0, 100));
    const Portrait before = portray(scene.scene().state());
    const auto refused = scene.apply(batch(R"({"op":"create","parent":"b"})" + command));
    REQUIRE_FALSE(refused);
    CHECK(refused.error().code == code);
    CHECK(refused.error().field == field);
    CHECK(refused.error().command == 1U);
    CHECK(portray(scene.scene().state()) == before);
    CHECK(scene.revision() == Revision{1});
}

}  // namespace diorama::server
