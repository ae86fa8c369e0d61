#include "tests/simulation/workload.hpp"

#include <algorithm>

namespace diorama::simulation {
namespace {

constexpr std::string_view ballast_name = "ballast";
/// Few, so that commands, views and lagging clients keep meeting at the same nodes.
constexpr std::size_t sparse_nodes = 6;
constexpr std::size_t crowded_nodes = 18;

std::string path_to(const Model& model, NodeId id) {
    return id == root_id ? "" : path_to(model, model.at(id).parent) + "/" + model.at(id).name;
}

}  // namespace

Workload::Workload(Random& random, const Plan& plan, const Version& present, Mint mint)
    : random_{random}, plan_{plan}, present_{present}, mint_{std::move(mint)} {
    list_nodes(root_id);
}

void Workload::list_nodes(NodeId id) {
    for (const NodeId child : present_.model.at(id).children) {
        if (present_.model.at(child).name == ballast_name) continue;
        nodes_.push_back(child);
        list_nodes(child);
    }
}

Batch Workload::ballast() {
    constexpr std::size_t copies = 33;
    constexpr std::size_t leaves = 64;
    const std::string top{ballast_name};
    Batch batch{op::Create{.properties = {.name = top}}, op::Create{top, {.name = "crate"}}};
    for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
        batch.emplace_back(op::Create{"crate", {.name = std::string(80, 'x'), .position = Vec3{leaf, 0, 1}}});
    }
    batch.insert(batch.end(), copies, op::Clone{"/ballast/crate", top, {.name = "copy"}});
    return batch;
}

Batch Workload::batch() {
    if (plan_.undoes && random_.one_in(10)) return {random_.one_in(3) ? Command{op::Redo{}} : Command{op::Undo{}}};
    if (plan_.schedules && random_.one_in(25)) return commotion();
    Batch commands(1 + random_.below(4));
    for (Command& each : commands) each = command();
    return commands;
}

Batch Workload::transient_batch() { return {transform(), set_many()}; }

std::vector<NodeId> Workload::view() {
    std::set<NodeId> roots;
    for (auto count = random_.below(4); count > 0 && !nodes_.empty(); --count) roots.insert(random_.pick(nodes_));
    return {roots.begin(), roots.end()};
}

Command Workload::command() {
    if (nodes_.size() < sparse_nodes && !random_.one_in(3)) return growth();
    const auto draw = random_.below(100);
    if (draw < 20) return nodes_.size() < crowded_nodes ? growth() : op::Destroy{reference()};
    if (draw < 47) return move_or_death();
    if (draw < 67) return transform();
    if (draw < 77) return entity_command();
    if (draw < 86 || !plan_.schedules) return other_command();
    return random_.one_in(2) ? scheduler_command() : clip_command();
}

Command Workload::growth() {
    switch (random_.below(6)) {
        case 0: return create_many();
        case 1: return op::Clone{reference(), random_.one_in(2) ? reference() : NodeRef{}, properties(), minted()};
        case 2: {
            op::Ensure ensure{"/" + name(), properties()};
            if (random_.one_in(2)) ensure.path += "/" + name();
            ensure.properties.name.reset();
            return ensure;
        }
        default: {
            op::Create create{random_.one_in(4) ? NodeRef{} : reference(), properties(), minted()};
            create.properties.name = name();
            if (random_.one_in(6)) create.properties.compose = Compose::components;
            return create;
        }
    }
}

Command Workload::move_or_death() {
    switch (random_.below(10)) {
        case 0: return op::Destroy{reference()};
        case 1: return op::DestroyMany{{node(), node()}};
        case 2: return op::Reparent{reference(), root_id};
        default: return op::Reparent{reference(), reference(), random_.one_in(6)};
    }
}

Command Workload::transform() {
    const Space space = random_.among({Space::local, Space::parent, Space::world});
    switch (random_.below(10)) {
        case 0: return op::Translate{reference(), vector(), space};
        case 1: return op::Rotate{.node = reference(), .by = turn(), .space = space};
        case 2: return op::Rotate{reference(), {}, factors(), random_.between(-400, 400), space};
        case 3: return op::Scale{reference(), factors()};
        case 4: return op::SetWorld{reference(), vector(), turn()};
        case 5: return op::LookAt{reference(), vector()};
        case 6: return set_many();
        default: return op::Set{reference(), properties()};
    }
}

Command Workload::entity_command() {
    const auto [holder, which] = entity();
    switch (random_.below(7)) {
        case 0: return op::Detach{holder, which};
        case 1: return op::MoveEntity{holder, which, reference()};
        case 2: return set_entity();
        case 3: return op::Attach{reference(), {.data = Sprite{.region_size = Vec2{random_.between(0.1F, 1)}}}};
        case 4: return op::Attach{reference(), {.name = "body", .data = Mesh{.size = glm::abs(factors())}}};
        default: return op::Attach{reference(), {.name = "lamp", .data = Light{.range = random_.between(0, 9)}}};
    }
}

Command Workload::scheduler_command() {
    switch (random_.below(8)) {
        case 0: return op::StopAction{reference(), "tag"};
        case 1: return op::StopAllActions{reference()};
        case 2: return op::RemoveTimer{"timer"};
        case 3:
        case 4: return add_timer();
        default: return op::RunAction{reference(), any_action(), random_.one_in(2) ? "tag" : ""};
    }
}

Command Workload::clip_command() {
    switch (random_.below(10)) {
        case 0: return op::RemoveClip{"clip"};
        case 1: return op::Stop{"clip"};
        case 2:
        case 3: return op::Seek{.clip = "clip", .time = random_.between(0, 0.2F)};
        case 4:
        case 5:
        case 6: return op::Play{.clip = "clip", .loop = random_.one_in(2)};
        default:
            return op::AddClip{
                .name = "clip",
                .tracks = {{reference(), {Key{}, Key{.time = 0.2, .position = vector(), .orientation = turn()}}}}};
    }
}

Command Workload::other_command() {
    switch (random_.below(16)) {
        case 0: return op::SaveInitial{reference()};
        case 1: return op::ResetToInitial{reference()};
        case 2: return op::Pause{reference()};
        case 3: return op::Resume{reference()};
        case 4: return op::SetClock{random_.among({0.5, 1.0, 2.0}), random_.one_in(4)};
        case 5: return op::Expect{reference(), present_.revision};
        case 6: return op::Tie{reference()};
        default: return op::Emit{name(), {std::to_string(random_.below(1'000'000))}, reference()};
    }
}

op::CreateMany Workload::create_many() {
    op::CreateMany command;
    const bool mints = random_.one_in(2);
    for (auto rows = 1 + random_.below(3); rows > 0; --rows) {
        command.parents.push_back(node());
        command.names.push_back(name());
        command.positions.push_back(vector());
        if (const auto id = mints && mint_ ? mint_() : std::nullopt) command.ids.push_back(nodes_.emplace_back(*id));
    }
    return command;
}

op::SetMany Workload::set_many() {
    op::SetMany command{.nodes = {node(), node()}, .positions = {vector(), vector()}};
    if (random_.one_in(2)) command.orientations = {turn(), turn()};
    if (random_.one_in(3)) command.scales = {factors(), factors()};
    return command;
}

op::SetEntity Workload::set_entity() {
    const auto [holder, which] = entity();
    op::SetEntity command{holder, which, {.data = Light{.intensity = random_.between(0, 9)}}};
    if (random_.one_in(2)) command.fields = {"intensity"};
    return command;
}

op::AddTimer Workload::add_timer() {
    op::AddTimer timer{.name = "timer", .interval = random_.between(0.01F, 0.1F), .count = 3, .commands = {}};
    for (auto count = 1 + random_.below(3); count > 0; --count) {
        timer.commands.push_back(random_.one_in(4) ? op::Create{reference(), {.name = name()}} : move_or_death());
    }
    return timer;
}

/// A node dies amid so many moves that the log of moves forgets it before the motion is due for its record.
Batch Workload::commotion() {
    const NodeId shuttle = node();
    const Batch there_and_back{op::Reparent{shuttle, node()}, op::Reparent{shuttle, root_id}};
    return {op::AddTimer{.name = "shuttle", .interval = 0.005, .count = 12, .commands = there_and_back},
            op::RunAction{reference(), action::remove_self()}};
}

Action Workload::any_action() {
    const double seconds = random_.between(0.01F, 0.3F);
    switch (random_.below(6)) {
        case 0: return action::sequence({action::move_by(seconds, vector()), action::remove_self()});
        case 1: return action::sequence({action::hide(), action::fade_to(seconds, 0.5), action::show()});
        case 2: return action::spawn({action::scale_to(seconds, factors()), action::emit(name())});
        case 3: return action::repeat(4, action::rotate_by(seconds, factors(), 90));
        default: return action::move_to(seconds, vector());
    }
}

Properties Workload::properties() {
    Properties given;
    if (random_.one_in(4)) given.name = name();
    if (random_.one_in(2)) given.position = vector();
    if (random_.one_in(4)) given.orientation = turn();
    if (random_.one_in(5)) given.scale = factors();
    if (random_.one_in(8)) given.visible = random_.one_in(2);
    if (random_.one_in(5)) given.z_order = random_.among({-1, 0, 1});
    if (random_.one_in(12)) given.size = Vec2{vector()};
    if (random_.one_in(12)) given.skew = Vec2{vector()};
    if (random_.one_in(4)) {
        given.metadata = Metadata{{{random_.among({"k", "l"}), {random_.among({"1", "true", R"("text")", "null"})}}}};
    }
    return given;
}

NodeId Workload::node() { return nodes_.empty() || random_.one_in(40) ? root_id : random_.pick(nodes_); }

NodeRef Workload::reference(NodeId id) {
    if (id == root_id || !present_.model.has(id) || !random_.one_in(8)) return id;
    return random_.one_in(2) ? present_.model.at(id).name : path_to(present_.model, id);
}

std::pair<NodeRef, EntityRef> Workload::entity() {
    std::vector<NodeId> holders;
    std::ranges::copy_if(nodes_, std::back_inserter(holders),
                         [&](NodeId id) { return present_.model.has(id) && !present_.model.at(id).entities.empty(); });
    if (holders.empty()) return {reference(), "lamp"};
    const NodeId holder = random_.pick(holders);
    const Entity& chosen = random_.pick(present_.model.at(holder).entities);
    if (chosen.name.empty() || random_.one_in(2)) return {NodeRef{}, chosen.id};
    return {reference(holder), chosen.name};
}

std::optional<NodeId> Workload::minted() {
    const auto id = mint_ && random_.one_in(2) ? mint_() : std::nullopt;
    if (id) nodes_.push_back(*id);
    return id;
}

std::string Workload::name() { return {static_cast<char>('a' + random_.below(26))}; }

Vec3 Workload::vector() { return {random_.between(-9, 9), random_.between(-9, 9), random_.between(-9, 9)}; }

Vec3 Workload::factors() {
    return {random_.between(0.6F, 1.6F), random_.between(0.6F, 1.6F), random_.among({-1.0F, 1.0F, 1.25F})};
}

Quat Workload::turn() { return {random_.between(0.1F, 9), vector()}; }

}  // namespace diorama::simulation
