#include "tests/unit/owner/fixtures.hpp"

#include <spdlog/spdlog.h>

#include "protocol/codec/json_values.hpp"
#include "protocol/codec/wire.hpp"

namespace diorama::server {

std::string describe(const protocol::SceneState& state, Slot slot, protocol::Detail detail) {
    std::string text = fmt::format("parent {} arrival {} ", raw(state.ids[state.parents[slot]]), state.arrivals[slot]);
    const auto add_pose = [&](const Pose& pose) {
        protocol::append_json(text, pose.position);
        protocol::append_json(text, pose.orientation);
        protocol::append_json(text, pose.scale);
    };
    add_pose(state.poses[slot]);
    protocol::append_json_members(text, *state.attributes[slot]);
    const bool shared = detail >= protocol::Detail::shared;
    text += shared ? state.names[slot] : "";
    protocol::append_json(text, shared ? *state.metadata[slot] : Metadata{});
    protocol::append_json(text, shared ? *state.entities[slot] : Entities{});
    if (detail == protocol::Detail::stored) add_pose(state.initial(slot));
    return text;
}

Portrait portray(const protocol::SceneState& state, protocol::Detail detail) {
    Portrait portrait;
    for (const Slot slot : state.subtree(root_slot)) portrait[state.ids[slot]] = describe(state, slot, detail);
    return portrait;
}

Portrait portray_view(const protocol::SceneState& state, const std::vector<NodeId>& roots) {
    using protocol::Detail;
    Portrait portrait{{root_id, describe(state, root_slot, Detail::transform)}};
    const auto is_root = [&](Slot slot) { return std::ranges::count(roots, state.ids[slot]) > 0; };
    // Parents come first, so a member is never described again as an ancestor.
    for (const Slot slot : state.subtree(root_slot)) {
        bool member = roots.empty();
        for (Slot above = slot; above != root_slot; above = state.parents[above]) member |= is_root(above);
        if (!member) continue;
        portrait[state.ids[slot]] = describe(state, slot, Detail::shared);
        for (Slot above = slot; above != root_slot; above = state.parents[above]) {
            portrait.emplace(state.ids[above], describe(state, above, Detail::transform));
        }
    }
    return portrait;
}

protocol::SceneState as_sent(const protocol::SceneState& state, Encoding encoding) {
    namespace packing = protocol::packing;
    protocol::SceneState sent = state;
    const auto round = []<class Field>(Field, typename Field::Value& value) {
        using Code = packing::Quantised<Field>;
        value = packing::value_of<Code, typename Field::Value>(packing::words_of<Code>(value));
    };
    for (Slot slot = 0; encoding == Encoding::quantised && slot < sent.slot_end; ++slot) {
        Pose& pose = sent.poses.edit(slot);
        round(field::Position{}, pose.position);
        round(field::Orientation{}, pose.orientation);
        round(field::Scale{}, pose.scale);
    }
    return sent;
}

NodeId RandomBatches::any_node(const protocol::SceneState& state) {
    for (;;) {
        if (const auto slot = static_cast<Slot>(below(state.slot_end)); state.alive(slot)) return state.ids[slot];
    }
}

Vec3 RandomBatches::any_vector() { return Vec3{below(9), below(9), below(9)} / 4.0F - 0.9F; }

Properties RandomBatches::any_properties() {
    switch (below(8)) {
        case 0: return {.position = any_vector(), .scale = any_vector()};
        case 1: return {.orientation = Quat{1, any_vector()}};
        case 2: return {.z_order = static_cast<int>(below(3)) - 1};
        case 3: return {.visible = below(2) == 0, .paused = below(4) == 0};
        case 4: return {.metadata = Metadata{{{any_name(), {below(3) == 0 ? "null" : "[1]"}}}}};
        case 5: return {.compose = below(2) == 0 ? Compose::components : Compose::matrix};
        default: return {.name = any_name()};
    }
}

Command RandomBatches::any_command(const protocol::SceneState& state) {
    // A name may mean a node that this same batch made.
    const auto node = [&] { return below(12) == 0 ? NodeRef{any_name()} : NodeRef{any_node(state)}; };
    const bool crowded = state.node_count > 50;
    switch (below(crowded ? 16 : 24)) {
        case 0:
        case 1: return op::Destroy{node()};
        case 2:
        case 3:
        case 4: return op::Reparent{node(), node(), below(4) == 0};
        case 5:
        case 6: return op::Set{node(), any_properties()};
        case 7: return op::Translate{node(), any_vector(), Space::world};
        case 8:
            return op::SetMany{.nodes = {any_node(state), any_node(state)}, .positions = {any_vector(), any_vector()}};
        case 9: return op::SaveInitial{node()};
        case 10: return op::Attach{node(), {.name = below(2) == 0 ? "lamp" : "", .data = Light{}}};
        case 11: return below(2) == 0 ? Command{op::MoveEntity{node(), "lamp", node()}} : op::Detach{node(), "lamp"};
        case 12: return op::Emit{.name = any_name()};
        case 13:
            return op::RunAction{node(), action::sequence({action::move_by(0.5, any_vector()), action::remove_self()})};
        case 14:
            return op::AddTimer{
                .interval = 0.2, .count = 2, .commands = {op::Reparent{node(), node()}, op::Create{node()}}};
        case 15: return op::RunAction{node(), action::rotate_by(1, {0, 1, 0}, 90)};
        case 16: return op::Clone{node(), node()};
        case 17: return op::Ensure{"/" + any_name() + "/" + any_name()};
        default: return op::Create{node(), any_properties()};
    }
}

Batch RandomBatches::next(const protocol::SceneState& state) {
    Batch commands(1 + below(4));
    for (Command& command : commands) command = any_command(state);
    return commands;
}

void TestPeer::send(std::vector<Output> outputs) {
    ++writes;
    std::ranges::move(outputs, std::back_inserter(unread));
}

void TestPeer::connect(SceneOwner& owner) {
    // Far above the ids of real sessions, which may share the scene.
    static std::uint64_t connections = 1'000'000'000;
    owner_ = &owner;
    id_ = ConnectionId{++connections};
    unread.clear();
    replies.clear();
    reader_.drop_chunks();
    deltas_ = 0;
    closed = false;
    owner.connect(id_, {.user = user, .identity = welcome ? std::optional{welcome->identity} : std::nullopt},
                  shared_from_this(), rights);
}

void TestPeer::disconnect() { owner_->disconnect(id_); }

void TestPeer::watch(std::vector<NodeRef> view) {
    protocol::Subscribe request = wishes;
    request.roots = std::move(view);
    tell(std::move(request));
}

void TestPeer::resume() {
    protocol::Subscribe request = wishes;
    request.roots.assign(roots.begin(), roots.end());
    request.resume = resume_point;
    tell(std::move(request));
}

void TestPeer::read(const std::function<void()>& on_delta) {
    for (const Output& output : std::exchange(unread, {})) {
        if (const auto* frame = std::get_if<protocol::Frame>(&output)) {
            take_frame(*frame, on_delta);
            continue;
        }
        FrameSource& source = *std::get<std::shared_ptr<FrameSource>>(output);
        for (std::size_t index = 0; !source.frame(index).empty(); ++index) take_frame(source.frame(index), on_delta);
    }
}

void TestPeer::take_frame(const protocol::Frame& frame, const std::function<void()>& on_delta) {
    auto message = protocol::decode(frame.bytes()).value();
    if (const auto* greeting = std::get_if<protocol::Welcome>(&message)) welcome = *greeting;
    if (const auto* subscribed = std::get_if<protocol::Subscribed>(&message)) next_roots_ = subscribed->roots;
    auto* chunk = std::get_if<protocol::Delta>(&message);
    if (!chunk) return replies.push_back(std::move(message));

    ++chunks;
    delta_bytes += frame.size();
    auto delta = reader_.take(std::move(*chunk)).value();
    if (!delta) return;
    std::ranges::move(delta->events, std::back_inserter(events));
    DIORAMA_ASSERT(delta->snapshot || delta->revision >= revision);
    changes.clear();
    applier_.apply(delta->changes, delta->snapshot, &changes).value();
    revision = delta->revision;
    resume_point = {welcome->epoch, revision};
    roots = next_roots_;
    events_missed |= delta->events_missed;
    tell(protocol::Received{++deltas_});
    if (on_delta) on_delta();
}

Theatre::Theatre(SceneSettings settings, std::vector<Record> stored, std::function<bool(TokenId)> token_lives) {
    // Random timers are refused all the time, and each would say so.
    spdlog::set_level(spdlog::level::err);
    if (settings.tick_rate == 0) settings.tick_rate = default_tick_rate;
    auto authority = std::make_unique<Authority>();
    authority->check_tokens_with(std::move(token_lives));
    for (const Record& record : stored) authority->replay(record).value();
    owner = std::make_unique<SceneOwner>(StoredScene{{"theatre", settings}, protocol::SceneUid{7}},
                                         protocol::Epoch{stored.size() + 1}, std::move(authority), metrics, now);
    journal = std::move(stored);
    sync_journal();
}

void Theatre::run(std::chrono::milliseconds passed) {
    owner->advance(now += passed);
    std::ranges::move(owner->take_records(), std::back_inserter(journal));
}

void Theatre::sync_journal() {
    run();
    owner->on_journal({.durable_records = owner->authority().record_count()});
    run();
}

Result<Receipt> Theatre::apply(const Batch& commands) {
    auto receipt = owner->authority().apply(commands, {.author = "theatre"});
    run();
    return receipt;
}

std::shared_ptr<TestPeer> Theatre::join() {
    auto peer = std::make_shared<TestPeer>();
    peer->connect(*owner);
    peer->read();
    return peer;
}

std::shared_ptr<TestPeer> Theatre::subscribe(std::vector<NodeRef> roots, protocol::Subscribe wishes) {
    auto peer = join();
    peer->wishes = std::move(wishes);
    peer->watch(std::move(roots));
    run();
    peer->read();
    return peer;
}

}  // namespace diorama::server
