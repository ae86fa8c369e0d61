#include "server/gltf/hierarchy.hpp"

#include <set>

#include "protocol/support.hpp"

namespace diorama::server::gltf {
namespace {

class Forest {
public:
    explicit Forest(const Field& nodes)
        : nodes_{nodes}, parents_(nodes.size()), children_(nodes.size()), roots_(nodes.size()), placed_(nodes.size()) {
        for (std::size_t node = 0; node < parents_.size(); ++node) link_children(node);
        find_roots();
    }

    void place_scene(const Field& scene) {
        for (const Field& reference : scene["nodes"].elements()) {
            const auto node = reference.index_in(nodes_);
            if (!node) continue;
            if (const auto parent = parents_[*node]) {
                reference.fail(fmt::format("must be a root, but nodes[{}] is a child of nodes[{}]", *node, *parent));
            } else if (placed_[*node]) {
                reference.fail(fmt::format("lists nodes[{}] a second time", *node));
            }
            place_tree(*node);
        }
    }

    void place_missing_joints() {
        std::set<const void*> skins;
        // NOLINTNEXTLINE(modernize-loop-convert): the list grows
        for (std::size_t at = 0; at < order_.size(); ++at) {
            const Field skin = nodes_.at(order_[at].node)["skin"].follow("skins");
            if (!skin || !skins.insert(skin.identity()).second) continue;
            for (const Field& reference : skin["joints"].elements()) {
                const auto joint = reference.index_in(nodes_);
                if (!joint || placed_[*joint]) continue;
                nodes_.document().warnings.add("joints that are outside the model's scene were imported with it");
                place_tree(roots_[*joint].value_or(0));
            }
        }
    }

    std::vector<Placed> take_order() { return std::move(order_); }

private:
    void link_children(std::size_t node) {
        for (const Field& reference : nodes_.at(node).required()["children"].elements()) {
            const auto child = reference.index_in(nodes_);
            if (!child) continue;
            if (const auto parent = parents_[*child]) {
                return reference.fail(fmt::format("nodes[{}] is already a child of nodes[{}]", *child, *parent));
            }
            parents_[*child] = node;
            children_[node].push_back(*child);
        }
    }

    /// `top` must be a root. With one parent each, no cycle can be reached from it.
    void walk(std::size_t top, auto&& visit) const {
        for (std::vector<std::size_t> waiting{top}; !waiting.empty();) {
            const std::size_t node = waiting.back();
            waiting.pop_back();
            visit(node);
            waiting.insert(waiting.end(), children_[node].rbegin(), children_[node].rend());
        }
    }

    void find_roots() {
        for (std::size_t top = 0; top < parents_.size(); ++top) {
            if (!parents_[top]) walk(top, [&](std::size_t node) { roots_[node] = top; });
        }
        const auto rootless = std::ranges::find(roots_, std::optional<std::size_t>{});
        if (rootless == roots_.end()) return;
        // It may only hang from the cycle. This many steps up end on it.
        std::size_t node = rootless - roots_.begin();
        for (std::size_t step = 0; step < parents_.size(); ++step) node = parents_[node].value_or(node);
        nodes_.at(node).fail("is its own ancestor", Errc::cycle);
    }

    void place_tree(std::size_t top) {
        if (!nodes_.document().ok()) return;
        walk(top, [&](std::size_t node) {
            placed_[node] = true;
            order_.push_back({node, parents_[node]});
        });
    }

    Field nodes_;
    std::vector<std::optional<std::size_t>> parents_;
    std::vector<std::vector<std::size_t>> children_;
    std::vector<std::optional<std::size_t>> roots_;
    std::vector<bool> placed_;
    std::vector<Placed> order_;
};

}  // namespace

std::vector<Placed> read_hierarchy(const Field& nodes, const Field& scene) {
    // About what a node takes here, in the batch and in the scene.
    constexpr std::size_t bytes_per_node = 512;
    if (!nodes.spend(nodes.size(), bytes_per_node)) return {};
    Forest forest{nodes};
    forest.place_scene(scene);
    forest.place_missing_joints();
    return forest.take_order();
}

}  // namespace diorama::server::gltf
