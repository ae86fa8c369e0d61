/// A connection to one scene, with a replica of it. docs/cpp-client.md is the guide.
///
///     auto scene = Client::connect({.scene = "lab", .create = SceneSettings{}}).value();
///     scene.apply({op::Ensure{"/arm/hand", {.position = Vec3{0, 1, 0}}}}).value();
///     scene.read([](const Tree& tree) { std::cout << tree.find("hand")->world_position().y; });
///
/// The replica always equals the server's scene at some revision, within the view, and never shows part of a batch.
/// With ClientOptions::optimistic, the batches that this client still has on their way are shown on top of that.
/// When the connection is lost, the client reconnects, catches up, and resends its batches. Each applies exactly once.
///
/// Threads. Any thread may call any method. Listeners and callbacks run one at a time on the client's own thread, and
/// the replica stands still meanwhile. They, and the function given to read(), may call the client, except for the
/// methods under "Blocking calls": those would wait for ever, so they fail with `conflict`. An exception from a
/// listener or a callback is written to stderr and goes no further.
///
/// Failures. After `timed_out` or `expired`, a batch or a step may have been applied, or may still be. After any other
/// error it was not applied, and never will be.
#pragma once

#include <diorama/client_collab.hpp>
#include <diorama/commands.hpp>
#include <diorama/connection.hpp>
#include <diorama/tree.hpp>
#include <functional>
#include <memory>
#include <type_traits>

namespace diorama {

namespace client {
class Driver;

/// Which of read(), read_confirmed() and read_at() the replica is set for.
struct Lens {
    bool confirmed = false;
    std::optional<std::chrono::steady_clock::time_point> time{};
};
}  // namespace client

/// How far a batch has got when apply() returns.
enum class Commit : std::uint8_t {
    durable,    ///< It will survive a crash of the server.
    applied,    ///< It is in the scene. The client keeps it until it is durable.
    transient,  ///< It only sets properties, skips the store, and is never resent. For telemetry.
};

using BatchCallback = std::function<void(const Result<Receipt>&)>;

/// Each callback is called exactly once, with the receipt or the error.
struct SubmitOptions {
    /// The batch is in the scene, and the replica shows it.
    BatchCallback on_applied{};
    /// The batch will survive a crash. If a crash made it apply anew, this receipt is the one that counts.
    BatchCallback on_durable{};
    /// As Commit::transient. It cannot be combined with `on_durable`.
    bool transient = false;
    /// From Client::new_gesture().
    Gesture gesture{};
};

enum class ListenerId : std::uint64_t {};

class Client {
public:
    /// Returns once the replica holds the view. Fails at once with `unavailable` if nothing answers at that address,
    /// and with `not_found` if the scene or a root of the view does not exist.
    static Result<Client> connect(ClientOptions options);

    Client(Client&& other) noexcept;
    Client& operator=(Client&& other) noexcept;
    /// Closes the client. Call flush() first if batches may be on their way.
    ~Client();

    // Reading

    /// Calls `reader` with the replica, and returns its result. A listener that is added inside `reader` is told of
    /// exactly the changes that follow what `reader` saw.
    ///
    /// An optimistic client's tree also has each batch that was submitted before the call, whole and once. One that is
    /// submitted inside a reader or a listener shows when that has returned. The tree's revision is the confirmed one.
    /// Some batches show only when the server confirms them:
    /// - those with an Undo, a Redo or a ResetToInitial;
    /// - those for which the server must choose an id: an Ensure that creates, or a Clone of more than a bare node;
    /// - those that reach outside the view, or that the replica says will be refused, such as a move into a cycle.
    /// Actions, clips, timers, events and the clock start on the server, and do not hold up the rest of their batch.
    template <class Reader>
    auto read(Reader&& reader) const {
        return read_through({}, std::forward<Reader>(reader));
    }
    /// The same without this client's pending batches: exactly the server's scene at the tree's revision.
    /// Inside another reader or a listener, it leaves their Nodes valid, but not the references that those returned.
    template <class Reader>
    auto read_confirmed(Reader&& reader) const {
        return read_through({.confirmed = true}, std::forward<Reader>(reader));
    }
    /// The same as read(), for drawing a frame at `time`. With ClientOptions::interpolate, each moving node is between
    /// two of its confirmed poses, as it was a short delay before `time`, and world values follow from those.
    /// A node jumps when it is created or reparented, or comes in a snapshot, and one that this client moves does not
    /// lag.
    template <class Reader>
    auto read_at(std::chrono::steady_clock::time_point time, Reader&& reader) const {
        return read_through({.time = time}, std::forward<Reader>(reader));
    }
    /// The scene's clock as the replica has it. Inside read() or a listener, it goes with that Tree.
    [[nodiscard]] SceneClock clock() const;
    /// The ids of the view's roots. Use them to find nodes: paths need names, which a view's ancestors do not have.
    [[nodiscard]] std::vector<NodeId> view() const;
    [[nodiscard]] SceneSettings settings() const;
    [[nodiscard]] ConnectionStatus status() const;
    [[nodiscard]] Membership whoami() const;

    // Listening. Of each delta, listeners are told of missed events, then changes, then events.

    /// The Tree already shows the whole delta. A lagging client is told of the net change, not of each step.
    /// An optimistic client is told of its own batch when that is shown, and later only if the outcome differs.
    ListenerId on_change(std::function<void(const Tree&, const NodeChange&)> listener);
    ListenerId on_event(std::function<void(const Tree&, const Event&)> listener);
    /// Called when the client was away, or behind, for so long that some events are lost to it.
    ListenerId on_events_missed(std::function<void()> listener);
    ListenerId on_connection(std::function<void(const ConnectionStatus&)> listener);
    /// Someone came, went or changed their presence, or a lock was taken or ended.
    ListenerId on_roster(std::function<void(const SceneRoster&)> listener);
    /// Once this returns, the listener is not called again. A listener may remove itself.
    void remove_listener(ListenerId listener);

    // Writing without waiting

    /// Queues a batch. Batches apply in the order they were given. If this fails, no callback is called. It fails
    /// with `limit_exceeded` while limits::unsettled_batches, or limits::unsettled_bytes, are not yet durable.
    Status submit(Batch batch, SubmitOptions options = {});

    /// Give it to each batch of a drag, so that undo takes them back as one step.
    Gesture new_gesture();

    /// Shows this client to the others, or with nothing, hides it. Call it as often as you like: only the latest is
    /// sent, at most limits::roster_rate_hz times a second, and again after a reconnect.
    Status set_presence(std::optional<Presence> presence);

    /// A new id for a Create, so that later commands can name the node with no round trip. The client keeps a stock
    /// of ids, and these calls block only if it has run out.
    Result<NodeId> mint_node_id();
    Result<EntityId> mint_entity_id();
    /// Consecutive ids, for nodes or entities.
    Result<IdRange> mint_ids(std::uint64_t count);

    // Blocking calls

    /// Applies all of a batch, or none of it, without waiting for a tick. Afterwards the replica shows it.
    /// After an op::Expect's `conflict`, and after `locked`, the error's `obstacle` says who stood in the way.
    Result<Receipt> apply(Batch batch, Commit commit = Commit::durable, Gesture gesture = {});
    /// Takes back this user's last step, from whichever client, or makes it again. The receipt's `skipped` lists what
    /// was left alone because someone else has changed it since. To do so without waiting, submit an op::Undo or
    /// op::Redo.
    Result<Receipt> undo();
    Result<Receipt> redo();
    /// Waits until the replica has all that the server had when it was called, this client's batches included.
    Result<Revision> sync();
    /// Waits until every batch of this client is durable or refused, and its callbacks have run.
    Status flush();
    /// Runs ticks on a manual or paused scene. By default, `dt` is one tick's period.
    Result<Revision> step(std::optional<double> dt = {}, std::uint32_t ticks = 1);
    /// Nodes that come into the view are reported as `created`, and those that drop out of it as `left`.
    Status set_view(ViewRoots view);

    /// Keeps other users from changing a subtree. Fails with `locked` if another connection holds any of it, and with
    /// `conflict` if this client already has a Lease on that node.
    Result<Lease> lock(NodeRef node, LockOptions options = {});
    /// Ends someone else's lock on that node. It needs the admin role.
    Status break_lock(NodeRef node);
    /// The latest roster, which may be a moment old. It blocks only until the first has come.
    Result<SceneRoster> roster();

    Result<std::vector<SceneInfo>> list_scenes();
    /// If the scene exists it is kept, and the result has the settings that it already had.
    Result<SceneInfo> create_scene(std::string name, SceneSettings settings = {});
    /// The scene's clients close with `not_found`.
    Status delete_scene(std::string name);

    /// Fails whatever still waits. The replica can still be read.
    void close();

private:
    /// Holds the replica still.
    class Reading {
    public:
        Reading(client::Driver& driver, client::Lens lens);
        Reading(const Reading&) = delete;
        Reading& operator=(const Reading&) = delete;
        ~Reading();

        [[nodiscard]] Tree tree() const;

    private:
        client::Driver& driver_;
        client::Lens outer_;
    };

    template <class Reader>
    auto read_through(client::Lens lens, Reader&& reader) const
        -> std::decay_t<std::invoke_result_t<Reader, const Tree&>> {
        const Reading reading{*driver_, lens};
        return std::forward<Reader>(reader)(reading.tree());
    }

    friend class client::Driver;
    explicit Client(std::shared_ptr<client::Driver> driver);

    std::shared_ptr<client::Driver> driver_;
};

}  // namespace diorama
