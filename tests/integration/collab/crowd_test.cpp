// Many optimistic clients on a bad network.
#include <atomic>
#include <list>
#include <map>

#include "tests/integration/collab/workshop.hpp"

namespace diorama::testing {
namespace {

using namespace std::chrono_literals;

/// A copy of a tree that is kept from nothing but what a listener is told, as a user interface would be.
class Mirror {
public:
    void follow(Client& client) {
        client.read([&](const Tree& tree) {
            copy(tree.root(), everything);
            for (const Node& node : tree.nodes()) copy(node, everything);
            client.on_change([this](const Tree& changed, const NodeChange& change) { hear(changed, change); });
        });
    }

    /// Empty if it equals the tree, and every change so far made sense.
    [[nodiscard]] std::string difference(const Tree& tree) const {
        if (!fault_.empty()) return fault_;
        auto nodes = tree.nodes();
        nodes.push_back(tree.root());
        if (nodes.size() != copies_.size()) return "the numbers of nodes differ";
        for (const Node& node : nodes) {
            Copy present;
            fill(present, node, everything);
            const auto known = copies_.find(node.id());
            if (known == copies_.end() || known->second != present) return "stale: " + node.to_json();
            if (known_children(node.id()) != children_of(node)) return "out of order under " + node.to_json();
        }
        return "";
    }

private:
    static constexpr NodeChange::Parts everything{true, true, true, true, true, true, true, true, true};

    struct Copy {
        std::optional<NodeId> parent{};
        std::string name{};
        Pose pose{};
        Attributes attributes{};
        Metadata metadata{};
        std::vector<Entity> entities{};

        bool operator==(const Copy&) const = default;
    };

    static std::vector<NodeId> children_of(const Node& node) {
        std::vector<NodeId> ids;
        for (const Node& child : node.children()) ids.push_back(child.id());
        return ids;
    }

    [[nodiscard]] std::vector<NodeId> known_children(NodeId parent) const {
        auto ids = orders_.contains(parent) ? orders_.at(parent) : std::vector<NodeId>{};
        std::erase_if(ids, [&](NodeId id) { return !copies_.contains(id) || copies_.at(id).parent != parent; });
        return ids;
    }

    static void fill(Copy& copy, const Node& node, NodeChange::Parts what) {
        if (const auto parent = node.parent(); parent && what.parent) copy.parent = parent->id();
        if (what.name) copy.name = node.name();
        if (what.position) copy.pose.position = node.pose().position;
        if (what.orientation) copy.pose.orientation = node.pose().orientation;
        if (what.scale) copy.pose.scale = node.pose().scale;
        if (what.attributes) copy.attributes = node.attributes();
        if (what.metadata) copy.metadata = node.metadata();
        if (what.entities) copy.entities = node.entities();
    }

    void copy(const Node& node, NodeChange::Parts what) {
        fill(copies_[node.id()], node, what);
        const auto parent = node.parent();
        if (parent && (what.parent || what.order || what.attributes)) orders_[parent->id()] = children_of(*parent);
    }

    void hear(const Tree& tree, const NodeChange& change) {
        using Kind = NodeChange::Kind;
        const auto node = tree.find(change.node);
        if (copies_.contains(change.node) == (change.kind == Kind::created) ||
            !node != (change.kind == Kind::destroyed)) {
            fault_ = std::string{"senseless: "}
                         .append(to_string(change.kind))
                         .append(" " + std::to_string(raw(change.node)));
        } else if (node) {
            copy(*node, change.kind == Kind::created ? everything : change.what);
        } else {
            copies_.erase(change.node);
        }
    }

    std::map<NodeId, Copy> copies_;
    std::map<NodeId, std::vector<NodeId>> orders_;
    std::string fault_;
};

struct Member {
    Member(const Workshop& workshop, int number)
        : proxy{workshop.daemon.port()}, client{workshop.person("user" + std::to_string(number), &proxy)} {
        proxy.delay(4ms);
        mirror.follow(client);
    }

    [[nodiscard]] std::string mirror_difference() const {
        return client.read([&](const Tree& tree) { return mirror.difference(tree); });
    }

    /// `tally` counts the batch if it is applied.
    void send(Batch batch, std::atomic<int>& tally, Gesture gesture = {}) {
        ++unanswered;
        const auto count = [this, &tally](const Result<Receipt>& outcome) {
            tally += outcome ? 1 : 0;
            --unanswered;
        };
        client.submit(std::move(batch), {.on_durable = count, .gesture = gesture}).value();
    }

    Proxy proxy;
    Mirror mirror;
    std::atomic<int> unanswered = 0;
    Client client;
};

int crowd_rounds(int quick) { return std::getenv("DIORAMA_LONG_TESTS") != nullptr ? 5 * quick : quick; }

TEST_CASE_METHOD(Workshop, "20 clients that edit and undo and reconnect through a delaying proxy all converge") {
    std::atomic<int> edits = 0;
    std::atomic<int> reversals = 0;
    std::list<Member> crowd;
    for (int number = 0; number < 20; ++number) crowd.emplace_back(*this, number);
    const auto first_revision = crowd.front().client.sync().value();

    std::mt19937 random{7};
    for (int round = 0; round < crowd_rounds(40); ++round) {
        for (Member& member : crowd) {
            // A few batches stay on their way, so that predictions overlap with each other and with deltas.
            REQUIRE(wait_until([&] { return member.unanswered < 4; }));
            REQUIRE(member.mirror_difference() == "");
            const auto choice = random() % 40;
            if (choice == 0) member.proxy.cut();
            if (choice == 1) member.proxy.cut_after(random() % 300);
            if (choice >= 34) {
                member.send({choice >= 38 ? Command{op::Redo{}} : Command{op::Undo{}}}, reversals);
            } else {
                member.send(random_batch(member.client, random), edits, Gesture{choice % 3});
            }
        }
    }
    for (Member& member : crowd) member.client.flush().value();
    for (Member& member : crowd) {
        CHECK(difference(member.client) == "");
        CHECK(member.mirror_difference() == "");
    }
    // Each batch that was acknowledged took one revision, and nothing else took any.
    CHECK(raw(crowd.front().client.sync().value()) - raw(first_revision) == std::uint64_t(edits + reversals));
    CHECK(edits > 100);
    CHECK(reversals > 10);
    CHECK(daemon.metric("diorama_resumes_total") > 5);
}

TEST_CASE_METHOD(Workshop, "a relative move is never shown twice or dropped across cuts and a crash") {
    std::atomic<int> applied = 0;
    float last_heard = 0;
    Member ada{*this, 0};
    auto bob = person("bob");
    const NodeId crate = id_of(ada.client, "crate");
    ada.client.on_change([&](const Tree& tree, const NodeChange& change) {
        if (change.node != crate) return;
        const float x = tree.find(crate)->pose().position.x;
        if (x <= std::exchange(last_heard, x)) log.add("went back or stood still at " + std::to_string(x));
    });

    std::mt19937 random{11};
    const int moves = crowd_rounds(150);
    for (int count = 1; count <= moves; ++count) {
        REQUIRE(wait_until([&] { return ada.unanswered < 12; }));
        ada.send(nudge(crate), applied);
        bob.submit(nudge("shelf")).value();
        if (random() % 15 == 0) ada.proxy.cut_after(random() % 200);
        if (count == moves / 2) {
            daemon.kill();
            daemon.start();
        }
        REQUIRE(position_of(ada.client, crate).x == static_cast<float>(count));
    }
    ada.client.flush().value();
    bob.flush().value();
    CHECK(difference(ada.client) == "");
    CHECK(position_of(ada.client, crate).x == static_cast<float>(moves));
    CHECK(log.lines() == Lines{});
    CHECK(applied == moves);
}

}  // namespace
}  // namespace diorama::testing
