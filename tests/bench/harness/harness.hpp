// What every benchmark group shares: clocks, statistics, checks and the report.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace diorama::bench {

/// The calling thread's CPU time, and the wall time, that `work` takes.
double cpu_seconds(const std::function<void()>& work);
double wall_seconds(const std::function<void()>& work);

double percentile(std::vector<double> samples, double fraction);
inline double median(std::vector<double> samples) { return percentile(std::move(samples), 0.5); }

/// A figure counts only if the result is right, so a failed check ends the program.
void check(bool holds, std::string_view what);

class Report {
public:
    /// Takes the program's arguments: nothing, or --json.
    Report(int argc, const char* const* argv);

    /// `target` and `detail` are for people: "at least 10", "OGRE 210 ns a node".
    void add(std::string key, double figure, std::string target, std::string detail = {});
    /// Prints the table, and with --json a last line that maps each key to its figure.
    void print() const;

private:
    struct Row {
        std::string key;
        double figure;
        std::string target;
        std::string detail;
    };

    bool json_ = false;
    std::vector<Row> rows_;
};

}  // namespace diorama::bench
