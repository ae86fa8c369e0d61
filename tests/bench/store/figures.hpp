// The store's two figures.
#pragma once

#include "tests/bench/harness/harness.hpp"

namespace diorama::bench {

void measure_reopening(Report& report);
void measure_ticks(Report& report);

}  // namespace diorama::bench
