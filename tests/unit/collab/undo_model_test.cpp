#include <cstdlib>

#include "server/owner/collaboration.hpp"
#include "tests/unit/collab/studio.hpp"

namespace diorama::server {
namespace {

unsigned seed_count() { return std::getenv("DIORAMA_LONG_TESTS") ? 200 : 8; }  // NOLINT(concurrency-mt-unsafe)

/// The rules of undo, on whole copies of the tree.
class NaiveUndo {
public:
    using Values = std::map<NodeId, std::map<std::string, std::string>>;

    static Values read(const Tree& tree) {
        Values values{{root_id, {}}};
        for (const Node& node : tree.nodes()) {
            values[node.id()] = {{"parent", std::to_string(raw(node.parent()->id()))},
                                 {"position", std::to_string(node.pose().position.x)},
                                 {"visible", std::to_string(node.attributes().visible)},
                                 {"size", std::to_string(node.attributes().size.x)},
                                 {"a", std::string{node.metadata().find("a").value_or("null")}},
                                 {"b", std::string{node.metadata().find("b").value_or("null")}}};
        }
        return values;
    }

    explicit NaiveUndo(const Values& start) { edit(-1, start); }

    [[nodiscard]] Values values() const { return values_of(nodes_); }

    void edit(int user, const Values& result) {
        Step step = begin(user);
        std::erase_if(nodes_, [&](const auto& node) { return !result.contains(node.first); });
        for (const auto& [id, properties] : result) {
            Cells& cells = nodes_[id];
            for (const auto& [name, value] : properties) {
                if (cells[name].value != value) cells[name] = {value, step.time};
            }
        }
        push(steps_[{user, true}], std::move(step));
        steps_[{user, false}].clear();
    }

    /// Returns false if there is no step. It must be told if siblings changed their order, which it does not model.
    bool turn(int user, bool undo, bool reordered) {
        auto& steps = steps_[{user, undo}];
        if (steps.empty()) return false;
        Step back = begin(user);
        const Step& step = steps.back();
        while (revive(step)) continue;
        for (bool waiting = true; waiting;) waiting = revert_values(step);
        while (destroy(step)) continue;
        steps.pop_back();
        if (reordered || values_of(back.before) != values()) push(steps_[{user, !undo}], std::move(back));
        return true;
    }

private:
    struct Cell {
        std::string value;
        std::size_t time = 0;
    };
    using Cells = std::map<std::string, Cell>;
    using Nodes = std::map<NodeId, Cells>;
    struct Step {
        std::size_t time = 0;
        Nodes before;
        Nodes after{};
    };

    static NodeId parent_in(const Cells& cells) { return NodeId{std::stoull(cells.at("parent").value)}; }
    static Values values_of(const Nodes& nodes) {
        Values values;
        for (const auto& [id, cells] : nodes) {
            auto& own = values[id];
            for (const auto& [name, cell] : cells) own[name] = cell.value;
        }
        return values;
    }

    Step begin(int user) {
        users_.push_back(user);
        return {users_.size() - 1, nodes_};
    }
    void push(std::vector<Step>& steps, Step step) {
        step.after = nodes_;
        steps.push_back(std::move(step));
    }
    [[nodiscard]] bool is_later_by(const Cell& cell, const Step& step, bool same_user) const {
        return cell.time > step.time && (users_[cell.time] == users_[step.time]) == same_user;
    }
    [[nodiscard]] bool can_go_under(NodeId node, NodeId parent) const {
        if (!nodes_.contains(parent)) return false;
        while (parent != root_id && parent != node) parent = parent_in(nodes_.at(parent));
        return parent == root_id;
    }

    bool revive(const Step& step) {
        return std::ranges::any_of(step.before, [&](const auto& node) {
            return !step.after.contains(node.first) && nodes_.contains(parent_in(node.second)) &&
                   nodes_.insert(node).second;
        });
    }

    bool revert_values(const Step& step) {
        bool changed = false;
        for (const auto& [id, old_cells] : step.before) {
            if (!step.after.contains(id) || !nodes_.contains(id)) continue;
            for (const auto& [name, old] : old_cells) {
                const Cell& left = step.after.at(id).at(name);
                Cell& cell = nodes_[id][name];
                if (left.value == old.value || (cell.time != left.time && !is_later_by(cell, step, true))) continue;
                if (name == "parent" && !can_go_under(id, parent_in(old_cells))) continue;
                changed |= cell.time != old.time;
                cell = old;
            }
        }
        return changed;
    }

    bool destroy(const Step& step) {
        return std::ranges::any_of(step.after, [&](const auto& made) {
            const NodeId id = made.first;
            if (step.before.contains(id) || !nodes_.contains(id)) return false;
            const auto is_child = [&](const auto& node) {
                return node.first != root_id && parent_in(node.second) == id;
            };
            const auto is_others = [&](const auto& cell) {
                return cell.second.value != "null" && is_later_by(cell.second, step, false);
            };
            return std::ranges::none_of(nodes_, is_child) && std::ranges::none_of(nodes_[id], is_others) &&
                   nodes_.erase(id) == 1;
        });
    }

    Nodes nodes_;
    std::vector<int> users_;
    std::map<std::pair<int, bool>, std::vector<Step>> steps_;
};

std::map<NodeId, std::uint64_t> arrivals_in(const protocol::SceneState& state) {
    std::map<NodeId, std::uint64_t> arrivals;
    for (const Slot slot : state.subtree(root_slot)) arrivals[state.ids[slot]] = state.arrivals[slot];
    return arrivals;
}

Command modelled_command(RandomBatches& random, const protocol::SceneState& state, float& unique) {
    const NodeId node = random.any_node(state);
    switch (random.below(state.node_count > 8 ? 8 : 11)) {
        case 0: return op::Destroy{node};
        case 1:
        case 2: return op::Reparent{node, random.any_node(state)};
        case 3: return op::Set{node, {.position = Vec3{++unique, 0, 0}}};
        case 4: return op::Set{node, {.visible = random.below(2) == 0}};
        case 5: return op::Set{node, {.size = Vec2{static_cast<float>(random.below(3))}}};
        case 6:
        case 7: {
            const std::array values{"null", "1", "2"};
            return op::Set{node,
                           {.metadata = Metadata{{{random.below(2) == 0 ? "a" : "b", {values.at(random.below(3))}}}}}};
        }
        default: return op::Create{node};
    }
}

}  // namespace

TEST_CASE("random edits and undos of three users agree with a naive model") {
    const unsigned seed = GENERATE(range(0U, seed_count()));
    Studio studio;
    std::array users{User{studio, "ada"}, User{studio, "bob"}, User{studio, "cy"}};
    const auto watcher = studio.subscribe();
    RandomBatches random{seed};
    NaiveUndo model{NaiveUndo::read(studio.tree())};
    float unique = 0;
    for (int round = 0; round < 200; ++round) {
        const int user = static_cast<int>(random.below(users.size()));
        const std::size_t choice = random.below(10);
        CAPTURE(seed, round, user, choice);
        if (choice < 5) {
            const bool undo = choice < 3;
            const auto arrivals = arrivals_in(studio.state());
            const auto receipt = users.at(user).attempt(undo ? "{'op':'undo'}" : "{'op':'redo'}");
            REQUIRE(code_of(receipt) ==
                    (model.turn(user, undo, arrivals != arrivals_in(studio.state())) ? "applied" : "conflict"));
            REQUIRE(NaiveUndo::read(studio.tree()) == model.values());
        } else {
            Batch commands(1 + random.below(3));
            for (Command& command : commands) command = modelled_command(random, studio.state(), unique);
            // The model leaves out the root's own properties, and needs each batch to change something.
            std::erase_if(commands, [&](const Command& command) {
                const auto* set = std::get_if<op::Set>(&command.op);
                return set != nullptr && set->node == root_id;
            });
            // Of two moves that form a cycle only together, the rules do not say which is left alone.
            const auto is_move = [](const Command& command) {
                return std::holds_alternative<op::Reparent>(command.op);
            };
            if (std::ranges::count_if(commands, is_move) > 1) commands.resize(1);
            commands.emplace_back(op::Create{{}, {.position = Vec3{++unique}}});
            if (studio.state().node_count > 4)
                commands.back() = op::Translate{studio.tree().nodes().back().id(), Vec3{1000}};
            if (users.at(user).send({.commands = commands})) model.edit(user, NaiveUndo::read(studio.tree()));
        }
        if (random.below(5) == 0) watcher->read();
    }
    watcher->read();
    studio.run();
    watcher->read();
    CHECK(watcher->tree().to_json() == studio.tree().to_json());
    CHECK(portray(Studio{studio.stored()}.state()) == portray(studio.state()));
}

TEST_CASE("one user's undos and redos pass exactly through every earlier state") {
    const unsigned seed = GENERATE(range(0U, seed_count()));
    Studio studio;
    User ada{studio, "ada"};
    RandomBatches random{seed};
    const auto last_step = [&] {
        return studio.owner->authority().collaboration().history.next({"ada"}, Direction::undo);
    };
    std::vector<Portrait> states{portray(studio.state())};
    std::size_t at = 0;
    std::uint64_t gesture = 0;
    for (int round = 0; round < 250; ++round) {
        const std::size_t choice = random.below(10);
        CAPTURE(seed, round, choice);
        if (choice < 2 && at > 0) {
            REQUIRE(ada.undo() == Texts{});
            --at;
        } else if (choice < 5 && at + 1 < states.size()) {
            // A step that changed nothing in the end leaves nothing to redo.
            if (states[at] == states[at + 1]) continue;
            REQUIRE(ada.redo() == Texts{});
            ++at;
        } else {
            if (random.below(3) == 0) gesture = random.below(3);
            const auto* before = last_step();
            if (!ada.send({.commands = random.next(studio.state()), .gesture = gesture})) continue;
            if (last_step() != before) states.resize(++at + 1);
            states[at] = portray(studio.state());
        }
        REQUIRE(portray(studio.state()) == states[at]);
    }
    for (; at > 0; --at) REQUIRE(ada.undo() == Texts{});
    CHECK(portray(studio.state()) == states.front());
}

}  // namespace diorama::server
