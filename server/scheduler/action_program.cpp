#include "server/scheduler/action_program.hpp"

#include <algorithm>
#include <cmath>

#include "server/scheduler/timing.hpp"

namespace diorama::server {
namespace {

bool takes_progress(const Action& action) {
    return action.type == ActionType::ease ? takes_progress(action.actions.front()) : is_leaf(type_of(action));
}

/// The words that a part keeps for itself, before those of its children.
std::uint32_t own_words(const Part& part) {
    switch (part.type) {
        case ActionType::sequence: return 2;
        case ActionType::spawn: return static_cast<std::uint32_t>(part.source->actions.size());
        case ActionType::repeat:
        case ActionType::repeat_forever: return 1;
        case ActionType::ease: return part.takes_progress ? 0 : 2;
        default: return info(part.type).words;
    }
}

class Compiler {
public:
    explicit Compiler(std::vector<Part>& parts) : parts_{parts} {}

    Program run(const Action& action) && {
        const Added added = add(action, is_leaf(type_of(action)) ? 0 : owed_words);
        program_.word_count = added.end_word;
        program_.has_colors = (added.effect.touched & channel::colors) != 0;
        return std::move(program_);
    }

private:
    struct Added {
        std::uint32_t end_word = 0;
        NetEffect effect{};
    };

    Added add(const Action& action, std::uint32_t first_word) {
        Part part{.duration = action.duration.value_or(0),
                  .source = &action,
                  .first_word = first_word,
                  .times = action.times.value_or(0),
                  .type = type_of(action),
                  .takes_progress = takes_progress(action)};
        for (int axis = 0; axis < 3 && axis < std::ssize(action.value); ++axis) part.value[axis] = action.value[axis];

        const std::size_t index = parts_.size();
        parts_.emplace_back();
        const Added added =
            is_leaf(part.type) ? Added{first_word + own_words(part), NetEffect::of_leaf(action)} : add_children(part);
        part.size = static_cast<std::uint32_t>(parts_.size() - index);
        parts_[index] = part;
        return added;
    }

    Added add_children(Part& part) {
        const Action& action = *part.source;
        const bool together = part.type == ActionType::spawn;
        const std::uint32_t first_word = part.first_word + own_words(part);
        Added all{first_word};
        for (const Action& child : action.actions) {
            const std::size_t index = parts_.size();
            // Children that run in turn share their words.
            const Added one = add(child, together ? all.end_word : first_word);
            all.end_word = std::max(all.end_word, one.end_word);
            together ? all.effect.beside(one.effect) : all.effect.then(one.effect);
            part.duration = duration_with(action, part.duration, parts_[index].duration);
        }
        if (part.type == ActionType::repeat || part.type == ActionType::repeat_forever) {
            part.iteration = static_cast<std::uint32_t>(program_.iterations.size());
            program_.iterations.push_back(all.effect);
            all.effect = all.effect.repeated(action.times.value_or(1));
        }
        return all;
    }

    std::vector<Part>& parts_;
    Program program_;
};

/// True if each running sequence points at one of its children, or past the last.
bool cursors_are_valid(const Part& part, std::span<const double> words) {
    for (const Part* child = part.first_child(); child != part.after(); child = child->after()) {
        if (part.type != ActionType::sequence) {
            if (!cursors_are_valid(*child, words)) return false;
        } else if (words[part.first_word] == static_cast<double>(child - part.first_child())) {
            return cursors_are_valid(*child, words);
        }
    }
    return part.type != ActionType::sequence || words[part.first_word] == part.size - 1;
}

}  // namespace

Program compile(const Action& action, std::vector<Part>& parts) { return Compiler{parts}.run(action); }

double duration_with(const Action& composite, double so_far, double child) {
    switch (type_of(composite)) {
        case ActionType::sequence: return so_far + child;
        case ActionType::repeat: return child * composite.times.value_or(1);
        case ActionType::repeat_forever: return forever;
        case ActionType::speed: return child / composite.factor.value_or(1);
        default: return std::max(so_far, child);
    }
}

bool is_valid_state(const Part& top, std::span<const double> words) {
    return std::ranges::all_of(words, [](double word) { return std::isfinite(word); }) && cursors_are_valid(top, words);
}

}  // namespace diorama::server
