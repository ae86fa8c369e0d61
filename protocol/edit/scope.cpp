#include "protocol/edit/scope.hpp"

#include "protocol/model/path.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

Result<Slot> follow_path(Scene& scene, Slot top, std::string_view path, std::size_t& steps) {
    DIORAMA_LET(names, split_path(path));
    std::vector<Slot> fits{top};
    for (const std::string& name : names) {
        for (const Slot parent : std::exchange(fits, {})) {
            std::ranges::copy(scene.children_named(parent, name, SIZE_MAX), std::back_inserter(fits));
        }
        steps += fits.size();
        if (fits.empty()) {
            return make_error(Errc::not_found, "no node is at {}: {} is missing", quote(path), quote(name));
        }
    }
    if (fits.size() == 1) return fits.front();
    return make_error(Errc::ambiguous_name, "several nodes are at {}; use an id", quote(path));
}

Result<Slot> search_name(Scene& scene, Slot top, const NodeRef& node, std::size_t& steps) {
    std::vector<Slot> fits;
    if (const auto anywhere = scene.resolve(node)) {
        if (scene.contains(top, *anywhere)) fits.push_back(*anywhere);
    } else if (anywhere.error().code == Errc::ambiguous_name) {
        scene.state().walk(top, [&](Slot slot) {
            ++steps;
            if (scene.state().names[slot] == node.name) fits.push_back(slot);
            return fits.size() < 2;
        });
    }
    if (fits.empty()) return make_error(Errc::not_found, "no node is named {}", quote(node.name));
    if (fits.size() == 1) return fits.front();
    return make_error(Errc::ambiguous_name, "several nodes are named {}; use a path or an id", quote(node.name));
}

}  // namespace

std::optional<Slot> find_within(Scene& scene, NodeId subtree, NodeId node) {
    const auto slot = scene.find(node);
    if (!slot || subtree == root_id) return slot;
    const auto top = scene.find(subtree);
    return top && scene.contains(*top, *slot) ? slot : std::nullopt;
}

Result<Slot> resolve_within(Scene& scene, NodeId subtree, const NodeRef& node, std::size_t* steps) {
    const bool ill_formed = node.id.has_value() != node.name.empty();
    if (subtree == root_id || ill_formed) return scene.resolve(node);
    if (node.id) {
        if (const auto slot = find_within(scene, subtree, *node.id)) return *slot;
        return make_error(Errc::not_found, "no node has the id {}", raw(*node.id));
    }
    const auto top = scene.find(subtree);
    if (!top) return Error{Errc::not_found, "the subtree that the token is confined to has been destroyed"};
    std::size_t uncounted = 0;
    return node.name.front() == '/' ? follow_path(scene, *top, node.name, steps ? *steps : uncounted)
                                    : search_name(scene, *top, node, steps ? *steps : uncounted);
}

}  // namespace diorama::protocol
