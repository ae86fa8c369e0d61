#include "tests/bench/harness/harness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <fstream>

#include "tests/bench/harness/chart.hpp"

namespace diorama::bench {
namespace {

double seconds_on(clockid_t clock, const std::function<void()>& work) {
    timespec start{};
    timespec end{};
    clock_gettime(clock, &start);
    work();
    clock_gettime(clock, &end);
    return static_cast<double>(end.tv_sec - start.tv_sec) + 1e-9 * static_cast<double>(end.tv_nsec - start.tv_nsec);
}

}  // namespace

double cpu_seconds(const std::function<void()>& work) { return seconds_on(CLOCK_THREAD_CPUTIME_ID, work); }
double wall_seconds(const std::function<void()>& work) { return seconds_on(CLOCK_MONOTONIC, work); }

double percentile(std::vector<double> samples, double fraction) {
    check(!samples.empty(), "there are samples");
    std::ranges::sort(samples);
    return samples[std::lround(fraction * static_cast<double>(samples.size() - 1))];
}

void check(bool holds, std::string_view what) {
    if (holds) return;
    fmt::print(stderr, "check failed: {}\n", what);
    std::abort();
}

std::string Target::text() const {
    return kind == Kind::none ? "none" : fmt::format("at {} {:.7g}", kind == Kind::at_most ? "most" : "least", bound);
}

Report::Report(int argc, const char* const* argv) {
    for (int index = 1; index < argc; ++index) {
        const std::string_view argument = argv[index];
        if (argument == "--json") {
            json_ = true;
        } else if (argument == "--chart" && index + 1 < argc) {
            chart_file_ = argv[++index];
        } else if (argument.starts_with('-')) {
            fmt::print(stderr, "usage: {} [--json] [--chart FILE] [KEY...]\n", argv[0]);
            std::exit(2);
        } else {
            wanted_.emplace_back(argument);
        }
    }
}

bool Report::wants(std::initializer_list<std::string_view> keys) const {
    return wanted_.empty() || std::ranges::find_first_of(wanted_, keys) != wanted_.end();
}

void Report::add(std::string key, double figure, Target target, std::string detail) {
    rows_.push_back({std::move(key), figure, target, std::move(detail)});
}

void Report::print() const {
    fmt::print("{:<20} {:>10}  {:<17} {}\n", "key", "figure", "target", "detail");
    std::string json;
    for (const Row& row : rows_) {
        fmt::print("{:<20} {:>10}  {:<17} {}\n", row.key, figure_text(row.figure), row.target.text(), row.detail);
        json += fmt::format(R"({}"{}":{:.6g})", json.empty() ? "" : ",", row.key, row.figure);
    }
    if (json_) fmt::print("{{{}}}\n", json);
    if (!chart_file_.empty()) check(!(std::ofstream{chart_file_} << draw_chart(rows_)).fail(), "the chart is written");
    for (const std::string& key : wanted_) {
        check(std::ranges::count(rows_, key, &Row::key) > 0, fmt::format("this group has the key {}", key));
    }
}

}  // namespace diorama::bench
