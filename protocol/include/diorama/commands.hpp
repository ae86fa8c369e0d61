/// The commands that change a scene. docs/commands.md gives the exact rules, and the JSON spelling of each.
///
///     Batch batch{
///         op::Create{.properties = {.name = "arm"}},
///         op::Create{"arm", {.name = "hand", .position = Vec3{0, 1, 0}}},
///         op::Rotate{.node = "arm", .axis = Vec3{0, 0, 1}, .degrees = 90},
///     };
///
/// A batch is atomic: all of it is applied, in order, or none of it. Each command sees what the earlier ones did.
#pragma once

#include <concepts>
#include <diorama/animation.hpp>
#include <diorama/entity.hpp>
#include <diorama/node.hpp>
#include <diorama/result.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace diorama {

struct Command;
using Batch = std::vector<Command>;

using EntityRef = Ref<EntityId>;
using ClipRef = Ref<ClipId>;
using TimerRef = Ref<TimerId>;

enum class Space : std::uint8_t { local, parent, world };

namespace op {

struct Create {
    static constexpr std::string_view json_name = "create";
    NodeRef parent{};  ///< By default, the root.
    Properties properties{};
    std::optional<NodeId> id{};  ///< A minted id. By default, the server chooses.
};

struct Set {
    static constexpr std::string_view json_name = "set";
    NodeRef node{};
    Properties properties{};
};

/// Sets the node at a path, first creating whichever nodes of the path are missing.
struct Ensure {
    static constexpr std::string_view json_name = "ensure";
    std::string path{};
    Properties properties{};
};

/// Removes a subtree, with its entities, actions, clips and timers.
struct Destroy {
    static constexpr std::string_view json_name = "destroy";
    NodeRef node{};
};

struct Reparent {
    static constexpr std::string_view json_name = "reparent";
    NodeRef node{};
    NodeRef parent{};
    bool keep_world = false;
};

/// Copies a subtree, with its entities and clips.
struct Clone {
    static constexpr std::string_view json_name = "clone";
    NodeRef node{};
    NodeRef parent{};            ///< By default, beside the original.
    Properties properties{};     ///< Set on the top copy.
    std::optional<NodeId> id{};  ///< A minted id for the top copy.
};

struct Translate {
    static constexpr std::string_view json_name = "translate";
    NodeRef node{};
    std::optional<Vec3> by{};
    Space space = Space::parent;
};

/// Give either `by`, or `axis` and `degrees`.
struct Rotate {
    static constexpr std::string_view json_name = "rotate";
    NodeRef node{};
    std::optional<Quat> by{};
    std::optional<Vec3> axis{};
    std::optional<float> degrees{};
    Space space = Space::local;
};

struct Scale {
    static constexpr std::string_view json_name = "scale";
    NodeRef node{};
    std::optional<Vec3> by{};
};

struct SetWorld {
    static constexpr std::string_view json_name = "set_world";
    NodeRef node{};
    std::optional<Vec3> position{};
    std::optional<Quat> orientation{};
};

/// Points the node's -Z at a world position.
struct LookAt {
    static constexpr std::string_view json_name = "look_at";
    NodeRef node{};
    std::optional<Vec3> target{};
    Vec3 up{0, 1, 0};
};

struct SaveInitial {
    static constexpr std::string_view json_name = "save_initial";
    NodeRef node{};
};

struct ResetToInitial {
    static constexpr std::string_view json_name = "reset_to_initial";
    NodeRef node{};
};

/// Each column is empty, or has one value for each new node. A parent may be an earlier node of the same command.
struct CreateMany {
    static constexpr std::string_view json_name = "create_many";
    std::vector<NodeId> ids{};
    std::vector<NodeId> parents{};
    std::vector<std::string> names{};
    std::vector<Vec3> positions{};
    std::vector<Quat> orientations{};
    std::vector<Vec3> scales{};
};

/// Each column is empty, or as long as `nodes`.
struct SetMany {
    static constexpr std::string_view json_name = "set_many";
    std::vector<NodeId> nodes{};
    std::vector<Vec3> positions{};
    std::vector<Quat> orientations{};
    std::vector<Vec3> scales{};
};

struct DestroyMany {
    static constexpr std::string_view json_name = "destroy_many";
    std::vector<NodeId> nodes{};
};

/// An entity with the name of one already on the node replaces it, and keeps its id.
struct Attach {
    static constexpr std::string_view json_name = "attach";
    NodeRef node{};
    Entity entity{};
};

// The next three name an entity by id, or by name on `node`, or as the only entity of `node`.

struct SetEntity {
    static constexpr std::string_view json_name = "set_entity";
    NodeRef node{};
    EntityRef entity{};
    Entity value{};
    /// The fields to take from `value`, such as "size" or "material.color". By default, all of its data.
    std::vector<std::string> fields{};
};

struct Detach {
    static constexpr std::string_view json_name = "detach";
    NodeRef node{};
    EntityRef entity{};
};

struct MoveEntity {
    static constexpr std::string_view json_name = "move_entity";
    NodeRef node{};
    EntityRef entity{};
    NodeRef to{};
};

/// Running a tag that is live on the node replaces it.
struct RunAction {
    static constexpr std::string_view json_name = "run_action";
    NodeRef node{};
    Action action{};
    std::string tag{};
};

struct StopAction {
    static constexpr std::string_view json_name = "stop_action";
    NodeRef node{};
    std::string tag{};
};

struct StopAllActions {
    static constexpr std::string_view json_name = "stop_all_actions";
    NodeRef node{};
};

/// Holds the actions, timers, update callbacks and emitters of that node alone.
struct Pause {
    static constexpr std::string_view json_name = "pause";
    NodeRef node{};
};

struct Resume {
    static constexpr std::string_view json_name = "resume";
    NodeRef node{};
};

/// A clip with the name of one that the node already owns replaces it.
struct AddClip {
    static constexpr std::string_view json_name = "add_clip";
    std::string name{};
    std::optional<double> length{};  ///< By default, the time of the last key.
    ClipMode mode = ClipMode::offset;
    std::vector<Track> tracks{};
    NodeRef node{};  ///< The owner. By default, the root.
};

// In the next four, `node` chooses among clips of one name by their owner.

struct RemoveClip {
    static constexpr std::string_view json_name = "remove_clip";
    ClipRef clip{};
    NodeRef node{};
};

struct Play {
    static constexpr std::string_view json_name = "play";
    ClipRef clip{};
    NodeRef node{};
    float weight = 1;
    bool loop = true;
    double speed = 1;
};

struct Stop {
    static constexpr std::string_view json_name = "stop";
    ClipRef clip{};
    NodeRef node{};
};

/// Changes a playing clip without restarting it.
struct Seek {
    static constexpr std::string_view json_name = "seek";
    ClipRef clip{};
    NodeRef node{};
    std::optional<double> time{};
    std::optional<float> weight{};
    std::optional<bool> loop{};
    std::optional<double> speed{};
};

/// A timer with the name of one that the node already owns replaces it.
struct AddTimer {
    static constexpr std::string_view json_name = "add_timer";
    std::string name{};
    std::optional<double> delay{};  ///< Seconds to the first firing. By default, one interval.
    double interval = 0;
    std::optional<std::uint32_t> count{};  ///< By default endless, or once if there is no interval.
    std::string event{};                   ///< The name of the event to send. By default, the timer's own.
    JsonText data{};
    // With "{}" here, Clang would need Command to be complete.
    Batch commands;  ///< Applied at each firing.
    NodeRef node{};  ///< The owner. By default, the root.
};

struct RemoveTimer {
    static constexpr std::string_view json_name = "remove_timer";
    TimerRef timer{};
    NodeRef node{};
};

/// Sends a named event to the subscribers who see `node`, or by default to all.
struct Emit {
    static constexpr std::string_view json_name = "emit";
    std::string name{};
    JsonText data{};
    NodeRef node{};
};

struct SetClock {
    static constexpr std::string_view json_name = "set_clock";
    std::optional<double> time_scale{};
    std::optional<bool> paused{};
};

/// Refuses the batch with `conflict` if the node was changed after that revision.
struct Expect {
    static constexpr std::string_view json_name = "expect";
    NodeRef node{};
    std::optional<Revision> unchanged_since{};
    /// Only these count, such as "position", "parent", "entities" or "metadata.owner". By default, all.
    std::vector<std::string> properties{};
};

/// Reverts the user's last step, except what others have changed since. It must be alone in its batch, as must Redo.
struct Undo {
    static constexpr std::string_view json_name = "undo";
};

struct Redo {
    static constexpr std::string_view json_name = "redo";
};

/// The subtree is destroyed when the connection that sent this ends.
struct Tie {
    static constexpr std::string_view json_name = "tie";
    NodeRef node{};
};

using Any = std::variant<std::monostate, Create, Set, Ensure, Destroy, Reparent, Clone, Translate, Rotate, Scale,
                         SetWorld, LookAt, SaveInitial, ResetToInitial, CreateMany, SetMany, DestroyMany, Attach,
                         SetEntity, Detach, MoveEntity, RunAction, StopAction, StopAllActions, Pause, Resume, AddClip,
                         RemoveClip, Play, Stop, Seek, AddTimer, RemoveTimer, Emit, SetClock, Expect, Undo, Redo, Tie>;

}  // namespace op

/// Any one of the commands in diorama::op.
struct Command {
    // Defined out of line: the variant's own are slow to compile.
    Command();
    Command(const Command&);
    Command(Command&&) noexcept;
    Command& operator=(const Command&);
    Command& operator=(Command&&) noexcept;
    ~Command();

    template <class Op>
        requires requires { Op::json_name; }
    Command(Op command) : op{std::in_place_type<Op>, std::move(command)} {}

    op::Any op;
};

/// What an applied batch did.
struct Receipt {
    Revision revision{};
    /// The ids of what the batch made, in order.
    std::vector<NodeId> created{};
    std::vector<EntityId> entities{};
    std::vector<ClipId> clips{};
    std::vector<TimerId> timers{};
    /// What an Undo or a Redo left alone.
    std::vector<Obstacle> skipped{};

    bool operator==(const Receipt&) const = default;
};

}  // namespace diorama
