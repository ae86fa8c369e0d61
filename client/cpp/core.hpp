// The client's side of the protocol. Events and time come in; frames, notices and link changes go out. It does no I/O.
//
//     Core core{options};
//     core.advance(now);
//     if (core.take_dial()) core.on_connected(now);        // once a connection is open
//     for (auto& frame : core.take_frames(now)) send(frame);
//     core.on_frame(bytes, now);                           // for each frame that arrives
//     for (auto& notice : core.take_notices()) deliver(notice);
//     if (core.take_hang_up()) close_the_connection();
//
// It never calls a caller's function itself: each comes back as a Completion among the notices.
#pragma once

#include <deque>
#include <diorama/client.hpp>
#include <span>

#include "client/cpp/id_stock.hpp"
#include "client/cpp/outbox.hpp"
#include "client/cpp/replica.hpp"
#include "protocol/support.hpp"

namespace diorama::client {

class Interpolator;
class Prediction;

using Completion = std::function<void()>;
/// Deliver them in order, and before the next on_frame(), so that the replica matches each Update.
using Notice = std::variant<Completion, Update, ConnectionStatus, std::shared_ptr<const SceneRoster>>;

template <class Outcome>
using Reply = std::function<void(const Outcome&)>;
using OnAnswer = std::function<void(Result<protocol::Message>)>;

class Core {
public:
    static constexpr std::chrono::milliseconds first_retry{50};
    static constexpr std::chrono::milliseconds longest_retry{500};

    /// It ignores the options `server` and `timeout`. With `keep_frames`, each Update has its frames.
    explicit Core(ClientOptions options, bool keep_frames = false);
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core();

    // Events

    /// May be called before take_dial() asks for it.
    void on_connected(Instant now);
    void on_frame(std::span<const std::uint8_t> frame, Instant now);
    /// Part of a frame arrived.
    void on_heard(Instant now) { heard_at_ = now; }
    /// The connection ended, or could not be made.
    void on_disconnected(const Error& cause, Instant now);
    void advance(Instant now);

    // Output

    /// True once each time that a connection should be opened, or closed.
    bool take_dial() { return std::exchange(dial_, false); }
    bool take_hang_up() { return std::exchange(hang_up_, false); }
    std::vector<protocol::Frame> take_frames(Instant now);
    /// It also makes the replica show the batches submitted or refused since, so nobody may be reading that.
    std::vector<Notice> take_notices();
    /// True if the next frame may be handled first, so that a run of refusals redoes the predictions only once.
    [[nodiscard]] bool notices_can_wait() const;
    /// When advance() next has something to do.
    [[nodiscard]] std::optional<Instant> next_wake() const;

    // Requests. If one returns an error, its callbacks are never called. Otherwise each is called once.

    Result<Ticket> submit(Batch batch, SubmitOptions options = {});
    /// `done` may be empty, to do no more than hasten the answers before it.
    Result<Ticket> sync(Reply<Result<Revision>> done);
    Result<Ticket> step(std::optional<double> dt, std::uint32_t ticks, Reply<Result<Revision>> done);
    Result<Ticket> set_view(ViewRoots view, Reply<Status> done);
    Result<Ticket> list_scenes(Reply<Result<std::vector<SceneInfo>>> done);
    Result<Ticket> create_scene(SceneInfo scene, Reply<Result<std::vector<SceneInfo>>> done);
    Result<Ticket> delete_scene(std::string name, Reply<Status> done);
    /// Ids from the stock, if it has that many in a row.
    std::optional<IdRange> mint(std::uint64_t count);
    /// Adds at least `count` consecutive ids to the stock.
    Result<Ticket> reserve_ids(std::uint64_t count, Reply<Status> done);
    /// Any other request. It must carry outbox().next_ticket(). `done` is given whatever message answers it.
    Result<Ticket> request(const protocol::Message& request, Pending::Kind kind,
                           std::function<void(Result<protocol::Message>)> done);
    /// `done` is given a Rendered. The batch, if there is one, is also answered as any other, and makes `at_least`
    /// moot.
    Result<Ticket> render(std::vector<Shot> shots, std::optional<Batch> batch, SubmitOptions options, OnAnswer done,
                          Revision at_least = {});

    /// `listener` is given each Rendered, on every connection, until it is given an error or the stream is stopped.
    Result<Ticket> watch_frames(Shot shot, double rate, OnAnswer listener);
    void next_frame(Ticket stream);
    void stop_frames(Ticket stream);

    Gesture new_gesture() { return Gesture{++gestures_}; }
    /// It is sent again on each connection.
    Status set_presence(std::optional<Presence> presence);
    /// From now on, each change to the roster is a notice.
    Status follow_roster();
    /// The ticket stands for the lease, which is renewed until unlock(), or until `on_lost` is called.
    Result<Ticket> lock(NodeRef node, double seconds, Reply<Error> on_lost, Reply<Result<NodeId>> done);
    void unlock(Ticket lease) { end_lease(lease, std::nullopt); }

    /// Forgets a request, and its callbacks, if it has never been sent. Returns whether it did.
    bool withdraw(Ticket ticket);
    void close(const Error& reason);

    // State

    [[nodiscard]] const Replica& replica() const { return replica_; }
    [[nodiscard]] const ConnectionStatus& status() const { return status_; }
    [[nodiscard]] const SceneSettings& settings() const { return welcome_.settings; }
    [[nodiscard]] std::vector<NodeId> view() const { return baseline_ ? baseline_->roots : std::vector<NodeId>{}; }
    [[nodiscard]] const Outbox& outbox() const { return outbox_; }
    [[nodiscard]] bool subscribes() const { return options_.subscribe && !options_.scene.empty(); }
    /// True if every batch has had its last answer, and none of those still waits for the replica.
    [[nodiscard]] bool settled() const { return outbox_.batches() == 0 && held_.empty(); }
    /// Fails with the reason once the client has closed.
    [[nodiscard]] Status usable() const;
    /// The same, and fails for a client that was connected without a scene.
    [[nodiscard]] Status has_scene() const;
    [[nodiscard]] Membership membership() const;
    /// Null until the first has come.
    [[nodiscard]] std::shared_ptr<const SceneRoster> roster() const { return roster_; }
    [[nodiscard]] bool holds(Ticket lease) const { return leases_.contains(lease); }
    /// The second catches up with the first in take_notices().
    [[nodiscard]] std::uint64_t edits_made() const;
    [[nodiscard]] std::uint64_t edits_shown() const;
    /// Changes what the replica shows, and returns the lens that it had. Put that back before the next event.
    Lens look_through(Lens lens);
    /// Whether Updates list their changes, which costs time. They do by default.
    void report_changes(bool wanted) { report_changes_ = wanted; }

private:
    enum class Phase : std::uint8_t { waiting, dialing, greeting, open, closed };

    /// An answer that waits for the replica to show what it speaks of.
    struct Held {
        Revision revision{};
        /// A count of whole deltas, over all connections.
        std::uint64_t deltas = 0;
        /// The batch whose Applied this is.
        Ticket batch = 0;
        /// It is given an error if the client closes first.
        Reply<Status> release{};
    };

    /// The view that the replica holds.
    struct Baseline {
        std::vector<NodeId> roots{};
        /// The default, which no server has, once the replica is dropped.
        protocol::Epoch epoch{};
    };

    /// What belongs to one connection.
    struct Stream {
        Ticket subscription = 0;
        /// From the last Subscribed. They describe the replica from the next delta on.
        std::optional<std::vector<NodeId>> roots{};
        std::vector<Ticket> view_changes{};
        std::vector<protocol::Frame> kept_chunks{};
        Ticket durable = 0;
        std::uint64_t deltas = 0;
        std::uint64_t acknowledged = 0;
        std::size_t unacknowledged_bytes = 0;
        bool chunked = false;
    };

    struct Watch {
        protocol::Frame request{};
        OnAnswer listener{};
    };

    struct LeaseState {
        double seconds = 0;
        Reply<Error> on_lost{};
        /// Absent until it is granted.
        std::optional<NodeId> node{};
        Instant renew_at{};
        Instant ends_at{};
        /// The renewal that awaits its answer, or 0.
        Ticket renewal = 0;

        void extend(const Lock& lock, Instant now);
    };

    static Instant::duration from_seconds(double seconds) {
        return std::chrono::round<Instant::duration>(std::chrono::duration<double>{seconds});
    }

    // core_locks.cpp
    Result<NodeId> start_lease(Ticket ticket, Result<Lock> answer);
    void keep_leases(Instant now);
    Ticket renew(Ticket ticket, NodeId node, double seconds);
    [[nodiscard]] std::optional<Instant> next_lease_wake() const;
    void check_leases(const std::vector<Lock>& locks);
    void lose_leases(const Error& cause, const std::function<bool(NodeId)>& lost);
    /// With a cause, it was lost.
    void end_lease(Ticket ticket, std::optional<Error> cause);
    void send_release(NodeId node);

    // core_roster.cpp
    void send_presence(Instant now);
    void rejoin_roster();
    void handle(protocol::Roster news);

    // core_showing.cpp
    void show_predictions();
    void set_pace();
    [[nodiscard]] std::function<bool(NodeId)> moved_here() const;
    void follow_delta(const Update& update, bool cut);

    // core_frames.cpp
    void restart_watches();
    void tell_watch(Ticket stream, Result<protocol::Message> answer);

    // core_link.cpp
    void send(const protocol::Message& message);
    void handle(const protocol::Welcome& welcome);
    void handle(const protocol::Failure& failure, Instant now);
    void become_known(const protocol::Welcome& welcome);
    void become_connected();
    void hang_up(const Error& cause, Instant now);
    void lose_unanswered(const Error& cause);
    [[nodiscard]] std::optional<Instant> next_link_wake() const;

    // core_stream.cpp
    [[nodiscard]] protocol::Subscribe subscription(Ticket request, ViewRoots roots) const;
    void subscribe();
    void handle(protocol::Subscribed subscribed);
    void handle(protocol::Delta chunk, std::span<const std::uint8_t> frame, Instant now);
    void finish_delta(Update update);
    void acknowledge();
    void hold(Revision revision, Reply<Status> release, Ticket batch = 0);
    void release_held();

    // core_requests.cpp
    /// With `shots`, the batch travels inside a Render.
    Result<Ticket> add_batch(Batch batch, SubmitOptions options, std::optional<std::vector<Shot>> shots);
    OnAnswer as_notice(OnAnswer done);
    template <class Answer>
    Result<Ticket> ask(const protocol::Message& request, Pending::Kind kind, Reply<Result<Answer>> on_answer);
    Reply<Result<protocol::Done>> when_shown(Reply<Result<Revision>> done);
    Reply<Result<protocol::Scenes>> with_scenes(Reply<Result<std::vector<SceneInfo>>> done);
    template <class Outcome>
    void complete(Reply<Outcome> done, std::type_identity_t<Outcome> outcome);
    void answer(Ticket ticket, Result<protocol::Message> answer);
    void handle(protocol::Applied applied);
    void settle_durable();
    void fail(Pending pending, const Error& error);

    ClientOptions options_;
    bool keep_frames_;
    bool report_changes_ = true;

    Phase phase_ = Phase::waiting;
    ConnectionStatus status_;
    bool was_welcomed_ = false;
    bool was_connected_ = false;
    protocol::Welcome welcome_;
    bool dial_ = false;
    bool hang_up_ = false;
    Instant dial_at_{};
    Instant heard_at_{};
    Instant sent_at_{};
    std::chrono::milliseconds retry_ = first_retry;

    Outbox outbox_;
    std::map<Ticket, Watch> watches_;
    IdStock ids_;
    bool reserving_ = false;

    Replica replica_;
    std::optional<Baseline> baseline_;
    bool events_missed_ = false;
    Stream stream_;
    std::uint64_t deltas_ = 0;
    std::deque<Held> held_;

    /// Each is null unless the options ask for it.
    std::unique_ptr<Prediction> prediction_;
    std::unique_ptr<Interpolator> interpolator_;
    Lens lens_;

    std::uint64_t gestures_ = 0;
    std::optional<Presence> presence_;
    bool presence_unsent_ = false;
    Instant next_presence_at_{};
    bool follows_roster_ = false;
    std::shared_ptr<const SceneRoster> roster_;
    std::map<Ticket, LeaseState> leases_;

    std::vector<protocol::Frame> frames_;
    std::vector<Notice> notices_;
};

}  // namespace diorama::client
