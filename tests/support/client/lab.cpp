#include "tests/support/client/lab.hpp"

#include <nlohmann/json.hpp>
#include <set>

namespace diorama::testing {
namespace {

using Json = nlohmann::json;

/// What a replica with that view should hold of `nodes`, which lists parents first.
Json within_view(const Json& nodes, const std::vector<NodeId>& view) {
    std::set<Json> inside;
    std::set<Json> above;
    for (const auto root : view) inside.insert(raw(root));
    for (const auto& node : nodes) {
        if (inside.contains(node["parent"])) inside.insert(node["id"]);
    }
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
        if (inside.contains((*node)["id"]) || above.contains((*node)["id"])) above.insert((*node)["parent"]);
    }
    auto seen = Json::array();
    for (auto node : nodes) {
        if (!inside.contains(node["id"])) {
            if (!above.contains(node["id"])) continue;
            node["name"] = "";
            node.erase("metadata");
            node.erase("entities");
        }
        seen.push_back(std::move(node));
    }
    return seen;
}

class Dice {
public:
    explicit Dice(std::mt19937& random) : random_{random} {}

    int below(int end) { return static_cast<int>(random_() % end); }
    float number() { return static_cast<float>(below(17) - 8) / 4; }
    Vec3 vector() { return {number(), number(), number()}; }
    std::string word() { return {static_cast<char>('a' + below(3))}; }

private:
    std::mt19937& random_;
};

Command random_command(const Client& client, std::mt19937& random) {
    Dice dice{random};
    const auto node = random_node(client, random);
    const auto other = dice.below(5) == 0 ? root_id : random_node(client, random);
    const Metadata metadata{{{dice.word(), {dice.below(3) == 0 ? "null" : std::to_string(dice.below(9))}}}};
    switch (node == root_id ? 0 : dice.below(20)) {
        case 0:
        case 1:
        case 2: return op::Create{other, {.name = dice.word(), .position = dice.vector()}};
        case 3: return op::Create{other, {.z_order = dice.below(3) - 1, .metadata = metadata}};
        case 4: return op::Destroy{node};
        case 5:
        case 6: return op::Reparent{node, other};
        case 7: return op::Reparent{node, other, true};
        case 8: return op::Translate{node, dice.vector()};
        case 9: return op::Rotate{.node = node, .axis = Vec3{0, 1, 0}, .degrees = 20 * dice.number()};
        case 10: return op::Set{node, {.z_order = dice.below(3) - 1}};
        case 11: return op::Set{node, {.name = dice.word(), .visible = dice.below(2) == 0}};
        case 12: return op::Set{node, {.skew = Vec2{dice.number(), 0}, .pre_matrix = Nullable<Mat4>{}}};
        case 13: return op::Set{other, {.metadata = metadata}};
        case 14: return op::Attach{other, {.name = dice.word(), .data = Light{.intensity = dice.number() + 3}}};
        case 15: return op::Attach{node, {.name = dice.below(2) == 0 ? dice.word() : "", .data = Mesh{}}};
        case 16: return op::MoveEntity{node, dice.word(), other};
        case 17: return op::Detach{node};
        case 18: return op::SetEntity{node, {}, {.data = Mesh{.size = Vec3{dice.number() + 3}}}};
        default: return op::Emit{dice.word(), {std::to_string(dice.below(100))}};
    }
}

}  // namespace

void Log::add(std::string line) {
    const std::lock_guard lock{mutex_};
    lines_.push_back(std::move(line));
}

Lines Log::lines() const {
    const std::lock_guard lock{mutex_};
    return lines_;
}

void Log::listen_to(Client& client) {
    client.on_change([this](const Tree& tree, const NodeChange& change) {
        const auto node = tree.find(change.node);
        add(std::string{to_string(change.kind)} + ' ' + (node ? node->name() : change.name));
    });
    client.on_event([this](const Tree&, const Event& event) { add("event " + event.name); });
}

Client Lab::join(ClientOptions options) const {
    if (options.server == default_server) options.server = daemon.url();
    if (options.scene.empty()) options.scene = "lab";
    if (!options.create) options.create = SceneSettings{ClockKind::manual};
    return Client::connect(std::move(options)).value();
}

std::string Lab::difference(Client& client) const {
    client.sync().value();
    const auto replica = client.read([](const Tree& tree) { return Json::parse(tree.to_json()); });
    auto server = daemon.get("/v1/scenes/lab/nodes").json();
    if (const auto view = client.view(); !view.empty()) server["nodes"] = within_view(server["nodes"], view);
    return replica == server ? "" : Json::diff(replica, server).dump();
}

op::Create named(std::string name, NodeRef parent) { return {std::move(parent), {.name = std::move(name)}}; }

Lines names_in(const Client& client) {
    return client.read([](const Tree& tree) {
        Lines names;
        for (const auto& node : tree.nodes()) names.push_back(node.name());
        return names;
    });
}

NodeId random_node(const Client& client, std::mt19937& random) {
    return client.read([&](const Tree& tree) {
        const auto nodes = tree.nodes();
        return nodes.empty() ? root_id : nodes[random() % nodes.size()].id();
    });
}

Batch random_batch(const Client& client, std::mt19937& random) {
    Batch batch(1 + random() % 4);
    for (auto& command : batch) command = random_command(client, random);
    return batch;
}

}  // namespace diorama::testing
