// One scene with its peers: messages and time come in, frames and records go out. It does no I/O.
#pragma once

#include <deque>
#include <diorama/live_scene.hpp>
#include <functional>
#include <map>

#include "protocol/support.hpp"
#include "server/link.hpp"
#include "server/metrics.hpp"
#include "server/owner/authority.hpp"
#include "server/owner/extensions.hpp"
#include "server/owner/storage.hpp"
#include "server/owner/tick_clock.hpp"
#include "server/stream/publisher.hpp"

namespace diorama::server {

/// For what had to be done at the revision that a batch made, and came too late.
Error moved_on_from(Revision batch);

/// One thread at a time calls it. Around each group of calls, the caller runs advance() before and after, and then
/// passes take_records() to the journal. What is virtual is what a relay's Mirror does otherwise.
class SceneOwner {
public:
    using Write = std::function<Result<Receipt>(Authority&)>;
    using Written = std::function<void(Result<Receipt>)>;

    /// `authority` has been replayed, and not started.
    SceneOwner(StoredScene scene, protocol::Epoch epoch, std::unique_ptr<Authority> authority, Metrics& metrics,
               Instant now);
    SceneOwner(const SceneOwner&) = delete;
    SceneOwner& operator=(const SceneOwner&) = delete;
    virtual ~SceneOwner();

    [[nodiscard]] const SceneInfo& info() const { return scene_.info; }
    [[nodiscard]] protocol::SceneUid uid() const { return scene_.uid; }
    /// For reading. authority().scene().pin() gives a state that another thread can take its time over.
    [[nodiscard]] Authority& authority() { return *authority_; }
    [[nodiscard]] LiveScene& live() { return extensions_; }
    [[nodiscard]] SceneGauges gauges() const;

    // Writes that come from no peer. Each waits while the journal lags, and calls `done` once it is durable.
    void apply(Batch commands, BatchOrigin origin, Written done);
    /// The receipt holds only the revision. It needs an editor who is not confined.
    void step(protocol::Step step, Written done, Rights rights = {});
    void write(Write work, Written done);
    /// Calls `done` once the journal holds the present revision, motion and transient batches included.
    void when_durable(std::function<void(Status)> done);
    /// Calls `work` once writes are possible, or are known to fail.
    void when_writable(std::function<void(Status)> work);

    /// Calls `then` once the scene has that revision, or for 0, every batch that has been answered so far.
    /// A revision that the scene has not reached is refused.
    virtual void when_at(Revision at_least, const std::function<void(Status)>& then) { then(check_reached(at_least)); }

    /// With a token, `hello.user` must be the token's user.
    virtual void connect(ConnectionId id, protocol::Hello hello, std::shared_ptr<Link> link, Rights rights = {});
    virtual void receive(ConnectionId id, protocol::Message message, InputTicket ticket = {});
    /// Calls `then` after the peer's earlier messages, and straight after `batch`, which is answered as usual.
    /// It is given an error if the batch was refused, or the scene is no longer at its revision.
    /// `at_least` is as for when_at().
    virtual void in_turn(ConnectionId id, std::optional<protocol::Submit> batch, InputTicket ticket,
                         std::function<void(Status)> then, Revision at_least = {});
    virtual void disconnect(ConnectionId id);

    /// Ends the token's connections, and the actions, playbacks and timers that were started with it.
    void revoke(TokenId token);
    /// The clips whose owners `rights` reach, and all the playbacks.
    [[nodiscard]] ClipChanges clips(const Rights& rights);
    /// Every participant and lock, as far as `rights` may know of them.
    [[nodiscard]] protocol::Roster roster(const Rights& rights);
    /// Ends the lock on that very node, and returns it. It needs an admin.
    Result<Lock> break_lock(const NodeRef& node, const Rights& rights);

    /// Calls `observer` after each flush and on closing, until it returns false.
    void observe(std::function<bool()> observer) { observers_.push_back(std::move(observer)); }
    /// The reason, once the scene has been closed.
    [[nodiscard]] const std::optional<Error>& closed() const { return closed_; }

    /// Runs the ticks that are due, and sends what is due. Returns how many ticks it ran.
    virtual std::size_t advance(Instant now);
    /// When advance() next has something to do.
    [[nodiscard]] virtual std::optional<Instant> next_wake() const;

    std::vector<Record> take_records() { return authority_->take_records(); }
    void on_journal(const JournalStatus& status);
    void on_journal_lagging() { journal_.lagging = true; }

    /// True if nothing would notice it being unloaded.
    [[nodiscard]] bool unused() const;
    /// Ends every connection and fails every later write with `reason`, and yields the records of a clean end.
    virtual void close(Error reason);

    /// True if it holds a copy of a scene that another daemon owns. It then never ticks, and refuses writes.
    [[nodiscard]] bool is_copy() const { return is_copy_; }

protected:
    void become_copy_of(StoredScene scene);
    /// Adds a peer that is not to be welcomed, and will only read.
    void admit(ConnectionId id, std::shared_ptr<Link> link, Rights rights);
    /// The peer gets a delta at once, whatever its rate, if the scene has moved on.
    void expect_delta(ConnectionId id);
    /// Every subscriber gets the clock.
    void tell_clock();
    [[nodiscard]] Status check_reached(Revision revision) const;
    [[nodiscard]] protocol::Epoch epoch() const { return epoch_; }

private:
    struct Peer;
    struct Room;

    [[nodiscard]] bool must_wait() const;
    [[nodiscard]] Status writable() const;
    [[nodiscard]] bool animated() const;
    [[nodiscard]] bool flushes_on_ticks() const;
    [[nodiscard]] bool all_durable() const { return journal_.durable_records >= authority_->record_count(); }
    void after_records(std::function<void(Status)> done);
    Result<Receipt> run_step(const protocol::Step& step, const Rights& rights);
    Result<Receipt> run_batch(const Batch& commands, const BatchOrigin& origin);
    void resume_waiting();
    [[nodiscard]] bool may_cut_motion() const;
    std::size_t run_ticks(std::size_t due);
    void flush();
    void tell_observers();

    // peer_messages.cpp
    [[nodiscard]] bool must_wait(const protocol::Message& message) const;
    void serve_waiting(Peer& peer);
    Status take_turn(Peer& peer, const protocol::Message& message, Revision at_least);
    void dispatch(Peer& peer, const protocol::Message& message);
    void handle(Peer& peer, const protocol::Hello& hello);
    Result<Receipt> answer(const Peer& peer, const protocol::Submit& submit);
    Result<Revision> handle(Peer& peer, const protocol::Submit& submit);
    void handle(Peer& peer, const protocol::ReserveIds& request);
    void handle(Peer& peer, const protocol::Subscribe& request);
    void handle(Peer& peer, const protocol::Received& received);
    void handle(Peer& peer, const protocol::Sync& request);
    void handle(Peer& peer, const protocol::Step& request);
    void reply(Peer& peer, const protocol::Message& message);
    static void reply_now(Peer& peer, const protocol::Message& message);
    void reply_when_durable(const Peer& peer, std::uint64_t request, protocol::Message message);
    void acknowledge_durable(Peer& peer);
    static void send_replies(Peer& peer);
    void fail(Peer& peer, const Error& error);

    // peer_collaboration.cpp
    void handle(Peer& peer, const protocol::SetPresence& request);
    void handle(Peer& peer, const protocol::NextRoster& request);
    void handle(Peer& peer, const protocol::TakeLock& request);
    void handle(Peer& peer, const protocol::ReleaseLock& request);
    /// Ends a peer's presence, locks and ties.
    void leave(Peer& peer);
    void send_rosters();
    [[nodiscard]] std::optional<Instant> next_collaboration_wake() const;

    StoredScene scene_;
    protocol::Epoch epoch_;
    std::unique_ptr<Authority> authority_;
    Metrics& metrics_;
    Extensions extensions_;
    TickClock ticks_;
    Publisher publisher_;
    Instant now_;
    bool is_copy_ = false;

    std::map<ConnectionId, std::unique_ptr<Peer>> peers_;
    std::unique_ptr<Room> room_;
    /// At the next tick, or at once.
    bool flush_wanted_ = false;
    bool flush_now_ = false;
    Revision flushed_{};
    std::vector<std::function<bool()>> observers_;
    std::size_t subscribers_ = 0;
    /// The revision of the subscriber furthest behind at the last flush, if any was.
    std::optional<Revision> slowest_;

    JournalStatus journal_;
    std::optional<Instant> motion_due_;
    std::deque<std::function<void(Status)>> waiting_writes_;
    /// Each with the count of records that must be durable first.
    std::deque<std::pair<std::uint64_t, std::function<void(Status)>>> waiting_for_disk_;
    std::optional<Error> closed_;
};

}  // namespace diorama::server
