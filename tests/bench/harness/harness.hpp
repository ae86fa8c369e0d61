// What every benchmark group shares: clocks, statistics, checks and the report.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace diorama::bench {

/// The calling thread's CPU time, and the wall time, that `work` takes.
double cpu_seconds(const std::function<void()>& work);
double wall_seconds(const std::function<void()>& work);

double percentile(std::vector<double> samples, double fraction);
inline double median(std::vector<double> samples) { return percentile(std::move(samples), 0.5); }

/// A figure counts only if the result is right, so a failed check ends the program.
void check(bool holds, std::string_view what);

struct Target {
    enum class Kind : std::uint8_t { none, at_least, at_most };
    Kind kind = Kind::none;
    double bound = 0;

    /// "at least 10", or "none".
    [[nodiscard]] std::string text() const;
    /// How many times better than the bound a figure is. Below 1, it misses.
    [[nodiscard]] double margin(double figure) const { return kind == Kind::at_most ? bound / figure : figure / bound; }
};

inline Target at_least(double bound) { return {Target::Kind::at_least, bound}; }
inline Target at_most(double bound) { return {Target::Kind::at_most, bound}; }

struct Row {
    std::string key;
    double figure = 0;
    Target target{};
    /// For people: "17 ns a node, OGRE 210".
    std::string detail{};
};

class Report {
public:
    /// Takes the program's arguments: --json, --chart FILE, and the keys to measure, which are all by default.
    Report(int argc, const char* const* argv);

    /// Whether any of these keys was asked for.
    [[nodiscard]] bool wants(std::initializer_list<std::string_view> keys) const;
    void add(std::string key, double figure, Target target, std::string detail = {});
    /// Prints the table, and with --json a last line that maps each key to its figure. With --chart, draws it too.
    void print() const;

private:
    bool json_ = false;
    std::string chart_file_;
    std::vector<std::string> wanted_;
    std::vector<Row> rows_;
};

}  // namespace diorama::bench
