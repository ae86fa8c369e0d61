// The codec against the code that flatc generates, which is what other clients use.
#include "protocol/codec/wire.hpp"

#include <schemas/wire_generated.h>

#include <catch2/catch.hpp>
#include <cmath>
#include <diorama/limits.hpp>

#include "protocol/codec/validate.hpp"

namespace diorama::protocol {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using Bytes = std::vector<std::uint8_t>;

const fb::Frame& verified(const Frame& frame) {
    flatbuffers::Verifier verifier{frame.bytes().data(), frame.size()};
    REQUIRE(fb::VerifySizePrefixedFrameBuffer(verifier));
    return *fb::GetSizePrefixedFrame(frame.bytes().data());
}

Result<Message> decode_built(Builder& builder, fb::Message type, flatbuffers::Offset<void> message) {
    fb::FinishSizePrefixedFrameBuffer(builder, fb::CreateFrame(builder, type, message));
    return decode({builder.GetBufferPointer(), builder.GetSize()});
}

Result<Message> decode_commands(Builder& builder, const std::vector<flatbuffers::Offset<fb::Command>>& commands) {
    return decode_built(builder, fb::Message::Submit, fb::CreateSubmitDirect(builder, 1, &commands).Union());
}

template <class T>
T round_trip(T message) {
    return std::get<T>(decode(encode(std::move(message)).bytes()).value());
}

Action nested_action(std::size_t depth) {
    auto action = action::delay(1);
    while (--depth > 0) action = action::speed(2, std::move(action));
    return action;
}

}  // namespace

TEST_CASE("generated code reads our commands") {
    const auto frame = encode(Submit{
        .sequence = 7,
        .commands = {op::Create{root_id, {.name = "arm", .orientation = Quat{4, 1, 2, 3}, .visible = false}},
                     op::Attach{"arm", {.data = Camera{.fov_y = 0}}}},
    });
    const auto& submit = *verified(frame).message_as_Submit();
    CHECK(submit.sequence() == 7);

    const auto& create = *submit.commands()->Get(0)->op_as_Create();
    CHECK(create.parent()->id() == 0U);
    CHECK(!create.id());
    CHECK(create.properties()->name()->str() == "arm");
    CHECK(create.properties()->orientation()->x() == 1);
    CHECK(create.properties()->orientation()->w() == 4);
    CHECK(create.properties()->visible() == false);
    CHECK(!create.properties()->position());

    const auto& camera = *submit.commands()->Get(1)->op_as_Attach()->entity()->data_as_Camera();
    CHECK(camera.fov_y() == 0);
    CHECK(camera.far() == 1000);
}

TEST_CASE("generated code reads our deltas in place") {
    Delta delta{.revision = Revision{9}};
    delta.changes.bound.add(1, NodeId{1ULL << 40U});
    delta.changes.places.add(1, {NodeId{3}, 5});
    delta.changes.initials.add(1, {.scale = Vec3{2, 3, 4}});
    delta.changes.attributes.add(1, {});
    const auto frame = encode(delta);

    const auto& changes = *verified(frame).message_as_Delta()->changes();
    CHECK(reinterpret_cast<std::uintptr_t>(changes.bound()->values()->Data()) % alignof(std::uint64_t) == 0);
    CHECK(changes.bound()->values()->Get(0) == 1ULL << 40U);
    CHECK(changes.places()->values()->Get(0)->arrival() == 5);
    CHECK(changes.initials()->values()->Get(0)->orientation().w() == 1);
    CHECK(changes.initials()->values()->Get(0)->scale().z() == 4);
    CHECK(changes.attributes()->values()->Get(0)->visible());
    CHECK(!changes.positions());
}

TEST_CASE("we read what generated code writes and absent fields keep their defaults") {
    Builder builder;
    const auto speed = fb::CreateVariedFloat(builder, 0, 2);
    fb::EmitterBuilder emitter{builder};
    emitter.add_speed(speed);
    emitter.add_rate(0);
    const auto entity = fb::CreateEntityDirect(builder, 5, "sparks", fb::EntityData::Emitter, emitter.Finish().Union());
    const auto attach = fb::CreateAttach(builder, fb::CreateRef(builder, 0), entity);

    const auto message = decode_commands(builder, {fb::CreateCommand(builder, fb::Op::Attach, attach.Union())}).value();

    const auto& read = std::get<op::Attach>(std::get<Submit>(message).commands.at(0).op);
    CHECK(read.node == NodeRef{root_id});
    CHECK(read.entity == Entity{EntityId{5}, "sparks", Emitter{.rate = 0, .speed = {0, 2}}});
    CHECK(std::get<Emitter>(read.entity.data).lifespan.base == 1);
}

TEST_CASE("an unknown or null alternative reads as nothing") {
    Builder builder;
    const auto table = fb::CreateHeartbeat(builder).Union();
    SECTION("a message") { CHECK(decode_built(builder, static_cast<fb::Message>(200), table).value().index() == 0); }
    SECTION("a command") {
        const auto message = decode_commands(builder, {fb::CreateCommand(builder, static_cast<fb::Op>(200), table),
                                                       fb::CreateCommand(builder, fb::Op::Create)})
                                 .value();
        const auto& commands = std::get<Submit>(message).commands;
        CHECK(validate(commands.at(0)).error().field == "op");
        CHECK(validate(commands.at(1)).error().field == "op");
    }
}

TEST_CASE("a frame decodes at any address") {
    const auto frame = encode(Subscribed{.request = 1ULL << 60U, .roots = {NodeId{4}, NodeId{5}}});
    for (std::size_t shift = 0; shift < 8; ++shift) {
        Bytes bytes(shift);
        bytes.insert(bytes.end(), frame.bytes().begin(), frame.bytes().end());
        const auto read = std::get<Subscribed>(decode(std::span{bytes}.subspan(shift)).value());
        CHECK(read.request == 1ULL << 60U);
        CHECK(read.roots == std::vector{NodeId{4}, NodeId{5}});
    }
}

TEST_CASE("a cut or lengthened or foreign frame is malformed") {
    const auto frame = encode(Hello{.version = 1, .user = "ada"});
    for (std::size_t size = 0; size < frame.size(); ++size) {
        CHECK(decode(frame.bytes().first(size)).error().code == Errc::malformed);
    }
    Bytes bytes{frame.bytes().begin(), frame.bytes().end()};
    bytes.push_back(0);
    CHECK_THAT(decode(bytes).error().message, Catch::Contains("prefix"));
    bytes.pop_back();
    bytes[8] = 'X';
    CHECK_THAT(decode(bytes).error().message, Catch::Contains("DIOR"));
}

TEST_CASE("a small frame that stands for a huge value is refused") {
    Builder builder;
    std::vector<flatbuffers::Offset<fb::Command>> commands;
    SECTION("through shared subtrees") {
        auto action = fb::CreateAction(builder);
        for (int level = 0; level < 40; ++level) {
            const auto twins = builder.CreateVector(std::vector{action, action});
            action = fb::CreateAction(builder, fb::ActionType::spawn, {}, {}, twins);
        }
        commands = {fb::CreateCommand(builder, fb::Op::RunAction, fb::CreateRunAction(builder, {}, action).Union())};
    }
    SECTION("through a shared vector of strings") {
        const auto names = builder.CreateVector(std::vector(10'000, builder.CreateString("")));
        const auto create = fb::CreateCreateMany(builder, {}, {}, names);
        commands.assign(1000, fb::CreateCommand(builder, fb::Op::CreateMany, create.Union()));
    }
    CHECK(decode_commands(builder, commands).error().code == Errc::limit_exceeded);
}

TEST_CASE("the largest batch of the smallest commands decodes") {
    Submit submit;
    submit.commands.resize(limits::batch_commands, op::Create{});
    const auto read = round_trip(std::move(submit));
    CHECK(read.commands.size() == limits::batch_commands);
}

TEST_CASE("the deepest valid command decodes and a far deeper one is refused") {
    Command command = op::RunAction{"a", nested_action(limits::action_depth)};
    for (std::size_t level = 0; level < limits::timer_depth; ++level) command = op::AddTimer{.commands = {command}};
    CHECK(validate(round_trip(Submit{.commands = {command}}).commands.at(0)));

    const auto deep = encode(Submit{.commands = {op::RunAction{"a", nested_action(300)}}});
    CHECK(decode(deep.bytes()).error().code == Errc::limit_exceeded);
}

TEST_CASE("shared values are written once and come back shared") {
    const Shared<Metadata> big{Metadata{{{"notes", {std::string(100'000, '1')}}}}};
    Delta delta;
    for (Handle node = 0; node < 1000; ++node)
        delta.changes.metadata.add(node, node % 2 == 0 ? big : Shared<Metadata>{});
    CHECK(encode(delta).size() < 109'000);

    const auto column = round_trip(delta).changes.metadata;
    CHECK((column == delta.changes.metadata));
    CHECK(&*column.values[0] == &*column.values[998]);
    CHECK(column.values[1].empty());
}

TEST_CASE("a negative zero keeps its sign") {
    CHECK(std::signbit(round_trip(Delta{.clock = SceneClock{.time = -0.0}}).clock->time));
}

}  // namespace diorama::protocol
