#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <diorama/json.hpp>
#include <map>
#include <set>

#include "protocol/codec/json_values.hpp"
#include "protocol/model/node_json.hpp"
#include "protocol/model/order.hpp"
#include "server/access/excerpt.hpp"
#include "server/host/session.hpp"
#include "server/http/routes.hpp"
#include "server/http/scene_calls.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

Status list_scenes(Directory& directory, const SharedCall& call) {
    DIORAMA_LET(known, scenes_of(directory, call->caller()));
    std::vector<std::string> scenes;
    scenes.reserve(known.size());
    for (const auto& scene : known) scenes.push_back(to_json(scene));
    call->reply(json_response(fmt::format(R"({{"scenes":[{}]}})", fmt::join(scenes, ","))));
    return {};
}

/// The subtree and its ancestors, the root left out.
std::size_t count_known(const protocol::SceneState& state, Slot top) {
    std::size_t count = 0;
    state.walk(top, [&](Slot /*slot*/) { return ++count > 0; });
    for (Slot above = state.parents[top]; above != root_slot; above = state.parents[above]) ++count;
    return count;
}

Status describe_scene(Directory& directory, const SharedCall& call) {
    on_scene(directory, call, [call](SceneOwner& owner) -> Status {
        auto json = to_json(owner.info());
        json.pop_back();
        auto gauges = owner.gauges();
        if (const Rights rights = call->caller().rights(); rights.confined()) {
            const auto& scene = owner.authority().scene();
            DIORAMA_LET(top, top_of(scene, rights));
            gauges.nodes = count_known(scene.state(), top);
        }
        json +=
            fmt::format(R"(,"revision":{},"nodes":{},"clients":{},)", gauges.revision, gauges.nodes, gauges.clients);
        std::string clock;
        protocol::append_json(clock, owner.authority().clock());
        call->reply(json_response(json + clock.substr(1)));
        return {};
    });
    return {};
}

Status read_node(Directory& directory, const SharedCall& call) {
    on_scene(directory, call, [&directory, call](SceneOwner& owner) -> Status {
        auto& scene = owner.authority().scene();
        DIORAMA_LET(slot, resolve_for(scene, call->caller().rights(), call->node("node")));
        read_on_worker(directory, call, [state = scene.pin(), slot] {
            std::string json;
            protocol::append_node_json(json, state, slot);
            return json_response(std::move(json));
        });
        return {};
    });
    return {};
}

Result<Vec3> parse_point(std::string_view text) {
    const auto unreadable =
        invalid_field("point", fmt::format("must be three numbers like 1,0,-2.5, not {}", quote(text)));
    Vec3 point{0};
    for (int axis = 0; axis < 3; ++axis) {
        const auto number = axis < 2 ? text.substr(0, text.find(',')) : text;
        const auto parsed = std::from_chars(number.begin(), number.end(), point[axis]);
        if (parsed.ec != std::errc{} || parsed.ptr != number.end() || !std::isfinite(point[axis])) return unreadable;
        text.remove_prefix(std::min(number.size() + 1, text.size()));
    }
    return point;
}

/// By default the root, which stands for world space even to a confined token.
Result<NodeRef> space_in(const Call& call, std::string_view name, protocol::Scene& scene) {
    if (!call.value(name)) return NodeRef{root_id};
    auto slot = resolve_for(scene, call.caller().rights(), call.node(name));
    if (!slot) return std::move(slot).error();
    return NodeRef{scene.state().ids[*slot]};
}

Status convert_point(Directory& directory, const SharedCall& call) {
    DIORAMA_LET(point, parse_point(call->value("point").value_or("")));
    on_scene(directory, call, [call, point](SceneOwner& owner) -> Status {
        DIORAMA_LET(from, space_in(*call, "from", owner.authority().scene()));
        DIORAMA_LET(to, space_in(*call, "to", owner.authority().scene()));
        const auto tree = owner.live().tree();
        DIORAMA_LET(converted, tree.convert_point(point, from, to));
        auto json = fmt::format(R"({{"revision":{},"point":)", raw(tree.revision()));
        protocol::append_json(json, converted);
        call->reply(json_response(json + '}'));
        return {};
    });
    return {};
}

std::string nodes_json(const PinnedScene& scene) { return protocol::nodes_json(scene.state, scene.revision); }

std::string draw_order_json(const PinnedScene& scene) {
    std::vector<std::uint64_t> ids;
    for (const auto slot : protocol::draw_order(scene.state)) ids.push_back(raw(scene.state.ids[slot]));
    return fmt::format(R"({{"revision":{},"nodes":[{}]}})", raw(scene.revision), fmt::join(ids, ","));
}

Router::Handler spelled_by(Directory& directory, std::string (*spell)(const PinnedScene&)) {
    return [&directory, spell](const SharedCall& call) -> Status {
        read_scene(directory, call, [spell](const PinnedScene& scene) { return json_response(spell(scene)); });
        return {};
    };
}

std::string clips_json(const ClipChanges& clips) {
    std::set<ClipId> playing;
    for (const Playback& playback : clips.played) {
        if (!playback.ended) playing.insert(playback.clip);
    }
    std::map<ClipId, std::string> spelled;
    for (const auto& clip : clips.added) {
        spelled[clip->id] =
            fmt::format(R"({{"id":{},"node":{},"name":{},"length":{},"playing":{}}})", raw(clip->id), raw(clip->node),
                        json_string(clip->name), clip->length, playing.contains(clip->id));
    }
    std::string list;
    for (const auto& [id, text] : spelled) list.append(list.empty() ? "" : ",").append(text);
    return fmt::format(R"({{"clips":[{}]}})", list);
}

Status list_clips(Directory& directory, const SharedCall& call) {
    on_scene(directory, call, [&directory, call](SceneOwner& owner) -> Status {
        read_on_worker(directory, call,
                       [clips = owner.clips(call->caller().rights())] { return json_response(clips_json(clips)); });
        return {};
    });
    return {};
}

}  // namespace

void add_read_routes(Router& router, Directory& directory) {
    constexpr Need viewer = need::scene(Role::viewer);
    router.add({"GET", "/v1/scenes", need::token()}, std::bind_front(list_scenes, std::ref(directory)));
    router.add({"GET", "/v1/scenes/{scene}", viewer}, std::bind_front(describe_scene, std::ref(directory)));
    router.add({"GET", "/v1/scenes/{scene}/nodes", viewer}, spelled_by(directory, nodes_json));
    router.add({"GET", "/v1/scenes/{scene}/nodes/{node}", viewer}, std::bind_front(read_node, std::ref(directory)));
    router.add({"GET", "/v1/scenes/{scene}/draw-order", viewer}, spelled_by(directory, draw_order_json));
    router.add({"GET", "/v1/scenes/{scene}/clips", viewer}, std::bind_front(list_clips, std::ref(directory)));
    router.add({"GET", "/v1/scenes/{scene}/convert", viewer, {"point", "from", "to"}},
               std::bind_front(convert_point, std::ref(directory)));
}

}  // namespace diorama::server
