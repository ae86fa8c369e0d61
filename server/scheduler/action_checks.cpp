#include "server/scheduler/action_checks.hpp"

#include <algorithm>
#include <cmath>

#include "protocol/edit/checks.hpp"
#include "server/scheduler/action_program.hpp"
#include "server/scheduler/curves.hpp"
#include "server/scheduler/stage.hpp"
#include "server/scheduler/timing.hpp"

namespace diorama::server {
namespace {

struct Member {
    std::string_view name;
    ActionFields field;
    bool given;
    bool required = true;
};

Status check_members(const Action& action, const TypeInfo& type) {
    const bool has_one_child = (type.fields & takes::child) != 0;
    // Saying that an action takes no time is harmless, if it does take none.
    const bool is_instant = (type.fields & (takes::duration | takes::child | takes::children)) == 0;
    const std::array<Member, 15> members{{
        {"duration", takes::duration, action.duration.has_value() && !(is_instant && action.duration == 0.0)},
        {"value", takes::value, !action.value.empty()},
        {has_one_child ? "action" : "actions", takes::child | takes::children, !action.actions.empty()},
        {"height", takes::jumps, action.height.has_value()},
        {"jumps", takes::jumps, action.jumps.has_value()},
        {"points", takes::points, !action.points.empty()},
        {"axis", takes::axis, action.axis.has_value()},
        {"degrees", takes::axis, action.degrees.has_value()},
        {"times", takes::times, action.times.has_value()},
        {"factor", takes::factor, action.factor.has_value()},
        {"curve", takes::curve, action.curve.has_value()},
        {"rate", takes::curve, action.rate.has_value(), false},
        {"period", takes::curve, action.period.has_value(), false},
        {"name", takes::event, !action.name.empty()},
        {"data", takes::event, !action.data.text.empty(), false},
    }};
    for (const auto& [name, field, given, required] : members) {
        const bool taken = (type.fields & field) != 0;
        if (given && !taken) return invalid_field(name, fmt::format("is not a field of {}", type.name));
        if (taken && required && !given) return invalid_field(name, fmt::format("is required by {}", type.name));
    }
    if (has_one_child && action.actions.size() > 1) {
        return invalid_field("actions", fmt::format("{} takes exactly one action", type.name));
    }
    return {};
}

Status check_value(const Action& action, const TypeInfo& type) {
    const auto& value = action.value;
    if (value.size() != type.value_size) {
        return invalid_field("value", fmt::format("must have {} number{} for {}", type.value_size,
                                                  type.value_size == 1 ? "" : "s", type.name));
    }
    if (action.type == ActionType::rotate_to)
        DIORAMA_TRY(protocol::unit_quaternion(target_orientation(action), "value"));
    const bool is_color = action.type == ActionType::fade_to || action.type == ActionType::tint_to;
    if (is_color && std::ranges::any_of(value, [](float number) { return number < 0 || number > 1; })) {
        return invalid_field("value", "must be from 0 to 1");
    }
    return {};
}

Status check_positive(std::optional<double> number, std::string_view field) {
    if (number && !(*number > 0)) return invalid_field(field, "must be more than 0");
    return {};
}

Status check_curve(const Action& action, Curve curve) {
    if (action.rate && !takes_rate(curve)) return invalid_field("rate", "is only for the curves in, out and in_out");
    if (action.period && !takes_period(curve)) return invalid_field("period", "is only for the elastic curves");
    DIORAMA_TRY(check_positive(action.rate, "rate"));
    return check_positive(action.period, "period");
}

Status check_parameters(const Action& action) {
    if (action.duration) DIORAMA_TRY(check_seconds(*action.duration, "duration"));
    if (action.curve) DIORAMA_TRY(check_curve(action, *action.curve));
    if (!action.points.empty() && action.points.size() != 3) {
        return invalid_field("points", "must be two control points and an end");
    }
    if (action.axis == Vec3{0}) return invalid_field("axis", "must not be zero");
    if (action.times == 0U) return invalid_field("times", "must be at least 1");
    if (auto within = check_limit(action.times.value_or(1), limits::action_repeats, "repeats"); !within) {
        return std::move(within).error().in_field("times");
    }
    if (action.type == ActionType::emit) {
        DIORAMA_TRY(protocol::check_name(action.name, "name"));
        DIORAMA_TRY(protocol::event_data(action.data));
    }
    return check_positive(action.factor, "factor");
}

Status check_host(const TypeInfo& type, const ActionHost& host) {
    if (host.is_root && (type.changes & (channel::transform | channel::life)) != 0) {
        return invalid_field("type", fmt::format("{} cannot run on the root", type.name));
    }
    if (host.compose == Compose::components && (type.changes & channel::matrix_only) != 0) {
        return invalid_field("type", fmt::format(R"({} needs a node whose compose is "matrix")", type.name));
    }
    return {};
}

class Checker {
public:
    explicit Checker(const ActionHost& host) : host_{host} {}

    /// Returns the action's duration.
    Result<double> check(const Action& action, std::size_t depth) {
        DIORAMA_TRY(check_limit(depth, limits::action_depth, "levels of nested actions"));
        DIORAMA_TRY(check_limit(++parts_, limits::action_parts, "parts in an action"));
        DIORAMA_LET(type, protocol::required(action.type, "type"));
        if (raw(type) >= action_types.size()) return invalid_field("type", "is not one that this version knows");
        DIORAMA_TRY(check_members(action, info(type)));
        DIORAMA_TRY(check_value(action, info(type)));
        DIORAMA_TRY(check_parameters(action));
        DIORAMA_TRY(check_host(info(type), host_));
        return is_leaf(type) ? action.duration.value_or(0) : check_children(action, depth);
    }

private:
    Result<double> check_children(const Action& action, std::size_t depth) {
        const bool has_one_child = (info(type_of(action)).fields & takes::child) != 0;
        double duration = 0;
        bool endless = action.type == ActionType::repeat_forever;
        for (std::size_t index = 0; index < action.actions.size(); ++index) {
            auto child = check(action.actions[index], depth + 1);
            if (!child) return std::move(child).error().in_field(has_one_child ? "action" : element("actions", index));
            if (has_one_child) DIORAMA_TRY(check_wrapped(action, *child));
            duration = duration_with(action, duration, *child);
            endless = endless || *child == forever;
        }
        if (duration > very_many && !endless) {
            return make_error(Errc::limit_exceeded, "lasts longer than the limit of {} seconds", very_many);
        }
        return duration;
    }

    static Status check_wrapped(const Action& action, double child_duration) {
        if (child_duration == forever && action.type != ActionType::speed) {
            return invalid_field("action", fmt::format("must not be endless inside {}", info(type_of(action)).name));
        }
        if (child_duration == 0 && action.type == ActionType::repeat_forever) {
            return invalid_field("action", "must take some time, or repeat_forever would never return");
        }
        return {};
    }

    ActionHost host_;
    std::size_t parts_ = 0;
};

}  // namespace

Status check_action(const Action& action, const ActionHost& host) {
    DIORAMA_TRY(Checker{host}.check(action, 1));
    return {};
}

void make_canonical(Action& action) {
    if (!action.data.text.empty()) action.data = protocol::event_data(action.data).value();
    for (Action& child : action.actions) make_canonical(child);
}

}  // namespace diorama::server
