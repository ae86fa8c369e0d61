#include <cstdio>
#include <exception>

#include "tests/bench/store/figures.hpp"

int main(int argc, char** argv) {
    try {
        diorama::bench::Report report{argc, argv};
        diorama::bench::measure_reopening(report);
        diorama::bench::measure_ticks(report);
        report.print();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "bench_store: %s\n", error.what());
        return 1;
    }
}
