#include "protocol/model/order.hpp"

namespace diorama::protocol {
namespace {

/// Appends the children with the first one last, as a stack wants them.
void push_children(const SceneState& state, Slot parent, std::vector<Slot>& stack) {
    const auto first = static_cast<std::ptrdiff_t>(stack.size());
    state.for_each_child(parent, [&](Slot child) { stack.push_back(child); });
    const auto rank = [&](Slot slot) { return std::pair{state.attributes[slot]->z_order, state.arrivals[slot]}; };
    const auto later = [&](Slot left, Slot right) { return rank(left) > rank(right); };
    // Links are usually newest first already.
    if (!std::is_sorted(stack.begin() + first, stack.end(), later))
        std::sort(stack.begin() + first, stack.end(), later);
}

}  // namespace

std::vector<Slot> sorted_children(const SceneState& state, Slot parent) {
    std::vector<Slot> children;
    push_children(state, parent, children);
    std::ranges::reverse(children);
    return children;
}

std::vector<Slot> listing_order(const SceneState& state, Slot top) {
    std::vector<Slot> order;
    for (std::vector<Slot> stack{top}; !stack.empty();) {
        order.push_back(stack.back());
        stack.pop_back();
        push_children(state, order.back(), stack);
    }
    return order;
}

std::vector<Slot> draw_order(const SceneState& state) {
    // Marks a node on the stack whose children are there too, so that it only remains to be drawn.
    constexpr Slot expanded = Slot{1} << 31U;
    std::vector<Slot> order;
    for (std::vector<Slot> stack{root_slot}; !stack.empty();) {
        const Slot slot = stack.back();
        stack.pop_back();
        if ((slot & expanded) != 0) {
            if (slot != expanded) order.push_back(slot & ~expanded);
        } else if (state.attributes[slot]->visible) {
            const auto first = static_cast<std::ptrdiff_t>(stack.size());
            push_children(state, slot, stack);
            const auto behind = std::find_if(stack.begin() + first, stack.end(),
                                             [&](Slot child) { return state.attributes[child]->z_order < 0; });
            stack.insert(behind, slot | expanded);
        }
    }
    return order;
}

}  // namespace diorama::protocol
