#include <catch2/catch.hpp>
#include <cstdlib>
#include <set>

#include "protocol/delta/rows.hpp"
#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {
namespace {

using protocol::Detail;
using protocol::SceneState;

unsigned seed_count() { return std::getenv("DIORAMA_LONG_TESTS") ? 400 : 8; }

/// A subscriber that checks each delta against the scene as it was at that revision.
struct Witness {
    void check(const std::map<Revision, SceneState>& history) {
        const SceneState& truth = history.at(peer->revision);
        const Portrait expected = portray_view(as_sent(truth, peer->wishes.encoding), peer->roots);
        REQUIRE(portray(peer->replica.state(), Detail::shared) == expected);
        std::set<NodeId> alive;
        for (const Slot slot : truth.subtree(root_slot)) alive.insert(truth.ids[slot]);
        for (const NodeChange& change : peer->changes) {
            if (change.kind == NodeChange::Kind::created) REQUIRE(told.insert(change.node).second);
            if (change.kind != NodeChange::Kind::left && change.kind != NodeChange::Kind::destroyed) continue;
            REQUIRE(told.erase(change.node) == 1);
            REQUIRE(alive.contains(change.node) == (change.kind == NodeChange::Kind::left));
        }
        REQUIRE(told.size() + 1 == expected.size());
    }

    std::shared_ptr<TestPeer> peer;
    std::set<NodeId> told{};
    int stalled_for = 0;
};

Portrait replayed(const std::vector<Record>& records) {
    Authority copy;
    for (const Record& record : records) copy.replay(record).value();
    return portray(copy.scene().state());
}

}  // namespace

TEST_CASE("every replica equals its view of the scene through stalls and reconnects and changing views") {
    const unsigned seed = GENERATE(range(0U, seed_count()));
    INFO("seed " << seed);
    RandomBatches random{seed};
    Theatre theatre;
    Authority& scene = theatre.owner->authority();
    std::map<Revision, SceneState> history;
    std::vector<Checkpoint> checkpoints;
    std::vector<Witness> witnesses(6);
    for (std::size_t index = 0; index < witnesses.size(); ++index) {
        // Each encoding has a witness of every delta, and one with a rate.
        protocol::Subscribe wishes{.encoding = static_cast<Encoding>((seed + index) % 3),
                                   .compress = random.below(2) == 0};
        if (index >= 3) wishes.rate = 2 + random.below(20);
        witnesses[index].peer = theatre.subscribe({}, wishes);
    }
    const auto settle = [&] {
        history.try_emplace(scene.revision(), theatre.state());
        theatre.run(std::chrono::milliseconds{10});
    };

    for (int round = 0; round < 400; ++round) {
        if (random.below(6) == 0) {
            scene.tick(0.15);
        } else if (random.below(40) == 0) {
            checkpoints.push_back(scene.checkpoint());
            scene.restore(checkpoints[random.below(checkpoints.size())], {}).value();
        } else {
            static_cast<void>(scene.apply(random.next(theatre.state())));
        }
        settle();
        Witness& chosen = witnesses[1 + random.below(witnesses.size() - 1)];
        if (const auto choice = random.below(30); choice == 0 && chosen.stalled_for <= 0) {
            chosen.stalled_for = static_cast<int>(random.below(250));
        } else if (choice < 3) {
            chosen.peer->disconnect();
            chosen.peer->connect(*theatre.owner);
            chosen.peer->resume();
        } else if (choice < 7) {
            std::vector<NodeRef> roots(random.below(4));
            for (NodeRef& root : roots) root = random.any_node(theatre.state());
            chosen.peer->watch(roots);
        }
        settle();
        for (Witness& witness : witnesses) {
            if (--witness.stalled_for < 0) witness.peer->read([&] { witness.check(history); });
        }
    }
    for (Witness& witness : witnesses) {
        witness.peer->tell(protocol::Sync{});
        for (int pass = 0; pass < 2; ++pass) {
            settle();
            witness.peer->read([&] { witness.check(history); });
        }
        CHECK(witness.peer->revision == scene.revision());
        const auto events = std::ranges::count(witness.peer->events, EventKind::custom, &Event::kind);
        CHECK(events == std::ranges::count(witnesses.front().peer->events, EventKind::custom, &Event::kind));
    }
    CHECK(theatre.metrics.snapshots_sent.value() == witnesses.size());
}

TEST_CASE("a refused batch changes nothing and a record redoes and undoes an applied one") {
    const unsigned seed = GENERATE(range(0U, seed_count()));
    INFO("seed " << seed);
    RandomBatches random{seed};
    Theatre theatre;
    Authority& scene = theatre.owner->authority();
    std::array<int, 2> outcomes{};
    for (int round = 0; round < 250; ++round) {
        if (round % 4 == 0) scene.tick(0.15);
        if (round % 9 == 0) {
            static_cast<void>(
                scene.apply({op::Scale{random.any_node(theatre.state()), Vec3{1.1}}}, {.transient = true}));
        }
        const Portrait before = portray(theatre.state());
        const Revision revision = scene.revision();
        const bool applied = static_cast<bool>(theatre.apply(random.next(theatre.state())));
        ++outcomes.at(applied ? 1 : 0);
        REQUIRE(raw(scene.revision()) == raw(revision) + (applied ? 1 : 0));
        if (!applied) {
            REQUIRE(portray(theatre.state()) == before);
            continue;
        }
        protocol::Changes whole;
        for (const Slot slot : theatre.state().subtree(root_slot))
            protocol::add_whole(whole, theatre.state(), slot, Detail::stored);
        protocol::Scene undone;
        protocol::Applier{undone, Detail::stored}.apply(whole).value();
        protocol::Applier{undone, Detail::stored}.apply(theatre.journal.back().before).value();
        REQUIRE(portray(undone.state()) == before);
    }
    CHECK(replayed(theatre.journal) == portray(theatre.state()));
    CHECK(std::ranges::min(outcomes) > 20);
}

}  // namespace diorama::server
