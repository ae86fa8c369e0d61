#include "tests/simulation/world.hpp"

namespace diorama::simulation {
namespace {

double seconds_in(Duration time) { return std::chrono::duration<double>{time}.count(); }

}  // namespace

World::World(const Options& given)
    : options{given},
      random{given.seed},
      plan{Plan::draw(given.seed, random)},
      loop{random, [this] { return lateness(); }} {}

bool World::strikes(Fault fault, std::uint64_t one_in) {
    if (!faulty || !plan.faults[raw(fault)] || !random.one_in(one_in)) return false;
    tally.add(fault);
    note("fault: {}", to_string(fault));
    return true;
}

void World::trace(std::string_view line) const {
    if (!failure) options.trace(fmt::format("{:10.6f}  {}", seconds_in(loop.elapsed()), line));
}

void World::fail_with(std::string_view reason) {
    note("FAILED: {}", reason);
    failure = fmt::format("at {:.6f} s, {}", seconds_in(loop.elapsed()), reason);
}

Duration World::lateness() {
    return strikes(Fault::late_thread, 60) ? random.between(2ms, 50ms) : random.between(1us, 200us);
}

}  // namespace diorama::simulation
