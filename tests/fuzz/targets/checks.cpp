#include "tests/fuzz/targets/checks.hpp"

#include <stdexcept>

namespace diorama::fuzz {

void require(bool holds, std::string_view invariant) {
    if (!holds) throw std::logic_error{fmt::format("broken: {}", invariant)};
}

void require_equal(std::string_view first, std::string_view second, std::string_view invariant) {
    if (first != second) require(false, fmt::format("{}\n{}\n{}", invariant, first, second));
}

void require_equal(const server::Portrait& first, const server::Portrait& second, std::string_view invariant) {
    const auto [left, right] = std::ranges::mismatch(first, second);
    const auto line = [](const server::Portrait& portrait, server::Portrait::const_iterator node) {
        return node == portrait.end() ? "no more nodes" : fmt::format("node {}: {}", raw(node->first), node->second);
    };
    require_equal(line(first, left), line(second, right), invariant);
}

void check_tree(const protocol::Scene& scene) {
    const protocol::SceneState& state = scene.state();
    std::size_t reached = 0;
    state.walk(protocol::root_slot, [&](protocol::Slot slot) {
        require(reached++ <= state.node_count, "the tree has no cycle");
        require(state.alive(slot) && scene.find(state.ids[slot]) == slot, "a node is found by its id");
        state.for_each_child(
            slot, [&](protocol::Slot child) { require(state.parents[child] == slot, "a child knows its parent"); });
        return true;
    });
    require(reached == state.node_count + 1, "every node hangs from the root");
}

void check_readable(protocol::Scene& scene) {
    check_tree(scene);
    scene.update_worlds();
    const Tree tree{scene, Revision{}};
    require(tree.nodes().size() == tree.size(), "a tree lists all its nodes");
    require(tree.draw_order().size() <= tree.size() + 1, "no node is drawn twice");
}

}  // namespace diorama::fuzz
