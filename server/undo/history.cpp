#include "server/undo/history.hpp"

#include <diorama/limits.hpp>

namespace diorama::server {
namespace {

/// About what the containers add to a batch.
constexpr std::size_t step_overhead_bytes = 256;

}  // namespace

void UndoHistory::push(Stacks& stacks, Direction direction, GestureKey gesture, Reversal reversal) {
    auto& steps = stacks.steps[raw(direction)];
    const bool goes_on = gesture.number != 0 && !steps.empty() && steps.back().gesture == gesture;
    if (goes_on && steps.back().batches.back().absorb(reversal)) return;
    if (!goes_on) steps.push_back({.gesture = gesture});
    const std::size_t bytes = reversal.weight_bytes() + step_overhead_bytes;
    steps.back().batches.push_back(std::move(reversal));
    steps.back().bytes += bytes;
    stacks.bytes += bytes;
    if (steps.size() > limits::undo_steps_per_user) drop(stacks, steps, steps.begin());
}

void UndoHistory::drop(Stacks& stacks, std::list<Step>& steps, std::list<Step>::iterator step) {
    stacks.bytes -= step->bytes;
    steps.erase(step);
}

void UndoHistory::change(Users::iterator user, auto&& work) {
    auto& [author, stacks] = *user;
    auto weight = by_weight_.extract({stacks.bytes, author});
    bytes_ -= stacks.bytes;
    work(stacks);
    bytes_ += stacks.bytes;
    if (stacks.bytes == 0) {
        users_.erase(user);
    } else if (weight) {
        weight.value().first = stacks.bytes;
        by_weight_.insert(std::move(weight));
    } else {
        by_weight_.emplace(stacks.bytes, author);
    }
}

void UndoHistory::trim() {
    while (bytes_ > limits::undo_bytes) {
        change(users_.find(by_weight_.rbegin()->second), [](Stacks& stacks) {
            auto& [undo, redo] = stacks.steps;
            // No room is made for a redo that could not be kept anyway.
            const bool redo_too_large = !redo.empty() && redo.back().bytes > limits::undo_bytes;
            auto& steps = undo.empty() || redo_too_large ? redo : undo;
            drop(stacks, steps, steps.begin());
        });
    }
}

void UndoHistory::add(const Author& author, GestureKey gesture, Reversal reversal) {
    if (reversal.empty()) return;
    change(users_.try_emplace(author).first, [&](Stacks& stacks) {
        for (auto& redo = stacks.steps[raw(Direction::redo)]; !redo.empty();) drop(stacks, redo, redo.begin());
        push(stacks, Direction::undo, gesture, std::move(reversal));
    });
    trim();
}

const std::vector<Reversal>* UndoHistory::next(const Author& author, Direction direction) const {
    const auto user = users_.find(author);
    if (user == users_.end()) return nullptr;
    const auto& steps = user->second.steps[raw(direction)];
    return steps.empty() ? nullptr : &steps.back().batches;
}

void UndoHistory::turn(const Author& author, Direction direction, Reversal back) {
    change(users_.find(author), [&](Stacks& stacks) {
        auto& steps = stacks.steps[raw(direction)];
        drop(stacks, steps, std::prev(steps.end()));
        // No later batch joins a gesture from before this.
        if (auto& undo = stacks.steps[raw(Direction::undo)]; !undo.empty()) undo.back().gesture = {};
        if (!back.empty())
            push(stacks, direction == Direction::undo ? Direction::redo : Direction::undo, {}, std::move(back));
    });
    trim();
}

}  // namespace diorama::server
