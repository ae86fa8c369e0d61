// Starts and advances compiled actions.
#pragma once

#include <cmath>
#include <map>

#include "server/scheduler/action_program.hpp"
#include "server/scheduler/stage.hpp"
#include "server/scheduler/timing.hpp"

namespace diorama::server {

/// What most ticks need not read of a running action.
struct RunDetails {
    StartedAction started;
    Program program;
    /// By part and entity.
    std::map<std::pair<std::uint32_t, EntityId>, Color> start_colors{};
};

/// One running action, where it lies in its table.
struct RunView {
    Slot slot = root_slot;
    const Part* top = nullptr;
    double* words = nullptr;
    RunDetails* details = nullptr;
};

/// One runner serves one tick, whose budget of steps it shares among the actions.
class ActionRunner {
public:
    ActionRunner(Editor& editor, std::vector<Event>& events) : editor_{editor}, events_{events} {}

    /// Reads the start values. It changes no node.
    void start(const RunView& run);

    /// Takes a run to `elapsed` seconds. Returns true if it finished, or removed its node.
    bool advance(const RunView& run, double elapsed);

    /// Does the same if the run is in the midst of one straight move, and returns whether it was. Crowds spend nearly
    /// every tick there, and this is several times cheaper.
    static bool glide(Editor& editor, const RunView& run, double elapsed) {
        double time = elapsed;
        for (const Part* part = run.top;;) {
            double* words = run.words + part->first_word;
            if (part->type == ActionType::move_by || part->type == ActionType::move_to) {
                if (reached(time, part->duration)) return false;
                move(editor, run.slot, straight_offset(*part, words, time / part->duration), words);
                return true;
            }
            if (part->type == ActionType::sequence && words[0] < part->size - 1) {
                time = std::max(0.0, time - words[1]);
                part = part->first_child() + static_cast<std::uint32_t>(words[0]);
            } else if (part->type == ActionType::repeat_forever ||
                       (part->type == ActionType::repeat && words[0] < part->times)) {
                part = part->first_child();
                time = std::max(0.0, time - words[0] * part->duration);
            } else {
                return false;
            }
        }
    }

private:
    static glm::dvec3 vec3_at(const double* words) { return {words[0], words[1], words[2]}; }
    /// One at a time: a block copy of numbers that were just computed stalls on their stores.
    static void put(const glm::dvec3& value, double* words) {
        words[0] = value.x;
        words[1] = value.y;
        words[2] = value.z;
    }

    static glm::dvec3 straight_offset(const Part& part, const double* words, double progress) {
        const glm::dvec3 value{part.value};
        return progress * (part.type == ActionType::move_to ? value - vec3_at(words + 3) : value);
    }

    /// Moves a node by what `offset` exceeds `applied`. That follows the rounded position, so errors do not add up.
    static void move(Editor& editor, Slot slot, const glm::dvec3& offset, double* applied) {
        const glm::dvec3 from{editor.state().poses[slot].position};
        const Vec3 to{from + (offset - vec3_at(applied))};
        if (!std::isfinite(to.x) || !std::isfinite(to.y) || !std::isfinite(to.z)) return;
        put(vec3_at(applied) + (glm::dvec3{to} - from), applied);
        editor.set<field::Position>(slot, to);
    }

    [[nodiscard]] double* words_of(const Part& part) const { return run_.words + part.first_word; }
    [[nodiscard]] bool over_budget() const { return steps_ > allowance_; }

    // action_composites.cpp. Times are the part's own, and `forever` takes it to its end.
    void start(const Part& part);
    bool advance(const Part& part, double time);
    bool advance_sequence(const Part& part, double time);
    bool advance_spawn(const Part& part, double time);
    bool advance_ease(const Part& part, double time);
    bool advance_repeat(const Part& part, double time);
    void run_iterations(const Part& repeat, double count);

    // action_leaves.cpp
    void start_leaf(const Part& leaf);
    void apply_leaf(const Part& leaf, double progress);
    void finish_leaf(const Part& leaf);
    void owe(const glm::dvec3& owed);
    void apply_net(const NetEffect& effect);
    [[nodiscard]] glm::dvec3 offset_of(const Part& leaf, double progress) const;
    void recolor(const Part& leaf, double progress);
    void remember_colors(const Part& leaf);
    void forget_colors(const Part& leaf);
    void emit(const Action& action);
    void set_orientation(const glm::dquat& orientation);
    void set_scale(const glm::dvec3& scale);
    void set_angles(Vec2 Attributes::* member, const glm::dvec2& degrees);
    void set_visible(bool visible);

    Editor& editor_;
    std::vector<Event>& events_;
    std::size_t shared_steps_ = limits::tick_steps;

    RunView run_;
    std::size_t steps_ = 0;
    std::size_t allowance_ = 0;
    bool removed_ = false;
};

}  // namespace diorama::server
