#include "tests/bench/stream/contenders.hpp"

#include <cmath>
#include <cstdlib>
#include <numbers>
#include <sstream>

#include "tests/bench/harness/harness.hpp"

namespace diorama::bench {
namespace {

/// The scene makes each orientation a unit again, which can move its last bit.
constexpr double rounding_degrees = 1e-4;
/// Colyseus moves its nodes in float64, and the workload in float32.
constexpr Tolerance peer_tolerance{.metres = 0.005, .degrees = 0.01};

std::string answer_of(testing::Process& process) {
    auto line = process.read_line();
    check(line.has_value(), "a server or its clients answer:\n" + process.err());
    return std::move(line).value_or("");
}

std::string ask(testing::Process& process, const std::string& question) {
    process.write(question + "\n");
    return answer_of(process);
}

void check_pose(Vec3 position, Quat orientation, const Workload::Body& expected, Tolerance tolerance) {
    const Vec3& p = expected.position;
    check(std::hypot(position.x - p.x, position.y - p.y, position.z - p.z) <= tolerance.metres,
          "a replica has the node's position");
    const auto chord = [&q = expected.orientation, &r = orientation](float sign) {
        return std::hypot(std::hypot(r.x - sign * q.x, r.y - sign * q.y), r.z - sign * q.z, r.w - sign * q.w);
    };
    const double degrees = 4 * std::asin(std::min(chord(1), chord(-1)) / 2) * 180 / std::numbers::pi;
    check(degrees <= tolerance.degrees + rounding_degrees, "a replica has the node's orientation");
}

std::string peer_script(std::string_view name) {
    const char* folder = std::getenv("DIORAMA_BENCH_COLYSEUS");
    check(folder != nullptr, "Colyseus is installed: run this through scripts/bench");
    return fmt::format("{}/{}", folder, name);
}

}  // namespace

NodeId create_nodes(Client& client, Workload& workload) {
    const NodeId first{client.mint_ids(workload.bodies().size()).value().first};
    workload.number_from(first);
    client.apply(workload.creation()).value();
    return first;
}

void check_replica(Client& client, const Workload& expected, Tolerance tolerance) {
    client.sync().value();
    client.read([&](const Tree& tree) {
        check(tree.size() == expected.bodies().size(), "a replica has every node");
        for (std::size_t index = 0; index < tree.size(); ++index) {
            const Node node = tree.find(Workload::name_of(index)).value();
            check_pose(node.pose().position, node.pose().orientation, expected.bodies()[index], tolerance);
        }
    });
}

DioramaServer::DioramaServer(std::size_t nodes, double tick_rate)
    : expected_{nodes},
      process_{testing::program_path("bench_stream_server"),
               {folder_.file("data"), std::to_string(nodes), std::to_string(tick_rate)}},
      port_{static_cast<std::uint16_t>(std::stoi(answer_of(process_)))} {
    auto options = client_options();
    options.create = SceneSettings{.tick_rate = tick_rate};
    options.subscribe = false;
    writer_ = Client::connect(options).value();
    process_.write(fmt::format("{}\n", raw(create_nodes(*writer_, expected_))));
}

ClientOptions DioramaServer::client_options(Encoding encoding) const {
    return {.server = fmt::format("127.0.0.1:{}", port_), .scene = "stream", .reconnect = false, .encoding = encoding};
}

void DioramaServer::start(Ticks ticks) {
    for (int tick = 0; tick < ticks.warm_up + ticks.measured; ++tick) expected_.advance();
    process_.write(fmt::format("{} {}\n", ticks.warm_up, ticks.measured));
}

DioramaServer::Outcome DioramaServer::finish() {
    double cpu_s = 0;
    Instant::rep first_due = 0;
    std::istringstream{answer_of(process_)} >> cpu_s >> first_due;
    return {cpu_s, Instant{Instant::duration{first_due}}};
}

DioramaServer::Outcome DioramaServer::run(Ticks ticks) {
    start(ticks);
    return finish();
}

ColyseusServer::ColyseusServer(std::size_t nodes, std::size_t clients)
    : expected_{nodes},
      server_{"node", {peer_script("server.js"), folder_.write("nodes.json", expected_.to_json())}},
      clients_{"node", {peer_script("clients.js"), answer_of(server_), std::to_string(clients)}} {
    check(answer_of(clients_) == "ready", "Colyseus's clients join");
}

double ColyseusServer::run(Ticks ticks) {
    for (int tick = 0; tick < ticks.warm_up + ticks.measured; ++tick) expected_.advance();
    ticks_ += ticks.warm_up + ticks.measured;
    const double cpu_s = std::stod(ask(server_, fmt::format("{} {}", ticks.warm_up, ticks.measured)));
    ask(clients_, fmt::format("await {}", ticks_));
    return cpu_s / ticks.measured;
}

double ColyseusServer::join() {
    double seconds = 0;
    std::size_t nodes = 0;
    std::istringstream{ask(clients_, "join")} >> seconds >> nodes;
    check(nodes == expected_.bodies().size(), "a Colyseus client joins with every node");
    return seconds;
}

double ColyseusServer::patch_bytes() { return std::stod(ask(clients_, "bytes")); }

void ColyseusServer::check_replica() {
    std::istringstream numbers{ask(clients_, "poses")};
    for (const auto& body : expected_.bodies()) {
        Vec3 p;
        Quat q;
        check(!(numbers >> p.x >> p.y >> p.z >> q.x >> q.y >> q.z >> q.w).fail(), "Colyseus's replica has every node");
        check_pose(p, q, body, peer_tolerance);
    }
}

}  // namespace diorama::bench
