// How the composite actions hand time to their children. Advancing one that has finished does no harm.
#include "server/scheduler/action_runner.hpp"
#include "server/scheduler/curves.hpp"

namespace diorama::server {
namespace {

/// Each action may take these on each tick, whatever the others took.
constexpr std::size_t own_steps = 32;
/// Fewer iterations than this are not worth skipping.
constexpr double few_iterations = 4;

}  // namespace

void ActionRunner::start(const RunView& run) {
    run_ = run;
    start(*run.top);
}

bool ActionRunner::advance(const RunView& run, double elapsed) {
    run_ = run;
    removed_ = false;
    steps_ = 0;
    // Half, so that one greedy action leaves plenty for those after it.
    allowance_ = own_steps + shared_steps_ / 2;
    const bool finished = advance(*run.top, elapsed);
    if (steps_ > own_steps) shared_steps_ -= std::min(shared_steps_, steps_ - own_steps);
    return finished || removed_;
}

void ActionRunner::start(const Part& part) {
    ++steps_;
    if (is_leaf(part.type)) return start_leaf(part);
    // A composite's own words end where its first child's begin.
    std::fill(words_of(part), words_of(*part.first_child()), 0.0);
    for (const Part* child = part.first_child(); child != part.after(); child = child->after()) {
        start(*child);
        if (part.type == ActionType::sequence) break;
    }
}

bool ActionRunner::advance(const Part& part, double time) {
    ++steps_;
    const bool at_end = reached(time, part.duration);
    if (part.takes_progress) {
        double progress = at_end ? 1 : time / part.duration;
        const Part* leaf = &part;
        for (; leaf->type == ActionType::ease; leaf = leaf->first_child()) progress = eased(*leaf->source, progress);
        apply_leaf(*leaf, progress);
        if (at_end) finish_leaf(*leaf);
        return at_end;
    }

    // Rounding must not leave a child short of its end when its parent has reached it.
    if (at_end) time = forever;
    switch (part.type) {
        case ActionType::sequence: return advance_sequence(part, time);
        case ActionType::spawn: return advance_spawn(part, time);
        case ActionType::ease: return advance_ease(part, time);
        case ActionType::speed:
            return advance(*part.first_child(),
                           at_end ? forever : std::min(time * part.source->factor.value_or(1), very_many));
        default: return advance_repeat(part, time);
    }
}

bool ActionRunner::advance_sequence(const Part& part, double time) {
    double& cursor = words_of(part)[0];
    double& child_start = words_of(part)[1];
    for (const Part* child = part.first_child() + static_cast<std::size_t>(cursor); child != part.after();) {
        if (!advance(*child, std::max(0.0, time - child_start))) return false;
        if (removed_) break;
        cursor += child->size;
        child_start += child->duration;
        child = child->after();
        if (child != part.after()) start(*child);
    }
    return true;
}

bool ActionRunner::advance_spawn(const Part& part, double time) {
    bool all_finished = true;
    double* finished = words_of(part);
    for (const Part* child = part.first_child(); child != part.after(); child = child->after(), ++finished) {
        if (*finished == 0 && advance(*child, time)) *finished = 1;
        if (removed_) return true;
        all_finished = all_finished && *finished != 0;
    }
    return all_finished;
}

bool ActionRunner::advance_ease(const Part& part, double time) {
    double& furthest = words_of(part)[0];
    double& child_finished = words_of(part)[1];
    const bool at_end = time == forever;
    if (!at_end) furthest = std::max(furthest, eased(*part.source, time / part.duration) * part.duration);
    if (child_finished == 0 && advance(*part.first_child(), at_end ? forever : furthest)) child_finished = 1;
    return at_end || removed_;
}

bool ActionRunner::advance_repeat(const Part& part, double time) {
    const Part& child = *part.first_child();
    const double times = part.type == ActionType::repeat ? part.times : forever;
    double& completed = words_of(part)[0];
    if (completed >= times) return true;

    const double due = std::min({std::floor((time + slack(child.duration)) / child.duration), times, very_many});
    if (due > completed) {
        advance(child, forever);
        run_iterations(part, due - completed - 1);
        completed = due;
        if (completed >= times || removed_) return true;
        start(child);
    }
    advance(child, std::max(0.0, time - completed * child.duration));
    return removed_;
}

void ActionRunner::run_iterations(const Part& repeat, double count) {
    if (count < 1 || removed_) return;
    const NetEffect& iteration = run_.details->program.iterations[repeat.iteration];
    if (iteration.exact() && count >= few_iterations) {
        const double kept = iteration.absolute != 0 ? 1 : 0;
        apply_net(iteration.repeated(count - kept));
        count = kept;
    }
    for (; count >= 1 && !removed_; --count) {
        // Time is never owed: a debt of 1e9 seconds would take the whole budget of every later tick.
        if (over_budget()) return apply_net(iteration.repeated(count));
        start(*repeat.first_child());
        advance(*repeat.first_child(), forever);
    }
}

}  // namespace diorama::server
