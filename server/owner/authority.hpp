// One scene's truth: it applies batches, runs ticks, and yields records. It knows no connection, disk or clock.
#pragma once

#include <diorama/limits.hpp>
#include <functional>

#include "protocol/delta/applier.hpp"
#include "server/owner/client_table.hpp"
#include "server/owner/counters.hpp"
#include "server/owner/record.hpp"
#include "server/rights.hpp"
#include "server/scheduler/scheduler.hpp"
#include "server/stream/event_log.hpp"

namespace diorama::server {

struct Collaboration;

/// As an AssetCheck, for the rights of a batch's author. Undo, redo and restore ask with Rights{}, if at all.
using AssetGate = std::function<Status(const Entity&, const Rights&)>;

struct BatchOrigin {
    std::string author{};
    /// With a client, the answer goes into the retry table, and the batch may use the client's ids.
    ClientId client{};
    std::uint64_t sequence = 0;
    std::uint64_t settled = 0;
    /// The batch only sets properties, and yields no record of its own.
    bool transient = false;
    Rights rights{};
    /// Unless it is 0, a run of one client's batches with the same number is one step to undo.
    std::uint64_t gesture = 0;
    /// What its ties hang on, and whose locks admit it. 0 if it came over none.
    ConnectionId connection{};
};

/// Is told of each step that an Authority takes, so that a model can be run beside it. It must only read the scene.
class Auditor {
public:
    virtual ~Auditor() = default;
    virtual void on_start() = 0;
    /// Of a batch from outside a tick. If it was applied, on_revision() comes next.
    virtual void on_answer(const BatchOrigin& origin, const Result<Receipt>& answer) = 0;
    virtual void on_revision() = 0;
};

/// How much a scene remembers for subscribers that lag or resume.
struct Remembered {
    std::size_t moves = limits::remembered_moves;
    std::size_t event_bytes = limits::remembered_event_bytes;
    /// Of each connection, until they are acknowledged.
    std::uint32_t window_deltas = limits::window_deltas;
};

///     Authority scene;
///     scene.start(Keeping::nothing);
///     scene.apply({op::Create{.properties = {.name = "arm"}}});
class Authority {
public:
    enum class Keeping : std::uint8_t { nothing, records };

    Authority();
    Authority(const Authority&) = delete;
    Authority& operator=(const Authority&) = delete;
    ~Authority();

    /// Applies a stored record, before start(). On failure, which is `damaged`, throw the Authority away.
    Status replay(const Record& record);
    /// Ends replay. With records, the first reserves revisions and ids: see can_advance().
    void start(Keeping keeping);

    [[nodiscard]] Revision revision() const { return revision_; }
    [[nodiscard]] const SceneClock& clock() const { return clock_; }
    /// The last revision at which the clock was set, or ran an emitter.
    [[nodiscard]] Revision clock_revision() const { return clock_revision_; }
    /// For reading.
    [[nodiscard]] protocol::Scene& scene() { return scene_; }
    [[nodiscard]] Editor& editor() { return editor_; }
    [[nodiscard]] Scheduler& scheduler() { return scheduler_; }
    [[nodiscard]] ClientTable& clients() { return clients_; }
    [[nodiscard]] Collaboration& collaboration() { return *collaboration_; }
    [[nodiscard]] const Counters& counters() const { return counters_; }
    [[nodiscard]] EventLog& events() { return events_; }

    /// False while the next revision is not yet durably reserved. Nothing may be applied or ticked then.
    [[nodiscard]] bool can_advance() const { return counters_.covers(next_revision()); }

    /// All of the batch, at a new revision, or none of it. Inside a tick, it shares the tick's revision.
    Result<Receipt> apply(const Batch& commands, const BatchOrigin& origin = {});
    /// Makes the tree, actions, clips and timers those of `past`, as one new revision. The clock goes on.
    /// It needs an editor who is not confined, and is refused if it would change what someone else has locked.
    Result<Receipt> restore(const Checkpoint& past, const BatchOrigin& origin);
    /// Refuses a viewer, and a token that has been revoked.
    [[nodiscard]] Status check_writer(const Rights& rights) const;
    /// Ends the actions, playbacks and timers that were started with a token.
    void cancel_work_of(TokenId token);
    /// Destroys the nodes whose connections have ended, as one new revision.
    /// Straight after start() it needs no reservation: should that revision be lost, the next start repeats it exactly.
    void destroy_strays();
    /// A new client's id, or 0 if none is reserved.
    ClientId admit_client(const Rights& rights = {});
    /// Grants a client more ids. Tell it only once the record is durable.
    Result<IdRange> reserve_ids(ClientId client, std::uint64_t count);

    /// `dt` is before the time scale. It ticks even if the clock is paused.
    void tick(double dt);
    /// Moves the clock over a time in which the scheduler was idle.
    void skip(double dt);
    [[nodiscard]] bool ticking() const { return ticking_; }
    /// For a copy of a scene, whose tree has been brought to that revision through editor().
    /// With `clock_matters`, it becomes the clock_revision().
    void arrive_at(Revision revision, const SceneClock& clock, bool clock_matters);

    void check_assets_with(AssetGate check) { check_assets_ = std::move(check); }
    /// Call it before start(), which ends the work of dead tokens. It is asked for each batch, and never of token 0.
    void check_tokens_with(std::function<bool(TokenId)> lives) { token_lives_ = std::move(lives); }

    /// Call it before start().
    void audit_with(std::unique_ptr<Auditor> auditor) { auditor_ = std::move(auditor); }
    void remember_at_most(Remembered most) { remembered_ = most; }
    [[nodiscard]] const Remembered& remembered() const { return remembered_; }

    /// Told of the changes of each batch and each tick, once it is over. An empty one stops that.
    void listen(std::function<void(const std::vector<NodeChange>&)> listener);

    /// True if ticks have changed what no record holds yet.
    [[nodiscard]] bool has_motion() const { return has_motion_; }
    /// Yields a record of what ticks and transient batches changed, if they did.
    void cut_motion();
    /// Yields the records of a clean end, after which counting resumes with no gap. Nothing may follow.
    void finish();
    /// As of the last record, once it has cut what no record held. Straight after replay, it starts with no records.
    Checkpoint checkpoint();

    /// The records since the last call. Their times are for the caller to fill in.
    std::vector<Record> take_records();
    /// How many records there have been since start().
    [[nodiscard]] std::uint64_t record_count() const { return record_count_; }
    void on_durable(std::uint64_t records) { counters_.on_durable(records); }

    /// Forgets old moves and tombstones. Call it once subscribers have had their deltas.
    void trim();

private:
    /// One transaction: authority_writes.cpp.
    class Write;

    [[nodiscard]] Revision next_revision() const { return Revision{raw(revision_) + 1}; }
    Result<Receipt> apply_in_tick(const Batch& commands, const BatchOrigin& origin, std::size_t& steps);
    void cancel_revoked_work();
    void record_batch(Effects effects, const BatchOrigin& origin, std::string summary,
                      std::optional<ClientChanges> clients);
    void advance_revision();
    void settle();
    void push(Record record);
    /// For a record that leaves nothing unrecorded, and for one that changes no node.
    void push_present(Record record);
    void keep_books(Record record);
    void renew_reservation();

    protocol::Scene scene_;
    Editor editor_{scene_};
    std::unique_ptr<Collaboration> collaboration_;
    Scheduler scheduler_;
    ClientTable clients_;
    Counters counters_;
    EventLog events_;
    SceneClock clock_;
    Revision revision_{};
    Revision clock_revision_{};

    std::optional<protocol::Applier> replayer_{std::in_place, scene_, protocol::Detail::stored};
    std::optional<Reservation> stored_reservation_;
    bool keeps_records_ = false;
    std::vector<Record> records_;
    std::uint64_t record_count_ = 0;
    /// The last revision and clock that a record holds.
    Revision recorded_{};
    SceneClock recorded_clock_;
    bool has_motion_ = false;

    AssetGate check_assets_;
    std::function<bool(TokenId)> token_lives_;
    std::unique_ptr<Auditor> auditor_;
    Remembered remembered_;
    bool ticking_ = false;
    std::vector<Event> new_events_;
    std::function<void(const std::vector<NodeChange>&)> listener_;
};

}  // namespace diorama::server
