// The transforms group: a million named nodes, beside OGRE.

#include <fmt/core.h>

#include <algorithm>
#include <diorama/client.hpp>
#include <glm/ext/matrix_relational.hpp>
#include <thread>

#include "tests/bench/harness/harness.hpp"
#include "tests/bench/transforms/workload.hpp"
#include "tests/support/daemon.hpp"

namespace diorama::bench {
namespace {

constexpr Number node_count = 1'000'000;
constexpr int repeats = 7;
constexpr std::size_t leaves_edited = 20'000;
constexpr std::array<std::string_view, 3> edit_names{"create", "reparent", "destroy"};

Number fan_out_8(Number node) { return (node - 1) / 8; }

/// Nanoseconds an item, from interleaved repeats.
struct Samples {
    std::vector<double> ours;
    std::vector<double> ogre;

    [[nodiscard]] double ratio() const { return median(ogre) / median(ours); }
    [[nodiscard]] std::string detail(std::string_view item) const {
        return fmt::format("{:.1f} ns {}, OGRE {:.0f}", median(ours), item, median(ogre));
    }
};

class Race {
public:
    Race() { edit_both(work_.build(node_count, fan_out_8)); }

    Samples all_dirty() {
        return propagation([&] { return work_.nodes(); });
    }
    Samples sparse() {
        return propagation([&] { return work_.random_leaves(node_count / 100); });
    }
    void churn() { edit_both(work_.churn(200'000)); }

    std::array<Samples, 3> edits() {
        std::array<Samples, 3> samples;
        for (int repeat = 0; repeat < repeats; ++repeat) {
            const auto phases = work_.leaf_lives(leaves_edited, node_count);
            for (std::size_t phase = 0; phase < phases.size(); ++phase) {
                measure(samples[phase], leaves_edited, [&](Graph& graph) { return graph.edit(phases[phase]); });
                std::vector<Number> leaves;
                for (const Edit& edit : phases[phase]) {
                    if (edit.kind != Edit::Kind::destroy) leaves.push_back(edit.node);
                }
                for (Graph* graph : {ours_.get(), ogre_.get()}) graph->propagate(leaves);
                check_agreement(leaves);
            }
        }
        return samples;
    }

private:
    void edit_both(const std::vector<Edit>& edits) {
        ours_->edit(edits);
        ogre_->edit(edits);
    }

    void measure(Samples& samples, std::size_t items, const std::function<double(Graph&)>& seconds) {
        samples.ours.push_back(seconds(*ours_) * 1e9 / static_cast<double>(items));
        samples.ogre.push_back(seconds(*ogre_) * 1e9 / static_cast<double>(items));
    }

    Samples propagation(const std::function<std::vector<Number>()>& choose) {
        Samples samples;
        for (int repeat = 0; repeat < repeats; ++repeat) {
            const auto nodes = choose();
            const auto poses = work_.poses(nodes.size());
            measure(samples, nodes.size(), [&](Graph& graph) {
                graph.set_poses(nodes, poses);
                return graph.propagate(nodes);
            });
            check_agreement(nodes);
        }
        return samples;
    }

    void check_agreement(const std::vector<Number>& nodes) {
        for (const Number node : nodes) {
            check(glm::all(glm::equal(ours_->world(node), ogre_->world(node), 1e-3F)),
                  "world matrices agree with OGRE's");
        }
    }

    Workload work_;
    std::unique_ptr<Graph> ours_ = make_diorama_graph();
    std::unique_ptr<Graph> ogre_ = make_ogre_graph();
};

void add_races(Report& report) {
    Race race;
    const Samples all_dirty = race.all_dirty();
    report.add("all_dirty_x", all_dirty.ratio(), at_least(10), all_dirty.detail("a node"));
    const Samples sparse = race.sparse();
    report.add("sparse_x", sparse.ratio(), at_least(5), sparse.detail("a leaf"));

    const auto edits = race.edits();
    std::string detail;
    for (std::size_t phase = 0; phase < edits.size(); ++phase) {
        detail +=
            fmt::format("{}{}", phase == 0 ? "" : "; ", edits[phase].detail(fmt::format("a {}", edit_names[phase])));
    }
    report.add("edit_x", std::ranges::min(edits, {}, &Samples::ratio).ratio(), at_least(2), detail);

    race.churn();
    const Samples churned = race.all_dirty();
    report.add("churned_x", churned.ratio(), at_least(8), churned.detail("a node"));
}

void add_threads(Report& report) {
    const unsigned threads = std::thread::hardware_concurrency();
    const std::array graphs{make_diorama_graph(), make_diorama_graph(threads)};
    Workload work;
    const auto edits = work.build(node_count, fan_out_8);
    for (const auto& graph : graphs) graph->edit(edits);
    const auto nodes = work.nodes();
    std::array<std::vector<double>, 2> seconds;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const auto poses = work.poses(nodes.size());
        for (std::size_t side = 0; side < graphs.size(); ++side) {
            graphs[side]->set_poses(nodes, poses);
            seconds[side].push_back(wall_seconds([&] { graphs[side]->propagate(nodes); }));
        }
    }
    for (const Number node : nodes) check(graphs[0]->world(node) == graphs[1]->world(node), "threads change no bit");
    report.add("threaded_x", median(seconds[0]) / median(seconds[1]), {},
               fmt::format("all dirty in {:.1f} ms of wall time on {} threads, {:.1f} on one", median(seconds[1]) * 1e3,
                           threads, median(seconds[0]) * 1e3));
}

/// A tree of one shape and size, and the seconds that each of a leaf's edits takes in it, propagation included.
struct Specimen {
    Specimen(Number size, const std::function<Number(Number)>& parent_of) {
        graph->edit(work.build(size, parent_of));
        graph->propagate({});
    }

    void sample(Number last_parent) {
        const auto phases = work.leaf_lives(leaves_edited / 4, last_parent);
        for (std::size_t phase = 0; phase < phases.size(); ++phase) {
            const double editing = graph->edit(phases[phase]);
            seconds[phase].push_back(editing + graph->propagate({}));
        }
    }

    Workload work;
    std::unique_ptr<Graph> graph = make_diorama_graph();
    std::array<std::vector<double>, 3> seconds;
};

void add_growth(Report& report) {
    const std::array<std::pair<std::string_view, Number (*)(Number)>, 3> shapes{{
        {"wide", [](Number node) -> Number { return node == 1 ? 0 : 1; }},
        {"bushy", fan_out_8},
        {"1,000-deep", [](Number node) -> Number { return node % 1000 == 1 ? 0 : node - 1; }},
    }};
    double worst = 0;
    std::string detail;
    for (const auto& [shape, parent_of] : shapes) {
        Specimen small{node_count / 10, parent_of};
        Specimen large{node_count, parent_of};
        for (int repeat = 0; repeat < 3 * repeats; ++repeat) {
            small.sample(shape == "wide" ? 1 : node_count / 10);
            large.sample(shape == "wide" ? 1 : node_count);
        }
        for (std::size_t phase = 0; phase < edit_names.size(); ++phase) {
            const double growth = median(large.seconds[phase]) / median(small.seconds[phase]);
            if (growth > worst) detail = fmt::format("worst: {} in a {} tree", edit_names[phase], shape);
            worst = std::max(worst, growth);
        }
    }
    report.add("growth", worst, at_most(3), detail);
}

void add_memory(Report& report) {
    constexpr Number batch_nodes = 20'000;
    const testing::Daemon daemon;
    auto scene = Client::connect({.server = daemon.url(), .scene = "bench", .create = SceneSettings{}}).value();
    Workload work;
    for (Number first = 1; first <= node_count; first += batch_nodes) {
        op::CreateMany create;
        for (const Pose& pose : work.poses(batch_nodes)) {
            const Number node = first + create.names.size();
            create.parents.push_back(NodeId{fan_out_8(node)});
            create.names.push_back(name_of(node));
            create.positions.push_back(pose.position);
            create.orientations.push_back(pose.orientation);
        }
        scene.apply({std::move(create)}).value();
    }
    check(scene.read([](const Tree& tree) { return tree.size(); }) == node_count, "the subscriber has every node");
    // A read of world values makes the daemon hold them all.
    check(daemon.get("/v1/scenes/bench/nodes/node_1").status == 200, "the daemon reads a node");
    report.add("bytes_per_node", static_cast<double>(daemon.memory_bytes()) / node_count, at_most(289),
               "all of the daemon's resident memory, with the store on and one subscriber");
}

}  // namespace
}  // namespace diorama::bench

int main(int argc, char** argv) try {
    diorama::bench::Report report{argc, argv};
    if (report.wants({"all_dirty_x", "sparse_x", "edit_x", "churned_x"})) diorama::bench::add_races(report);
    if (report.wants({"threaded_x"})) diorama::bench::add_threads(report);
    if (report.wants({"growth"})) diorama::bench::add_growth(report);
    if (report.wants({"bytes_per_node"})) diorama::bench::add_memory(report);
    report.print();
} catch (const std::exception& failure) {
    diorama::bench::check(false, failure.what());
}
