#include <catch2/catch.hpp>
#include <diorama/json.hpp>
#include <diorama/limits.hpp>
#include <limits>

#include "protocol/codec/json_object.hpp"
#include "protocol/codec/json_values.hpp"

namespace diorama::protocol {
namespace {

using Catch::Contains;
using Strings = std::vector<std::string>;

template <class Op>
Op parse(std::string_view text) {
    return std::get<Op>(parse_batch(text).value().at(0).op);
}

Error refusal(std::string_view text, BatchSyntax syntax = BatchSyntax::array_or_lines) {
    const auto batch = parse_batch(text, syntax);
    REQUIRE(!batch);
    return batch.error();
}

std::string spelled(const auto& value) {
    std::string out;
    append_json(out, value);
    return out;
}

}  // namespace

TEST_CASE("properties stand beside the op") {
    const auto create = parse<op::Create>(R"({"op": "create", "name": "arm", "parent": 7, "orientation": [1, 2, 3, 4],
        "z_order": -3.0, "compose": "components", "pre_matrix": null, "node_camera": {"eye": [1, 2, 3]},
        "metadata": {"b": null, "a": {"y": 1, "x": [true]}}})");
    CHECK(create.parent == NodeRef{NodeId{7}});
    CHECK(create.properties.name == "arm");
    CHECK(create.properties.orientation == Quat{4, 1, 2, 3});
    CHECK(create.properties.z_order == -3);
    CHECK(create.properties.compose == Compose::components);
    CHECK(!create.properties.position);
    CHECK(!create.properties.pre_matrix.value().value);
    CHECK(create.properties.node_camera.value().value == NodeCamera{.eye = {1, 2, 3}});
    CHECK(create.properties.metadata == Metadata{{{"a", {R"({"x":[true],"y":1})"}}, {"b", {"null"}}}});
}

TEST_CASE("entities take short colours and bare or partial varied values") {
    const auto attach = parse<op::Attach>(R"({"op": "attach", "node": "a", "entity": {"type": "emitter", "name": "e",
        "speed": 3, "lifespan": {"variance": 0.5}, "start_color": [1, 0, 0]}})");
    const Emitter expected{.lifespan = {1, 0.5F}, .start_color = {Color{1, 0, 0, 1}}, .speed = {3}};
    CHECK(attach.entity == Entity{.name = "e", .data = expected});
}

TEST_CASE("an action takes one child as action and one number as its value") {
    const auto run = parse<op::RunAction>(R"({"op": "run_action", "node": "a", "action":
        {"type": "repeat", "times": 2, "action": {"type": "fade_to", "duration": 1, "value": 0.5}}})");
    CHECK(run.action.actions.at(0).value == std::vector{0.5F});
    CHECK(to_json(run) == R"({"op":"run_action","node":"a","action":{"type":"repeat",)"
                          R"("action":{"type":"fade_to","duration":1,"value":[0.5]},"times":2}})");
}

TEST_CASE("set_entity changes the fields that it spells out") {
    const std::string start = R"({"op": "set_entity", "entity": 3, "value": {"type": "mesh")";
    CHECK(parse<op::SetEntity>(start + R"(, "size": [1, 2, 3], "material": {"unlit": true}}})").fields ==
          Strings{"material.unlit", "size"});
    CHECK(parse<op::SetEntity>(start + R"(}, "fields": []})").fields.empty());
    CHECK(refusal(start + "}}").message == "value: has no field to change");
}

TEST_CASE("a wrong command is refused with its index and field") {
    const auto [command, field, says] = GENERATE(table<std::string, std::string, std::string>({
        {R"({"node": "a"})", "op", "is missing"},
        {R"({"op": "explode"})", "op", "create, set, ensure"},
        {R"({"op": "set", "positon": [1, 2, 3]})", "positon", "position"},
        {R"({"op": "set", "a\nb": 1})", R"("a\nb")", "not a field"},
        {R"({"op": "set", "position": [1, 2]})", "position", "an array of 3 numbers, not an array of 2"},
        {R"({"op": "set", "position": null})", "position", "not null"},
        {R"({"op": "set", "position": [1e39, 0, 0]})", "position", "32-bit float"},
        {R"({"op": "set", "position": [1e-999, -1e999, 0]})", "position[1]", "too large"},
        {R"({"op": "set", "z_order": 1.5})", "z_order", "whole number"},
        {R"({"op": "set", "z_order": 2147483648})", "z_order", "whole number"},
        {R"({"op": "set", "visible": 1})", "visible", "true or false"},
        {R"({"op": "set", "metadata": []})", "metadata", "an object"},
        {R"({"op": "destroy", "node": -1})", "node", "whole number"},
        {R"({"op": "create", "parent": ""})", "parent", "an id or a name"},
        {R"({"op": "translate", "space": "up"})", "space", "local, parent, world"},
        {R"({"op": "attach", "entity": {"type": "sprite", "shape": "box"}})", "entity.shape", "not a field"},
        {R"({"op": "attach", "entity": {"type": "mesh", "material": {"color": "red"}}})", "entity.material.color",
         "red"},
        {R"({"op": "run_action", "action": {"actions": [{}, {"duration": 1e39}]}})", "action.actions[1].duration",
         "32"},
        {R"({"op": "run_action", "action": {"action": {}, "actions": []}})", "action.action", "along with"},
        {R"({"op": "add_timer", "commands": [5]})", "commands[0]", "an object"},
    }));
    CAPTURE(command);
    const auto error = refusal(R"([{"op": "create"}, )" + command + "]");
    CHECK(error.code == Errc::invalid_argument);
    CHECK(error.command == 1U);
    CHECK(error.field == field);
    CHECK_THAT(error.message, Contains(says));
}

TEST_CASE("the largest float is within range") {
    CHECK(parse<op::Scale>(R"({"op": "scale", "by": [3.4028235e38, 0, 0]})").by->x ==
          std::numeric_limits<float>::max());
}

TEST_CASE("text that is not a batch is malformed and its line is named") {
    using namespace std::string_literals;
    const auto [text, line] = GENERATE(table<std::string, int>({
        {"[\n{\"op\": \"create\"},\n5]", 3},
        {"[{\"op\": \"create\"},\n]", 2},
        {"[{\"op\": \"create\"}\n{\"op\": \"create\"}]", 2},
        {"[{\"op\": \"create\"}", 1},
        {"[]\n[]", 2},
        {"[[{\"op\": \"create\"}]]", 1},
        {"[\n{\"op\": \"create\",\n\"name\": \"\xFF\"}]", 3},
        {"{\"op\": \"create\"}\n{\"op\": \"create\",\n{\"op\": \"create\"}", 3},
        {"{\"op\": \"create\"}\n\n{\"op\": NaN}", 3},
        {"\n{\"op\": \"create\"\0}"s, 2},
    }));
    CAPTURE(text);
    const auto error = refusal(text);
    CHECK(error.code == Errc::malformed);
    CHECK_THAT(error.message, Catch::StartsWith("line " + std::to_string(line) + ","));
}

TEST_CASE("a file in UTF-16 is refused as that") {
    using namespace std::string_literals;
    const auto text = GENERATE("\xFF\xFE[\0]\0"s, "\xFE\xFF\0[\0]"s, "{\0}\0"s, "[\0]\0"s);
    CHECK_THAT(refusal(text).message, Catch::Contains("UTF-16"));
}

TEST_CASE("a file may have a byte order mark and CRLF and blank lines") {
    CHECK(parse_batch("\xEF\xBB\xBF{\"op\": \"create\", \"name\": \"}\\\"\"}\r\n\r\n{\"op\":\r\n\"create\"}\r\n")
              ->size() == 2);
    CHECK(parse_batch("\xEF\xBB\xBF\r\n[ {\"op\": \"create\"} ]\r\n", BatchSyntax::array)->size() == 1);
    CHECK(parse_batch("[ ]")->empty());
    CHECK(parse_batch("\n")->empty());
}

TEST_CASE("where an array is required nothing else will do") {
    CHECK(refusal(R"({"op": "create"})", BatchSyntax::array).code == Errc::malformed);
    CHECK(refusal("", BatchSyntax::array).code == Errc::malformed);
}

TEST_CASE("depth and count are limited") {
    const auto nested = [](std::size_t depth) {
        return R"({"op": "emit", "data": )" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
    };
    CHECK(parse_batch(nested(limits::json_depth)));
    CHECK(refusal(nested(limits::json_depth + 1)).code == Errc::limit_exceeded);
    CHECK(refusal(nested(200'000)).command == 0U);

    std::string many;
    for (std::size_t count = 0; count <= limits::batch_commands; ++count) many += "{}";
    CHECK(refusal(many).code == Errc::limit_exceeded);
}

TEST_CASE("an error is traced to the line of its field") {
    const std::string text = R"([
        {"op": "create", "name": "],"},
        {"op": "run_action",
         "action": {"type": "speed",
                    "action": {"actions": [
                        {},
                        {"duration": "long"}]}}}])";
    CHECK(line_of(refusal(text), text) == 7);
    CHECK(line_of({.command = 1, .field = "action.actions[0].actions[0]"}, text) == 6);
    CHECK(line_of({.command = 1, .field = "node"}, text) == 3);
    CHECK(line_of({.command = 1}, "{}\r\n\r\n{}") == 3);
    CHECK(line_of({.command = 2}, text) == 0);
    CHECK(line_of({}, text) == 0);
}

TEST_CASE("settings and steps have defaults and refuse what they do not know") {
    CHECK(parse_settings("").value() == SceneSettings{});
    CHECK(parse_settings(R"({"clock": "manual", "tick_rate": 30})").value() == SceneSettings{ClockKind::manual, 30});
    CHECK(parse_settings(R"({"clock": "sundial"})").error().field == "clock");
    CHECK(parse_settings("[]").error().code == Errc::malformed);
    CHECK(parse_settings("{} {}").error().code == Errc::malformed);
    CHECK(parse_step(" ")->ticks == 1);
    CHECK(parse_step(R"({"dt": 0.25, "ticks": 4})")->dt == 0.25);
    CHECK(parse_step(R"({"ticks": -1})").error().code == Errc::invalid_argument);
    CHECK(parse_step(R"({"request": 1})").error().code == Errc::invalid_argument);
}

TEST_CASE("numbers have one short spelling") {
    CHECK(spelled(0.1F) == "0.1");
    CHECK(spelled(100.0) == "100");
    CHECK(spelled(Vec3{-0.0F, std::numeric_limits<float>::infinity(), 1e20F}) == "[0,null,1e+20]");
    CHECK(spelled(no_rotation) == "[0,0,0,1]");
}

TEST_CASE("scene values and replies have their JSON spellings") {
    std::string node = R"({"id":1)";
    append_json_members(node, {.z_order = 2, .size = {3, 4}});
    CHECK(node == R"({"id":1,"visible":true,"z_order":2,"size":[3,4])");
    CHECK(spelled(Metadata{{{"a\"", {"[1]"}}, {"b", {"2"}}}}) == R"({"a\"":[1],"b":2})");
    CHECK(spelled(Entities{{{EntityId{4}, "s", Sprite{}}}}) ==
          R"([{"id":4,"name":"s","type":"sprite","color":[1,1,1,1],"region_origin":[0,0],"region_size":[1,1]}])");
    CHECK(to_json(Receipt{Revision{3}}) ==
          R"({"revision":3,"created":[],"entities":[],"clips":[],"timers":[],"skipped":[]})");
    CHECK(to_json(Error{Errc::cycle, "no", 0}) == R"({"code":"cycle","message":"no","command":0})");
    CHECK(to_json(SceneInfo{"s", {.tick_rate = 60}}) ==
          R"({"name":"s","clock":"realtime","tick_rate":60,"in_memory":false})");
    CHECK(to_json(Event{.name = "hit", .data = {"{}"}}) ==
          R"({"kind":"custom","revision":0,"node":0,"name":"hit","data":{},"author":""})");
}

}  // namespace diorama::protocol
