#include "tests/simulation/model.hpp"

#include <algorithm>

namespace diorama::simulation {

ModelNode& Model::edit(NodeId id) {
    auto& node = nodes.at(id);
    if (node.use_count() > 1) node = std::make_shared<ModelNode>(*node);
    return *node;
}

void Model::add(NodeId id, NodeId parent, ModelNode node) {
    node.parent = parent;
    node.children.clear();
    nodes[id] = std::make_shared<ModelNode>(std::move(node));
    move(id, parent);
}

void Model::move(NodeId id, NodeId parent) {
    std::erase(edit(at(id).parent).children, id);
    edit(id).parent = parent;
    auto& siblings = edit(parent).children;
    auto place = siblings.end();
    while (place != siblings.begin() && at(place[-1]).attributes.z_order > at(id).attributes.z_order) --place;
    siblings.insert(place, id);
}

void Model::destroy(NodeId id) {
    while (!at(id).children.empty()) destroy(at(id).children.back());
    std::erase(edit(at(id).parent).children, id);
    nodes.erase(id);
    tied.erase(id);
}

Sight::Part Sight::part_of(NodeId id) const {
    if (!model.has(id)) return Part::nothing;
    if (roots.empty() || std::ranges::any_of(roots, [&](NodeId top) { return model.within(id, top); })) {
        return Part::whole;
    }
    const auto lies_below = [&](NodeId top) { return model.has(top) && model.within(top, id); };
    return id == root_id || std::ranges::any_of(roots, lies_below) ? Part::transform : Part::nothing;
}

}  // namespace diorama::simulation
