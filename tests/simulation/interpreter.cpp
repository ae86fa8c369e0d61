#include "tests/simulation/interpreter.hpp"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>

namespace diorama::simulation {
namespace {

template <class Op, class... Ops>
concept OneOf = (std::is_same_v<Op, Ops> || ...);

template <class Op>
concept StartsWork = OneOf<Op, op::RunAction, op::Play, op::AddTimer>;

template <class Op>
concept LeavesTheTreeAlone = StartsWork<Op> || OneOf<Op, op::StopAction, op::StopAllActions, op::AddClip,
                                                     op::RemoveClip, op::Stop, op::Seek, op::RemoveTimer, op::Expect>;

struct Refuse {
    Errc code;
};

std::vector<std::string> names_in(const std::string& path) {
    std::vector<std::string> names;
    for (const char letter : path) {
        if (letter == '/') {
            names.emplace_back();
        } else {
            names.back() += letter;
        }
    }
    return names;
}

template <class T>
std::optional<T> row_of(const std::vector<T>& column, std::size_t row) {
    return column.empty() ? std::nullopt : std::optional{column[row]};
}

class Interpreter {
public:
    Interpreter(Forecast& forecast, const Receipt& receipt)
        : forecast_{forecast}, model_{forecast.model}, receipt_{receipt} {}

    void operator()(std::monostate /*unknown*/) { throw Refuse{Errc::invalid_argument}; }

    void operator()(const op::Create& command) {
        create(node_or_root(command.parent), command.id, {}, command.properties);
    }
    void operator()(const op::Set& command) { set(node(command.node), command.properties); }
    void operator()(const op::Pause& command) { set(node(command.node), {.paused = true}); }
    void operator()(const op::Resume& command) { set(node(command.node), {.paused = false}); }
    void operator()(const op::Destroy& command) { model_.destroy(below_root(command.node)); }
    void operator()(const op::Tie& command) { model_.tied.insert(below_root(command.node)); }

    void operator()(const op::Ensure& command) {
        const auto names = names_in(command.path);
        NodeId at = root_id;
        for (const std::string& name : names) {
            const bool last = &name == &names.back();
            if (const auto found = children_named({at}, name); found.empty()) {
                at = create(at, {}, {.name = name}, last ? command.properties : Properties{});
            } else {
                at = only(found);
                if (last) set(at, command.properties);
            }
        }
    }

    void operator()(const op::Reparent& command) {
        const NodeId id = below_root(command.node);
        const NodeId parent = node(command.parent);
        if (model_.within(parent, id)) throw Refuse{Errc::cycle};
        if (command.keep_world && parent != model_.at(id).parent) forecast_.unknown_poses.insert(id);
        model_.move(id, parent);
    }

    void operator()(const op::Clone& command) {
        const NodeId top = below_root(command.node);
        const Model before = model_;
        copy(before, top, command.parent.empty() ? before.at(top).parent : node(command.parent), command.id,
             command.properties);
    }

    void operator()(const op::Translate& command) {
        if (command.space == Space::world) return lose_track(command.node);
        Pose& pose = compute(command.node);
        pose.position += command.space == Space::local ? pose.orientation * *command.by : *command.by;
    }

    void operator()(const op::Rotate& command) {
        if (command.space == Space::world) return lose_track(command.node);
        const Quat turn =
            command.by ? *command.by : glm::angleAxis(glm::radians(*command.degrees), glm::normalize(*command.axis));
        Quat& own = compute(command.node).orientation;
        own = glm::normalize(command.space == Space::local ? own * turn : turn * own);
    }

    void operator()(const op::Scale& command) { compute(command.node).scale *= *command.by; }
    void operator()(const op::SetWorld& command) { lose_track(command.node); }
    void operator()(const op::LookAt& command) { lose_track(command.node); }

    void operator()(const op::SaveInitial& command) {
        ModelNode& saved = model_.edit(below_root(command.node));
        saved.initial = saved.pose;
    }
    void operator()(const op::ResetToInitial& command) {
        ModelNode& reset = model_.edit(below_root(command.node));
        reset.pose = reset.initial;
    }

    void operator()(const op::CreateMany& command) {
        for (std::size_t row = 0; row < command.parents.size(); ++row) {
            create(node(command.parents[row]), row_of(command.ids, row), {},
                   {row_of(command.names, row), row_of(command.positions, row), row_of(command.orientations, row),
                    row_of(command.scales, row)});
        }
    }

    void operator()(const op::SetMany& command) {
        for (std::size_t row = 0; row < command.nodes.size(); ++row) {
            set(below_root(command.nodes[row]),
                {{}, row_of(command.positions, row), row_of(command.orientations, row), row_of(command.scales, row)});
        }
    }

    void operator()(const op::DestroyMany& command) {
        for (const NodeId id : command.nodes) below_root(id);
        for (const NodeId id : command.nodes) {
            if (model_.has(id)) model_.destroy(id);
        }
    }

    void operator()(const op::Attach& command) {
        auto& entities = model_.edit(node(command.node)).entities;
        Entity entity = command.entity;
        const auto old = entity.name.empty() ? entities.end() : std::ranges::find(entities, entity.name, &Entity::name);
        const bool replaces = old != entities.end();
        entity.id = new_id(forecast_.entities, receipt_.entities, replaces ? std::optional{old->id} : std::nullopt);
        (replaces ? *old : entities.emplace_back()) = entity;
    }

    /// The workload sets a light's intensity, or all of an entity's data.
    void operator()(const op::SetEntity& command) {
        EntityData& data = find_entity(command.node, command.entity).second->data;
        if (data.index() != command.value.data.index()) throw Refuse{Errc::invalid_argument};
        if (command.fields.empty()) {
            data = command.value.data;
        } else {
            std::get<Light>(data).intensity = std::get<Light>(command.value.data).intensity;
        }
    }

    void operator()(const op::Detach& command) { take_entity(command.node, command.entity); }

    void operator()(const op::MoveEntity& command) {
        const Entity entity = take_entity(command.node, command.entity);
        auto& entities = model_.edit(node(command.to)).entities;
        if (!entity.name.empty() && std::ranges::count(entities, entity.name, &Entity::name) > 0) {
            throw Refuse{Errc::conflict};
        }
        entities.push_back(entity);
    }

    void operator()(const op::Emit& command) {
        forecast_.events.push_back({.node = node_or_root(command.node), .name = command.name, .data = command.data});
    }

    void operator()(const op::SetClock& command) {
        model_.time_scale = command.time_scale.value_or(model_.time_scale);
        model_.paused = command.paused.value_or(model_.paused);
    }

    void operator()(const OneOf<op::Undo, op::Redo> auto& /*command*/) { forecast_.unknown = true; }

    template <LeavesTheTreeAlone Op>
    void operator()(const Op& /*command*/) {
        forecast_.schedules |= StartsWork<Op>;
    }

private:
    static NodeId only(const std::vector<NodeId>& fits) {
        if (fits.size() != 1) throw Refuse{fits.empty() ? Errc::not_found : Errc::ambiguous_name};
        return fits.front();
    }

    std::vector<NodeId> children_named(const std::vector<NodeId>& parents, const std::string& name) const {
        std::vector<NodeId> found;
        for (const NodeId parent : parents) {
            std::ranges::copy_if(model_.at(parent).children, std::back_inserter(found),
                                 [&](NodeId child) { return model_.at(child).name == name; });
        }
        return found;
    }

    NodeId node(const NodeRef& wanted) const {
        std::vector<NodeId> fits;
        if (wanted.id) {
            if (model_.has(*wanted.id)) fits = {*wanted.id};
        } else if (wanted.name.starts_with('/')) {
            fits = {root_id};
            for (const std::string& name : names_in(wanted.name)) fits = children_named(fits, name);
        } else {
            for (const auto& [id, each] : model_.nodes) {
                if (each->name == wanted.name) fits.push_back(id);
            }
        }
        return only(fits);
    }

    NodeId node_or_root(const NodeRef& wanted) const { return wanted.empty() ? root_id : node(wanted); }

    NodeId below_root(const NodeRef& wanted) const {
        const NodeId id = node(wanted);
        if (id == root_id) throw Refuse{Errc::invalid_argument};
        return id;
    }

    void lose_track(const NodeRef& wanted) { forecast_.unknown_poses.insert(below_root(wanted)); }

    Pose& compute(const NodeRef& wanted) {
        const NodeId id = below_root(wanted);
        forecast_.rounded.insert(id);
        return model_.edit(id).pose;
    }

    /// A refused batch has no receipt, and there any id that no scene can have will do.
    template <class Id>
    static Id new_id(std::vector<Id>& made, const std::vector<Id>& chosen, std::optional<Id> given) {
        const std::size_t index = made.size();
        return made.emplace_back(given.value_or(index < chosen.size() ? chosen[index] : Id{~index}));
    }

    static void place(Pose& pose, const Properties& given) {
        pose.position = given.position.value_or(pose.position);
        pose.scale = given.scale.value_or(pose.scale);
        if (given.orientation) pose.orientation = glm::normalize(*given.orientation);
    }

    static void adjust(Attributes& attributes, const Properties& given) {
        attributes.visible = given.visible.value_or(attributes.visible);
        attributes.paused = given.paused.value_or(attributes.paused);
        attributes.z_order = given.z_order.value_or(attributes.z_order);
        attributes.compose = given.compose.value_or(attributes.compose);
        attributes.size = given.size.value_or(attributes.size);
        attributes.skew = given.skew.value_or(attributes.skew);
        if (attributes.compose == Compose::components && attributes.skew != Vec2{0}) {
            throw Refuse{Errc::invalid_argument};
        }
    }

    void set(NodeId id, const Properties& given) {
        const bool needs_a_parent = given.name || given.position || given.orientation || given.scale || given.z_order ||
                                    given.compose || given.size || given.skew;
        if (id == root_id && needs_a_parent) throw Refuse{Errc::invalid_argument};
        ModelNode& changed = model_.edit(id);
        changed.name = given.name.value_or(changed.name);
        place(changed.pose, given);
        adjust(changed.attributes, given);
        for (const auto& [key, json] : given.metadata.value_or(Metadata{}).entries) {
            changed.metadata[key] = json.text;
            if (json.text == "null") changed.metadata.erase(key);
        }
        if (given.orientation) forecast_.rounded.insert(id);
        if (given.z_order) model_.move(id, changed.parent);
    }

    NodeId create(NodeId parent, std::optional<NodeId> given_id, ModelNode values, const Properties& given) {
        const NodeId id = new_id(forecast_.created, receipt_.created, given_id);
        if (model_.has(id)) throw Refuse{Errc::conflict};
        place(values.initial, given);
        model_.add(id, parent, std::move(values));
        set(id, given);
        return id;
    }

    void copy(const Model& before, NodeId original, NodeId parent, std::optional<NodeId> given_id,
              const Properties& given) {
        ModelNode values = before.at(original);
        for (Entity& entity : values.entities) entity.id = new_id(forecast_.entities, receipt_.entities, {});
        const NodeId id = create(parent, given_id, std::move(values), given);
        for (auto* doubts : {&forecast_.rounded, &forecast_.unknown_poses}) {
            if (doubts->contains(original)) doubts->insert(id);
        }
        for (const NodeId child : before.at(original).children) copy(before, child, id, {}, {});
    }

    using EntityPlace = std::pair<std::vector<Entity>*, std::vector<Entity>::iterator>;

    /// By its id alone, or by its name on a node.
    EntityPlace find_entity(const NodeRef& holder, const EntityRef& wanted) {
        const auto fits = [&](const Entity& each) {
            return wanted.id ? each.id == wanted.id : each.name == wanted.name;
        };
        const NodeId named = holder.empty() ? NodeId{} : node(holder);
        for (const auto& [id, each] : model_.nodes) {
            if ((!holder.empty() && id != named) || std::ranges::none_of(each->entities, fits)) continue;
            auto& entities = model_.edit(id).entities;
            return {&entities, std::ranges::find_if(entities, fits)};
        }
        throw Refuse{Errc::not_found};
    }

    Entity take_entity(const NodeRef& holder, const EntityRef& wanted) {
        const auto [entities, found] = find_entity(holder, wanted);
        Entity entity = *found;
        entities->erase(found);
        return entity;
    }

    Forecast& forecast_;
    Model& model_;
    const Receipt& receipt_;
};

}  // namespace

Forecast interpret(const Model& model, const Batch& batch, const Receipt& receipt) {
    Forecast forecast{model};
    Interpreter interpreter{forecast, receipt};
    for (std::size_t index = 0; index < batch.size() && !forecast.refusal; ++index) {
        try {
            std::visit(interpreter, batch[index].op);
        } catch (const Refuse& refusal) {
            forecast.refusal = {refusal.code, index};
        }
    }
    return forecast;
}

bool only_the_server_can_judge(const Command& command, Errc code) {
    const auto judge = [code]<class Op>(const Op& op) {
        const bool has_no_answer = code == Errc::singular_transform || code == Errc::invalid_argument;
        if constexpr (OneOf<Op, op::Undo, op::Redo, op::Tie>) return code == Errc::conflict;
        if constexpr (OneOf<Op, op::SetWorld, op::LookAt>) return has_no_answer;
        if constexpr (OneOf<Op, op::Translate, op::Rotate>) return op.space == Space::world && has_no_answer;
        if constexpr (OneOf<Op, op::Reparent>) return op.keep_world && has_no_answer;
        return LeavesTheTreeAlone<Op>;
    };
    return std::visit(judge, command.op);
}

}  // namespace diorama::simulation
