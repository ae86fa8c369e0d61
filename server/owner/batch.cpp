#include "server/owner/batch.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "protocol/codec/validate.hpp"
#include "protocol/edit/commands.hpp"
#include "protocol/edit/entities.hpp"
#include "protocol/edit/properties.hpp"
#include "protocol/support.hpp"
#include "server/collab/expectation.hpp"
#include "server/collab/limits.hpp"

namespace diorama::server {
namespace {

Status tie(BatchContext& context, const op::Tie& command) {
    Transaction& transaction = context.transaction;
    const Ties& ties = context.collaboration.ties;
    const ConnectionId connection = context.actor.connection;
    if (connection == ConnectionId{}) return invalid("tie needs a connection, which HTTP requests and timers lack");
    DIORAMA_LET(slot, protocol::resolve_below_root(transaction, command.node, "tied"));
    DIORAMA_TRY(transaction.check_below_top(slot, "tied"));
    DIORAMA_TRY(context.collaboration.guard.check(transaction, context.actor, slot, Bearing::subtree));
    const NodeId node = transaction.state().ids[slot];
    if (const auto holder = ties.holder_of(node)) {
        if (*holder == connection) return {};
        return make_error(Errc::conflict, "node {} is tied to another connection", raw(node)).in_field("node");
    }
    context.new_ties.emplace(node, connection);
    return check_limit(ties.size() + context.new_ties.size(), limits::tied_nodes, "tied nodes in a scene");
}

Status run_command(BatchContext& context, const Command& command) {
    Transaction& transaction = context.transaction;
    Scheduler& scheduler = context.scheduler;
    DIORAMA_TRY(protocol::validate(command));
    if (const auto* timer = std::get_if<op::AddTimer>(&command.op)) hold_assets(transaction, timer->commands);
    DIORAMA_TRY(std::visit(
        [&]<class Op>(const Op& op) -> Status {
            if constexpr (std::is_same_v<Op, std::monostate>) {
                return invalid("unknown op");
            } else if constexpr (std::is_same_v<Op, op::Expect>) {
                return {};
            } else if constexpr (std::is_same_v<Op, op::Undo> || std::is_same_v<Op, op::Redo>) {
                return invalid(
                    fmt::format("{} must be alone in its batch, and cannot run during a tick", Op::json_name));
            } else if constexpr (std::is_same_v<Op, op::Tie>) {
                return tie(context, op);
            } else if constexpr (requires { scheduler.apply(transaction, op); }) {
                return scheduler.apply(transaction, op);
            } else {
                return protocol::apply(transaction, op);
            }
        },
        command.op));
    DIORAMA_TRY(context.check_locks());
    return transaction.spend(1);
}

/// Commands are run in stretches of this many, whose nodes are first fetched into the cache together.
constexpr std::size_t stretch_commands = 16;

void anticipate(const protocol::Scene& scene, std::span<const Command> commands) {
    // A smaller scene is in the cache anyway.
    constexpr std::size_t large_scene_nodes = 30'000;
    if (scene.state().node_count < large_scene_nodes) return;
    std::array<NodeId, 2 * stretch_commands> ids{};
    std::size_t count = 0;
    const auto add = [&](const NodeRef& node) {
        if (node.id) ids.at(count++) = *node.id;
    };
    for (const Command& command : commands.first(std::min(commands.size(), stretch_commands))) {
        std::visit(
            [&](const auto& op) {
                if constexpr (requires { add(op.node); }) add(op.node);
                if constexpr (requires { add(op.parent); }) add(op.parent);
            },
            command.op);
    }
    scene.anticipate({ids.data(), count});
}

std::string_view name_of(const Command& command) {
    return std::visit(Overloaded{[](std::monostate) { return std::string_view{"an unknown op"}; },
                                 []<class Op>(const Op&) { return Op::json_name; }},
                      command.op);
}

template <class... Ops>
bool is_one_of(const Command& command) {
    return (std::holds_alternative<Ops>(command.op) || ...);
}

enum class WorkKind : std::uint8_t { action, clip, playback, timer };
/// Its node, its serial or id, and how far it has run.
using ScheduledWork = std::tuple<NodeId, WorkKind, std::uint64_t, double>;

/// Sorted. In `whole`, each action and timer has its progress in the same row.
std::vector<ScheduledWork> work_in(const SchedulerChanges& whole) {
    std::vector<ScheduledWork> work;
    for (std::size_t row = 0; row < whole.actions.started.size(); ++row) {
        const StartedAction& action = whole.actions.started[row];
        work.emplace_back(action.node, WorkKind::action, raw(action.serial), whole.actions.elapsed.at(row));
    }
    std::map<ClipId, NodeId> owners;
    for (const auto& clip : whole.clips.added) {
        owners[clip->id] = clip->node;
        work.emplace_back(clip->node, WorkKind::clip, raw(clip->id), 0.0);
    }
    for (const Playback& playback : whole.clips.played) {
        work.emplace_back(owners.at(playback.clip), WorkKind::playback, raw(playback.serial), playback.time);
    }
    for (std::size_t row = 0; row < whole.timers.added.size(); ++row) {
        const Timer& timer = *whole.timers.added[row];
        work.emplace_back(timer.node, WorkKind::timer, raw(timer.id), whole.timers.elapsed.at(row));
    }
    std::ranges::sort(work);
    return work;
}

}  // namespace

Status run_batch(BatchContext& context, const Batch& commands) {
    DIORAMA_TRY(check_limit(commands.size(), limits::batch_commands, "commands in a batch"));
    for (std::size_t index = 0; index < commands.size(); ++index) {
        const auto* expect = std::get_if<op::Expect>(&commands[index].op);
        if (!expect) continue;
        Status status = protocol::validate(commands[index]);
        if (status) status = check_expectation(context.transaction, context.collaboration.provenance, *expect);
        if (!status) return std::move(status).error().in_command(index);
    }
    for (std::size_t index = 0; index < commands.size(); ++index) {
        if (index % stretch_commands == 0)
            anticipate(context.transaction.editor.scene(), std::span{commands}.subspan(index));
        if (auto status = run_command(context, commands[index]); !status) {
            return std::move(status).error().in_command(index);
        }
    }
    return {};
}

std::optional<Direction> direction_of(const Batch& commands) {
    if (commands.size() != 1 || !is_one_of<op::Undo, op::Redo>(commands.front())) return std::nullopt;
    return is_one_of<op::Undo>(commands.front()) ? Direction::undo : Direction::redo;
}

Status check_transient(const Batch& commands) {
    for (std::size_t index = 0; index < commands.size(); ++index) {
        if (is_one_of<op::Set, op::SetMany, op::Translate, op::Rotate, op::Scale, op::SetWorld, op::LookAt,
                      op::SetEntity, op::Expect>(commands[index])) {
            continue;
        }
        return make_error(Errc::invalid_argument, "a transient batch only sets properties, so it cannot hold {}",
                          name_of(commands[index]))
            .in_command(index);
    }
    return {};
}

std::string summarise(const Batch& commands) {
    std::array<std::size_t, std::variant_size_v<op::Any>> counts{};
    for (const Command& command : commands) ++counts[command.op.index()];
    std::string summary;
    for (const Command& command : commands) {
        const std::size_t count = std::exchange(counts[command.op.index()], 0);
        if (count == 0) continue;
        summary.append(summary.empty() ? "" : ", ").append(name_of(command));
        if (count > 1) summary += fmt::format(" x{}", count);
    }
    return summary;
}

Status check_restored_work(BatchContext& context, const SchedulerChanges& past) {
    Guard& guard = context.collaboration.guard;
    if (guard.locks().empty()) return {};
    const auto present_work = work_in(context.scheduler.whole());
    const auto past_work = work_in(past);
    std::vector<ScheduledWork> differing;
    std::ranges::set_symmetric_difference(present_work, past_work, std::back_inserter(differing));
    for (const ScheduledWork& work : differing) {
        const auto slot = context.transaction.find(std::get<NodeId>(work));
        if (slot) DIORAMA_TRY(guard.check(context.transaction, context.actor, *slot));
    }
    return {};
}

void restore_tree(Editor& editor, const protocol::SceneState& past) {
    const auto& state = editor.state();
    std::vector<Slot> slots(past.slot_end, root_slot);
    // Parents first, so a node's new parent is already in its final place, and no move can make a cycle.
    past.walk(root_slot, [&](Slot old) {
        const Slot parent = slots[past.parents[old]];
        const auto found = editor.scene().find(past.ids[old]);
        const Slot slot = slots[old] = found ? *found : editor.create(past.ids[old], parent, {}, past.arrivals[old]);
        if (state.parents[slot] != parent || state.arrivals[slot] != past.arrivals[old]) {
            editor.move(slot, parent, past.arrivals[old]);
        }
        protocol::for_each_field([&]<class Field>(Field) { editor.set<Field>(slot, Field::get(past, old)); });
        return true;
    });
    std::vector<bool> kept(state.slot_end);
    for (const Slot slot : slots) kept[slot] = true;
    for (Slot slot = 0; slot < state.slot_end; ++slot) {
        if (state.alive(slot) && !kept[slot]) editor.destroy(slot);
    }
}

}  // namespace diorama::server
