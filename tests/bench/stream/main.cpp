// Streaming, beside Colyseus. docs/performance.md gives the method.
#include "server/net/network.hpp"
#include "tests/bench/stream/figures.hpp"

int main(int argc, char** argv) {
    using namespace diorama::bench;
    Report report{argc, argv};
    diorama::server::raise_descriptor_limit();

    if (report.wants({"packed_bytes", "quantised_bytes"})) measure_bytes(report);
    if (report.wants({"tick_1_x"})) measure_ticks(report, 1, at_least(15));
    if (report.wants({"tick_100_x"})) measure_ticks(report, 100, at_least(4));
    if (report.wants({"join_x"})) measure_join(report);
    if (report.wants({"clients_30hz"})) measure_audience(report);
    if (report.wants({"ingest_per_s"})) measure_ingest(report);
    if (report.wants({"latency_ticks", "stalled_slowdown"})) measure_latency(report);
    report.print();
}
