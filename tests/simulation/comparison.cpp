#include "tests/simulation/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <glm/gtc/quaternion.hpp>

#include "protocol/model/scene.hpp"

namespace diorama::simulation {
namespace {

struct Tolerance {
    double position = 0;
    double relative_position = 0;
    double degrees = 0;
    double relative_scale = 0;
};

/// From docs/encodings.md.
constexpr Tolerance quantised_error{.position = 1.0 / 2048, .degrees = 0.03, .relative_scale = 1.0 / 16'384};
constexpr Tolerance rounding_error{1e-4, 1e-5, 1e-3, 1e-5};

bool near(const Pose& expected, const Pose& found, const Tolerance& tolerance) {
    const auto within = [](glm::dvec3 left, glm::dvec3 right, glm::dvec3 error) {
        return glm::all(glm::lessThanEqual(glm::abs(left - right), error));
    };
    const glm::dquat left{expected.orientation};
    const glm::dquat right{found.orientation};
    // The chord between unit quaternions is half of the angle between their rotations.
    const double degrees = glm::degrees(2 * std::min(glm::length(left - right), glm::length(left + right)));
    const double position_error = tolerance.position + tolerance.relative_position * glm::length(expected.position);
    return degrees <= tolerance.degrees && within(expected.position, found.position, glm::dvec3{position_error}) &&
           within(expected.scale, found.scale, glm::abs(glm::dvec3{expected.scale}) * tolerance.relative_scale);
}

std::string spell(const Pose& pose) {
    const auto& [position, turn, scale] = pose;
    return fmt::format("[{}, {}, {}] [{}, {}, {}, {}] [{}, {}, {}]", position.x, position.y, position.z, turn.x, turn.y,
                       turn.z, turn.w, scale.x, scale.y, scale.z);
}

std::string spell(const std::vector<NodeId>& ids) {
    std::string text;
    for (const NodeId id : ids) text += fmt::format("{}{}", text.empty() ? "" : ", ", raw(id));
    return fmt::format("[{}]", text);
}

std::vector<NodeId> ids_of(const std::vector<Node>& nodes) {
    std::vector<NodeId> ids(nodes.size());
    std::ranges::transform(nodes, ids.begin(), &Node::id);
    return ids;
}

Difference compare_values(const ModelNode& expected, Sight::Part part, const Node& found, Encoding encoding) {
    static const ModelNode blank;
    const ModelNode& shown = part == Sight::Part::whole ? expected : blank;
    const auto same_entry = [](const auto& left, const MetadataEntry& right) {
        return left.first == right.key && left.second == right.json.text;
    };
    if (encoding == Encoding::quantised ? !near(expected.pose, found.pose(), quantised_error)
                                        : expected.pose != found.pose()) {
        return fmt::format("the pose {}, not {}", spell(found.pose()), spell(expected.pose));
    }
    if (found.name() != shown.name) return fmt::format(R"(the name "{}", not "{}")", found.name(), shown.name);
    if (found.attributes() != expected.attributes) return "other attributes";
    if (!std::ranges::equal(shown.metadata, found.metadata().entries, same_entry)) return "other metadata";
    if (found.entities() != shown.entities) return "other entities";
    return std::nullopt;
}

Difference compare_subtree(const Sight& sight, const Node& found, Encoding encoding, std::size_t& descendants) {
    const NodeId id = found.id();
    const ModelNode& expected = sight.model.at(id);
    const Sight::Part part = sight.part_of(id);
    if (const auto difference = compare_values(expected, part, found, encoding)) {
        return fmt::format("node {} has {}", raw(id), *difference);
    }
    std::vector<NodeId> in_sight = expected.children;
    if (part != Sight::Part::whole) {
        std::erase_if(in_sight, [&](NodeId child) { return sight.part_of(child) == Sight::Part::nothing; });
    }
    const std::vector<Node> children = found.children();
    if (!std::ranges::equal(children, in_sight, {}, &Node::id)) {
        return fmt::format("node {} has the children {}, not {}", raw(id), spell(ids_of(children)), spell(in_sight));
    }
    descendants += children.size();
    for (const Node& child : children) {
        if (auto difference = compare_subtree(sight, child, encoding, descendants)) return difference;
    }
    return std::nullopt;
}

const Pose& initial_of(const protocol::Scene& scene, NodeId id) { return scene.state().initial(*scene.find(id)); }

void adopt_subtree(const Model& before, Model& after, protocol::Scene& scene, const Node& node, NodeId parent) {
    const NodeId id = node.id();
    const std::vector<Node> children = node.children();
    ModelNode values{parent, ids_of(children), node.name(), node.pose(), initial_of(scene, id), node.attributes()};
    for (const auto& [key, json] : node.metadata().entries) values.metadata[key] = json.text;
    values.entities = node.entities();
    const bool unchanged = before.has(id) && before.at(id) == values;
    after.nodes[id] = unchanged ? before.nodes.at(id) : std::make_shared<ModelNode>(std::move(values));
    for (const Node& child : children) adopt_subtree(before, after, scene, child, id);
}

}  // namespace

Difference compare_replica(const Sight& sight, const Tree& replica, Encoding encoding) {
    std::size_t nodes = 0;
    if (auto difference = compare_subtree(sight, replica.root(), encoding, nodes)) return difference;
    if (nodes != replica.size()) return fmt::format("it counts {} nodes, not {}", replica.size(), nodes);
    return std::nullopt;
}

Difference compare_server(const Model& model, protocol::Scene& scene) {
    if (auto difference = compare_replica({model}, Tree{scene, {}}, Encoding::plain)) return difference;
    for (const auto& [id, node] : model.nodes) {
        if (initial_of(scene, id) == node->initial) continue;
        return fmt::format("node {} has the initial state {}, not {}", raw(id), spell(initial_of(scene, id)),
                           spell(node->initial));
    }
    return std::nullopt;
}

std::string list_work(const server::SchedulerChanges& whole) {
    std::vector<std::string> names;
    const auto name = [&](std::string_view kind, auto id) { names.push_back(fmt::format("{} {}", kind, raw(id))); };
    // A restore numbers its actions afresh.
    for (const auto& action : whole.actions.started) name("action on", action.node);
    for (const auto& clip : whole.clips.added) name("clip", clip->id);
    for (const auto& playback : whole.clips.played) name(playback.ended ? "ended" : "playing", playback.clip);
    for (const auto& timer : whole.timers.added) name("timer", timer->id);
    std::ranges::sort(names);
    return fmt::format("{}", fmt::join(names, ", "));
}

void settle_doubts(Forecast& forecast, protocol::Scene& scene) {
    for (const auto* doubts : {&forecast.rounded, &forecast.unknown_poses}) {
        const bool unknown = doubts == &forecast.unknown_poses;
        for (const NodeId id : *doubts) {
            const auto found = Tree{scene, {}}.find(id);
            if (!found || !forecast.model.has(id)) continue;
            ModelNode& node = forecast.model.edit(id);
            if (unknown || near(node.pose, found->pose(), rounding_error)) node.pose = found->pose();
            if (unknown || near(node.initial, initial_of(scene, id), rounding_error)) {
                node.initial = initial_of(scene, id);
            }
            if (unknown) node.attributes.pre_matrix = found->attributes().pre_matrix;
        }
    }
}

void adopt(Model& model, protocol::Scene& scene) {
    const Model before{std::exchange(model.nodes, {})};
    adopt_subtree(before, model, scene, Tree{scene, {}}.root(), root_id);
    std::erase_if(model.tied, [&](NodeId id) { return !model.has(id); });
}

}  // namespace diorama::simulation
