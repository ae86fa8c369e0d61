#include "tests/simulation/historian.hpp"

#include "server/journal/timeline.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::simulation {

Historian::Past Historian::rebuild(bool oldest) {
    using server::journal::Series;
    const auto read = [&]() -> Result<Past> {
        DIORAMA_LET(timeline, server::journal::Timeline::open(mount_, daemon_.scene()));
        DIORAMA_LET(head, timeline.head());
        DIORAMA_LET(entry, timeline.first_from(Series::journal, oldest ? 0 : world_.random.below(head + 1)));
        if (!entry) return Past{};
        server::Authority scene;
        DIORAMA_TRY(timeline.replay(entry->key.position, scene));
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
