// Records with a right checksum, and contents that no scene would have written.
#include <catch2/catch.hpp>
#include <limits>

#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {
namespace {

std::string refusal_of_forged(const Record& record) {
    const Status replayed = Authority{}.replay(record);
    REQUIRE(!replayed);
    CHECK(replayed.error().code == Errc::damaged);
    return replayed.error().message;
}

}  // namespace

TEST_CASE("a record that ties the root is damaged") {
    CHECK(refusal_of_forged({.tied = {NodeId{1}, root_id}}) == "it ties the root to a connection");
}

TEST_CASE("a record with a revision that no scene can reach is damaged") {
    CHECK(refusal_of_forged({.revision = Revision{UINT64_MAX}}) ==
          "it has a revision or an id that no scene can reach");
}

TEST_CASE("a record that reserves a revision which no scene can reach is damaged") {
    CHECK(refusal_of_forged({.reservation = Reservation{Revision{id_end}, 1, ClientId{1}}}) ==
          "it has a revision or an id that no scene can reach");
}

TEST_CASE("a scene stops at its last revision and can be opened again") {
    Theatre theatre{{.clock = ClockKind::manual}, {{.revision = Revision{id_end - 3}}}};
    Authority& scene = theatre.owner->authority();
    CHECK(theatre.apply(batch(R"([{"op": "create"}])")).value().revision == Revision{id_end - 2});
    theatre.sync_journal();
    CHECK_FALSE(scene.can_advance());

    Theatre reopened{{.clock = ClockKind::manual}, theatre.journal};
    CHECK(reopened.state().node_count == 1);
    CHECK(Authority{}.replay(reopened.owner->authority().checkpoint().rest));
}

TEST_CASE("a scene starts nothing after its last serial") {
    const Batch slide = batch(R"([{"op": "ensure", "path": "/a"},
        {"op": "run_action", "node": "a", "action": {"type": "move_by", "duration": 9, "value": [1, 0, 0]}}])");
    Theatre first;
    first.apply(slide).value();
    first.sync_journal();
    Authority scene;
    for (Record& record : first.journal) {
        record.scheduler.last_serial = Serial{id_end - 2};
        scene.replay(record).value();
    }
    scene.start(Authority::Keeping::nothing);

    REQUIRE(scene.apply(slide));
    CHECK(scene.apply(slide).error().code == Errc::limit_exceeded);
    CHECK(scene.restore(scene.checkpoint(), {}).error().code == Errc::limit_exceeded);
    CHECK(scene.checkpoint().rest.scheduler.last_serial == Serial{id_end - 1});
    CHECK(scene.apply(batch(R"([{"op": "create"}])")));
}

TEST_CASE("a record with an impossible clock is damaged") {
    using Limits = std::numeric_limits<double>;
    Record record;
    record.clock.time = GENERATE(-1.0, Limits::infinity(), Limits::quiet_NaN());
    CHECK(refusal_of_forged(record) == "its clock is negative, or is not finite");
}

}  // namespace diorama::server
