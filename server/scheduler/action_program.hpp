// An action, flattened for the tick.
#pragma once

#include <span>
#include <vector>

#include "server/scheduler/net_effect.hpp"

namespace diorama::server {

/// One action of a tree. A part's first child follows it, and its next sibling follows all that lies under it.
struct Part {
    double duration = 0;
    const Action* source = nullptr;
    /// The start of `source->value`, so that the commonest actions read nothing else.
    Vec3 value{0};
    /// It and the parts under it.
    std::uint32_t size = 1;
    /// Where its state starts, among the words of its run.
    std::uint32_t first_word = 0;
    /// For a repeat: the index of one iteration's NetEffect, and how many there are.
    std::uint32_t iteration = 0;
    std::uint32_t times = 0;
    ActionType type = ActionType::delay;
    /// A leaf, or eases around one. These take a progress, which may leave [0, 1], and not a time.
    bool takes_progress = false;

    [[nodiscard]] const Part* first_child() const { return this + 1; }
    [[nodiscard]] const Part* after() const { return this + size; }
};

/// The words that come first in the run of an action with children: the movement that rounding still owes.
inline constexpr std::uint32_t owed_words = 3;

struct Program {
    std::uint32_t word_count = 0;
    /// It has a fade or a tint.
    bool has_colors = false;
    bool removes_node = false;
    std::vector<NetEffect> iterations;
};

/// Appends the parts of an action that has passed check_action(). They point into it.
Program compile(const Action& action, std::vector<Part>& parts);

/// A composite's duration, from that of its children `so_far` and one more.
double duration_with(const Action& composite, double so_far, double child);

/// Whether stored words are a state that the program can go on from.
bool is_valid_state(const Part& top, std::span<const double> words);

}  // namespace diorama::server
