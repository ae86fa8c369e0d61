// What the owner's tests share.
#pragma once

#include <diorama/json.hpp>
#include <map>
#include <random>

#include "protocol/delta/applier.hpp"
#include "protocol/packing/delta_reader.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {

/// Everything that is stored of each node, as text, by id.
using Portrait = std::map<NodeId, std::string>;
std::string describe(const protocol::SceneState& state, Slot slot, protocol::Detail detail);
Portrait portray(const protocol::SceneState& state, protocol::Detail detail = protocol::Detail::stored);

/// What a replica of a view must hold, worked out node by node.
Portrait portray_view(const protocol::SceneState& state, const std::vector<NodeId>& roots);

/// The state with its poses as a subscriber gets them in that encoding.
protocol::SceneState as_sent(const protocol::SceneState& state, Encoding encoding);

inline Batch batch(std::string_view json) { return parse_batch(json).value(); }

/// Batches of every kind of tree command and some of the scheduler's. Many are refused, at any command.
class RandomBatches {
public:
    explicit RandomBatches(unsigned seed) : random_{seed} {}

    Batch next(const protocol::SceneState& state);
    NodeId any_node(const protocol::SceneState& state);
    std::size_t below(std::size_t end) { return random_() % end; }

private:
    Command any_command(const protocol::SceneState& state);
    Properties any_properties();
    Vec3 any_vector();
    std::string any_name() { return "n" + std::to_string(below(40)); }

    std::mt19937 random_;
};

/// The far end of a link: it keeps what it is sent until it is told to read.
class TestPeer final : public Link, public std::enable_shared_from_this<TestPeer> {
public:
    void send(std::vector<Output> outputs) override;
    void close() override { closed = true; }

    /// Starts a new connection, keeping the replica and the identity.
    void connect(SceneOwner& owner);
    void disconnect();
    void tell(protocol::Message message) { owner_->receive(id_, std::move(message)); }
    /// These ask for the encoding, rate and compression of `wishes`.
    void watch(std::vector<NodeRef> view = {});
    void resume();

    /// Applies and acknowledges the deltas, calls `on_delta` after each, and moves other messages to `replies`.
    void read(const std::function<void()>& on_delta = {});
    /// Reads, and takes the replies of one type.
    template <class Reply>
    std::vector<Reply> take() {
        read();
        std::vector<Reply> taken;
        std::erase_if(replies, [&](const protocol::Message& reply) {
            if (std::holds_alternative<Reply>(reply)) taken.push_back(std::get<Reply>(reply));
            return std::holds_alternative<Reply>(reply);
        });
        return taken;
    }
    [[nodiscard]] Tree tree() { return Tree{replica, revision}; }

    std::string user = "tester";
    Rights rights;

    std::deque<Output> unread;
    std::size_t writes = 0;
    bool closed = false;
    std::vector<protocol::Message> replies;
    std::optional<protocol::Welcome> welcome;

    protocol::Subscribe wishes;
    protocol::Scene replica;
    std::optional<protocol::ResumePoint> resume_point;
    Revision revision{};
    std::vector<NodeId> roots;
    /// Of the last delta.
    std::vector<NodeChange> changes;
    std::vector<Event> events;
    bool events_missed = false;
    std::size_t chunks = 0;
    std::size_t delta_bytes = 0;

private:
    void take_frame(const protocol::Frame& frame, const std::function<void()>& on_delta);

    SceneOwner* owner_ = nullptr;
    ConnectionId id_{};
    protocol::Applier applier_{replica};
    protocol::DeltaReader reader_;
    std::vector<NodeId> next_roots_;
    std::uint64_t deltas_ = 0;
};

/// A SceneOwner on a simulated clock, with a journal that syncs only when told to.
struct Theatre {
    explicit Theatre(SceneSettings settings = {.clock = ClockKind::manual}, std::vector<Record> stored = {},
                     std::function<bool(TokenId)> token_lives = {});

    /// Does what the host does after each job.
    void run(std::chrono::milliseconds passed = {});
    void sync_journal();
    Result<Receipt> apply(const Batch& commands);
    /// A welcomed peer, and one that has also read its snapshot.
    std::shared_ptr<TestPeer> join();
    std::shared_ptr<TestPeer> subscribe(std::vector<NodeRef> roots = {}, protocol::Subscribe wishes = {});
    [[nodiscard]] const protocol::SceneState& state() const { return owner->authority().scene().state(); }

    Metrics metrics;
    Instant now{};
    std::vector<Record> journal;
    std::unique_ptr<SceneOwner> owner;
};

}  // namespace diorama::server
