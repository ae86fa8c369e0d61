#include "protocol/codec/validate.hpp"

#include <catch2/catch.hpp>
#include <diorama/limits.hpp>
#include <limits>

#include "protocol/codec/entity_fields.hpp"

namespace diorama::protocol {
namespace {

using Paths = std::vector<std::string>;

std::string faulty_field(const Command& command) {
    const auto status = validate(command);
    REQUIRE(!status);
    CHECK(status.error().code == Errc::invalid_argument);
    return status.error().field;
}

}  // namespace

TEST_CASE("validation names the field as JSON spells it") {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    CHECK(faulty_field({}) == "op");
    CHECK(faulty_field(op::Set{"a", {.position = Vec3{0, nan, 0}}}) == "position");
    CHECK(faulty_field(op::Set{"a", {.pre_matrix = Nullable<Mat4>{Mat4{nan}}}}) == "pre_matrix");
    CHECK(faulty_field(op::Set{"a", {.metadata = Metadata{{{"k", {"{"}}}}}}) == "metadata.k");
    CHECK(faulty_field(op::Destroy{"\xC0\x80"}) == "node");
    CHECK(faulty_field(op::Translate{.space = static_cast<Space>(3)}) == "space");
    CHECK(faulty_field(op::Attach{"a"}) == "entity.type");
    CHECK(faulty_field(op::Attach{"a", {.data = Mesh{.material = {Color{nan}}}}}) == "entity.material.color");
    CHECK(faulty_field(op::SetMany{.positions = {Vec3{0}, Vec3{nan}}}) == "positions[1]");
    using Floats = std::numeric_limits<float>;
    CHECK(faulty_field(op::SetMany{.orientations = {Quat{-Floats::infinity(), 0, 0, 0}}}) == "orientations[0]");
    CHECK(validate(Command{op::SetMany{.scales = {Vec3{Floats::lowest(), Floats::denorm_min(), Floats::max()}}}}));
    CHECK(faulty_field(op::AddTimer{.commands = {op::SetClock{1e39}}}) == "commands[0].time_scale");
}

TEST_CASE("validation limits nesting but not breadth") {
    auto action = action::sequence(std::vector(100, action::show()));
    for (std::size_t depth = 2; depth < limits::action_depth; ++depth) action = action::repeat(1, std::move(action));
    CHECK(validate(op::RunAction{"a", action}));
    CHECK(validate(op::RunAction{"a", action::repeat(1, action)}).error().code == Errc::limit_exceeded);

    Command timer = op::AddTimer{};
    for (std::size_t depth = 1; depth < limits::timer_depth; ++depth) timer = op::AddTimer{.commands = {timer}};
    CHECK(validate(timer));
    CHECK(validate(op::AddTimer{.commands = {timer}}).error().code == Errc::limit_exceeded);
}

TEST_CASE("JSON text must be exactly one value") {
    using namespace std::string_literals;
    CHECK(canonical_json(" { \"b\": [1, 2.5], \"a\": \"\\u00e9\" }\n").value() == R"({"a":"é","b":[1,2.5]})");
    for (const auto& text : {"1 2"s, "1\0,\"x\""s, "\xEF\xBB\xBF{}"s, "\"\xFF\""s, "1e999"s, " "s}) {
        CAPTURE(text);
        CHECK(faulty_field(op::Emit{.data = {text}}) == "data");
    }
    CHECK(canonical_json(std::string(200'000, '[') + std::string(200'000, ']')).error().code == Errc::limit_exceeded);
}

TEST_CASE("entity fields are copied by path") {
    const Entity from{EntityId{1}, "new", Mesh{Shape::cone, Vec3{2}, {.color = Color{0}, .unlit = true}}};
    Entity to{EntityId{2}, "old", Mesh{}};

    SECTION("some") {
        CHECK(copy_entity_fields(from, Paths{"name", "size", "material.unlit"}, to));
        CHECK(to == Entity{EntityId{2}, "new", Mesh{.size = Vec3{2}, .material = {.unlit = true}}});
    }
    SECTION("all of the data") {
        CHECK(copy_entity_fields(from, {}, to));
        CHECK(to == Entity{EntityId{2}, "old", from.data});
    }
    SECTION("none that is unknown") {
        for (const auto* path : {"id", "", "size.x", "material.", "intensity"}) {
            CHECK(copy_entity_fields(from, Paths{path}, to).error().field == "fields");
        }
    }
    SECTION("none from another type") {
        CHECK(copy_entity_fields({.data = Light{}}, {}, to).error().field == "value.type");
    }
}

}  // namespace diorama::protocol
