#include "tests/simulation/plan.hpp"

namespace diorama::simulation {
namespace {

/// A large run costs as much as dozens of others, so it comes at a fixed interval, and no range of seeds lacks one.
constexpr std::uint64_t large_interval = 50;

void shrink_limits(Plan& plan, Random& random) {
    if (!random.one_in(3)) plan.remembered.moves = 2 + random.below(14);
    if (random.one_in(4)) plan.remembered.event_bytes = random.below(600);
    if (!random.one_in(4)) plan.remembered.window_deltas = static_cast<std::uint32_t>(1 + random.below(6));
    if (!random.one_in(4)) plan.journal.checkpoint_floor_bytes = 4000 + random.below(40'000);
    if (random.one_in(2)) plan.journal.retention.bytes = 8000 + random.below(60'000);
    if (random.one_in(4)) plan.journal.lag_bytes = 500 + random.below(4000);
    plan.journal.retry_delay_max = std::chrono::milliseconds{40};
    if (random.one_in(4)) plan.idle_time = std::chrono::milliseconds{10};
}

}  // namespace

Plan Plan::draw(std::uint64_t seed, Random& random) {
    Plan plan{.settings = {random.among({ClockKind::manual, ClockKind::realtime}), random.among({30.0, 60.0, 200.0})},
              .users = 2 + random.below(3),
              .steps = 30 + random.below(130),
              .large = seed % large_interval == 0,
              .schedules = random.one_in(2),
              .undoes = random.one_in(2)};
    shrink_limits(plan, random);
    for (std::size_t fault = 0; fault < fault_kinds; ++fault) plan.faults[fault] = !random.one_in(3);

    // A minute of ticks, or of looking for idle scenes, would cost more than all the rest.
    if (plan.settings.clock == ClockKind::realtime || plan.idle_time < std::chrono::seconds{1}) {
        plan.faults.reset(raw(Fault::silence));
    }
    if (plan.large) {
        plan.steps = 40;
        plan.settings.tick_rate = 30;
        plan.faults.set(raw(Fault::cut_in_first_snapshot)).set(raw(Fault::cut_in_later_snapshot));
        // Each new epoch brings every client another snapshot.
        plan.faults.set(raw(Fault::crash));
    }
    return plan;
}

}  // namespace diorama::simulation
