#include "tests/simulation/historian.hpp"

#include "server/journal/timeline.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::simulation {

Historian::Historian(World& world, Disk& disk, Ledger& ledger, Witness& witness, Daemon& daemon)
    : world_{world}, mount_{disk, false}, ledger_{ledger}, witness_{witness}, daemon_{daemon} {
    disk.watch([this](const server::store::Entry& record) { follow(record); });
}

void Historian::follow(const server::store::Entry& record) {
    // A commit that was made, and said to have failed, comes again.
    if (record.key.position <= followed_ || world_.failure) return;
    if (record.key.position != ++followed_) return world_.fail("the journal lacks record {}", followed_);
    const Revision before = follower_.revision();
    auto timeline = server::journal::Timeline::open(mount_, record.key.scene);
    const auto applied = timeline ? timeline->apply(record, follower_) : timeline.error();
    if (!applied) return world_.fail("record {} cannot be replayed: {}", followed_, applied.error().message);
    world_.tally.add(Sighting::record_replayed);
    if (follower_.revision() != before) witness_.check_rebuilt(follower_);
}

Historian::Past Historian::rebuild(bool oldest) {
    using server::journal::Series;
    const auto read = [&]() -> Result<Past> {
        DIORAMA_LET(timeline, server::journal::Timeline::open(mount_, daemon_.scene()));
        DIORAMA_LET(head, timeline.head());
        DIORAMA_LET(entry, timeline.first_from(Series::journal, oldest ? 0 : world_.random.below(head + 1)));
        if (!entry) return Past{};
        server::Authority scene;
        DIORAMA_TRY(timeline.replay(entry->key.position, scene));
        world_.tally.add(Sighting::history_rebuilt);
        return Past{witness_.check_rebuilt(scene), std::make_shared<server::Checkpoint>(scene.checkpoint())};
    };
    const auto past = read();
    if (!past) world_.fail("history cannot be rebuilt: {}", past.error().message);
    return past ? *past : Past{};
}

void Historian::check_history() {
    rebuild(true);
    rebuild(false);
}

void Historian::restore() {
    const Past past = rebuild(false);
    if (past.version == nullptr) return;
    const auto restore = [&witness = witness_, past](server::Authority& scene) {
        witness.expect_restore(past.version);
        auto receipt = scene.restore(*past.scene, {.author = "operator"});
        witness.expect_restore(nullptr);
        return receipt;
    };
    const auto durable = [&ledger = ledger_](const Result<Receipt>& receipt) {
        if (receipt) ledger.promise(receipt->revision);
    };
    daemon_.with_scene([restore, durable](server::SceneOwner& owner) { owner.write(restore, durable); });
}

}  // namespace diorama::simulation
