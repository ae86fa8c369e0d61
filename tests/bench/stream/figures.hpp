// The rows of the stream benchmark.
#pragma once

#include "tests/bench/harness/harness.hpp"

namespace diorama::bench {

/// A timing is the median of this many rounds, which alternate with those that it is compared with.
inline constexpr int rounds = 5;

// costs.cpp
void measure_bytes(Report& report);
void measure_ticks(Report& report, std::size_t clients, Target target);
void measure_join(Report& report);
void measure_ingest(Report& report);

// delivery.cpp
void measure_audience(Report& report);
void measure_latency(Report& report);

}  // namespace diorama::bench
