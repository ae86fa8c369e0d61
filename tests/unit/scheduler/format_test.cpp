#include "protocol/codec/flat.hpp"
#include "server/scheduler/action_types.hpp"
#include "server/scheduler/scheduler_descriptions.hpp"
#include "tests/unit/codec/schema_check.hpp"
#include "tests/unit/scheduler/world.hpp"

namespace diorama::server {

std::string stored_bytes(const SchedulerChanges& changes) {
    const protocol::Frame frame = protocol::write_flat(changes, "TEST");
    return {frame.bytes().begin(), frame.bytes().end()};
}

SchedulerChanges reread(const SchedulerChanges& changes) {
    return protocol::read_flat<SchedulerChanges>(protocol::write_flat(changes, "TEST").bytes(), "TEST").value();
}

TEST_CASE("the stored state matches its schema") {
    CHECK(protocol::SchemaCheck{"scheduler"}.faults<SchedulerChanges>("diorama.fb.SchedulerChanges") == Names{});
}

TEST_CASE("the table of action types follows the enum") {
    REQUIRE(action_types.size() == protocol::enum_names<ActionType>.size());
    for (std::size_t type = 0; type < action_types.size(); ++type) {
        CHECK(action_types[type].name == protocol::enum_names<ActionType>[type]);
    }
}

TEST_CASE("the words of an action lie as the schema says") {
    using namespace action;
    World world;
    world.apply("{'op':'set','node':'a','position':[1,2,3],'skew':[5,6]}");
    world.run(repeat(3, sequence({delay(1), spawn({hide(), move_to(2, {5, 2, 3}), skew_by(2, {1, 1})})})));
    world.tick(2);
    const std::vector<double> owed{0, 0, 0}, iterations{0}, cursor{1, 1}, finished{1, 0, 0};
    const std::vector<double> move{2, 0, 0, 1, 2, 3}, skew{5, 6};
    std::vector<double> expected;
    for (const auto& words : {owed, iterations, cursor, finished, move, skew}) {
        expected.insert(expected.end(), words.begin(), words.end());
    }
    CHECK(world.authority.scheduler().whole().actions.words == expected);
}

}  // namespace diorama::server
