#include "server/owner/confined_view.hpp"

#include <diorama/limits.hpp>

#include "protocol/edit/scope.hpp"
#include "protocol/support.hpp"
#include "server/owner/counters.hpp"

namespace diorama::server {
namespace {

/// No node has this id, so a view of it is empty.
constexpr NodeId nowhere{id_end - 1};

View confined_to(std::vector<NodeId> roots) {
    if (roots.empty()) roots.push_back(nowhere);
    View view{std::move(roots)};
    view.confined = true;
    return view;
}

}  // namespace

Result<View> resolve_view(protocol::Scene& scene, const protocol::Subscribe& request, const Rights& rights) {
    DIORAMA_TRY(check_limit(request.roots.size(), limits::view_roots, "roots in a view"));
    std::vector<NodeId> roots;
    std::size_t steps = 0;
    if (request.roots.empty()) roots.push_back(rights.subtree);
    for (const NodeRef& root : request.roots) {
        if (request.resume && !root.id) return invalid_field("roots", "must be ids when resuming");
        if (root == root_id || root == rights.subtree) {
            roots.push_back(rights.subtree);
        } else if (request.resume) {
            if (!rights.confined() || protocol::find_within(scene, rights.subtree, *root.id)) roots.push_back(*root.id);
        } else {
            auto slot = protocol::resolve_within(scene, rights.subtree, root, &steps);
            if (!slot) return std::move(slot).error().in_field("roots");
            DIORAMA_TRY(check_limit(steps, limits::batch_steps, "nodes searched for a view's roots"));
            roots.push_back(scene.state().ids[*slot]);
        }
    }
    return rights.confined() ? confined_to(std::move(roots)) : View{std::move(roots)};
}

bool may_resume(Editor& editor, const protocol::Subscribe& request, const Rights& rights) {
    if (!rights.confined()) return true;
    const auto& state = editor.state();
    const ChangeIndex& index = editor.index();
    protocol::SlotSet unmoved;
    unmoved.reserve(state.slot_end);
    return std::ranges::all_of(request.roots, [&](const NodeRef& root) {
        if (root == root_id || root == rights.subtree) return true;
        const auto found = protocol::find_within(editor.scene(), rights.subtree, *root.id);
        if (!found) return false;
        for (Slot slot = *found; state.ids[slot] != rights.subtree && !unmoved.contains(slot);
             slot = state.parents[slot]) {
            if (std::max(index.births[slot], index.places[slot]) > request.resume->revision) return false;
            unmoved.insert(slot);
        }
        return true;
    });
}

std::optional<View> narrowed(protocol::Scene& scene, const View& view, const Rights& rights) {
    if (view.roots.size() == 1 && view.roots.front() == rights.subtree) return std::nullopt;
    std::vector<NodeId> roots = view.roots;
    const auto has_left = [&](NodeId root) {
        return scene.find(root) && !protocol::find_within(scene, rights.subtree, root);
    };
    if (std::erase_if(roots, has_left) == 0) return std::nullopt;
    return confined_to(std::move(roots));
}

}  // namespace diorama::server
