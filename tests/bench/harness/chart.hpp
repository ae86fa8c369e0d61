// Draws a report as SVG.
#pragma once

#include <span>

#include "tests/bench/harness/harness.hpp"

namespace diorama::bench {

/// Three significant digits, and never an exponent.
std::string figure_text(double figure);

/// A bar for each row that has a target, on a scale where every target is at the same line.
std::string draw_chart(std::span<const Row> rows);

}  // namespace diorama::bench
