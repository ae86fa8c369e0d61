#include "tests/bench/harness/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace diorama::bench {
namespace {

constexpr int chart_width = 760;
constexpr int heading_height = 46;
constexpr int row_height = 26;
constexpr int bars_left = 150;
/// The length of a bar that just meets its target.
constexpr int target_length = 130;
/// Longer bars are cut, so that one wide margin does not flatten the rest.
constexpr double widest_margin = 3;

std::string draw_bar(const Row& row, int top) {
    const double margin = row.target.margin(row.figure);
    const double length = std::clamp(margin, 0.0, widest_margin) * target_length;
    return fmt::format(R"(<text x="{0}" y="{1}" text-anchor="end">{2}</text>)"
                       R"(<rect x="{3}" y="{4}" width="{5:.0f}" height="18" rx="2" fill="{6}"/>)"
                       R"(<text x="{7:.0f}" y="{1}"><tspan font-weight="bold">{8}</tspan> ({9})</text>)"
                       "\n",
                       bars_left - 10, top + 14, row.key, bars_left, top, length, margin >= 1 ? "#3b82c4" : "#d9822b",
                       bars_left + std::max<double>(length, target_length) + 8, figure_text(row.figure),
                       row.target.text());
}

}  // namespace

std::string figure_text(double figure) {
    if (!std::isfinite(figure) || figure == std::round(figure)) return fmt::format("{:.0f}", figure);
    return fmt::format("{:.{}f}", figure, std::max(0, 2 - static_cast<int>(std::floor(std::log10(std::abs(figure))))));
}

std::string draw_chart(std::span<const Row> rows) {
    std::string bars;
    int bottom = heading_height;
    for (const Row& row : rows) {
        if (row.target.kind == Target::Kind::none) continue;
        bars += draw_bar(row, bottom);
        bottom += row_height;
    }
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
        R"(font-family="sans-serif" font-size="13" fill="#222">)"
        "\n"
        R"(<rect width="{0}" height="{1}" fill="#fff"/>)"
        R"(<text x="{2}" y="18">Each figure against its target. Longer is better, and bars stop at {3} times.</text>)"
        "\n{4}"
        R"(<path d="M{5} 40V{6}" stroke="#222" stroke-dasharray="3 3"/>)"
        R"(<text x="{5}" y="36" text-anchor="middle" font-size="11">target</text>)"
        "\n</svg>\n",
        chart_width, bottom + 6, bars_left, widest_margin, bars, bars_left + target_length, bottom);
}

}  // namespace diorama::bench
