#include "tests/bench/harness/harness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>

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

Report::Report(int argc, const char* const* argv) : json_{argc == 2 && std::string_view{argv[1]} == "--json"} {
    if (argc == 1 || json_) return;
    fmt::print(stderr, "usage: {} [--json]\n", argv[0]);
    std::exit(2);
}

void Report::add(std::string key, double figure, std::string target, std::string detail) {
    rows_.push_back({std::move(key), figure, std::move(target), std::move(detail)});
}

void Report::print() const {
    fmt::print("{:<18} {:>9}  {:<14} {}\n", "key", "figure", "target", "detail");
    std::string json;
    for (const Row& row : rows_) {
        fmt::print("{:<18} {:>9.4g}  {:<14} {}\n", row.key, row.figure, row.target, row.detail);
        json += fmt::format(R"({}"{}":{:.5g})", json.empty() ? "" : ",", row.key, row.figure);
    }
    if (json_) fmt::print("{{{}}}\n", json);
}

}  // namespace diorama::bench
