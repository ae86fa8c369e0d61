#include "protocol/model/world_values.hpp"
#include "server/owner/authority.hpp"
#include "server/runtime/pool.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/bench/transforms/graph.hpp"

namespace diorama::bench {
namespace {

/// The daemon's own path: validated, atomic batches that yield change records. Its ids count from 1, as Numbers do.
class DioramaGraph final : public Graph {
public:
    explicit DioramaGraph(unsigned threads) : pool_{threads} {
        scene_.scene().spread_with(pool_.spreader());
        scene_.start(server::Authority::Keeping::records);
    }

    double edit(std::span<const Edit> edits) override {
        double seconds = 0;
        for (std::size_t first = 0; first < edits.size(); first += batch_size) {
            Batch batch;
            for (const Edit& edit : edits.subspan(first, std::min(batch_size, edits.size() - first))) {
                batch.push_back(command_for(edit));
            }
            seconds += apply(batch);
        }
        return seconds;
    }

    double set_poses(std::span<const Number> nodes, std::span<const Pose> poses) override {
        op::SetMany set;
        for (std::size_t row = 0; row < nodes.size(); ++row) {
            set.nodes.push_back(NodeId{nodes[row]});
            set.positions.push_back(poses[row].position);
            set.orientations.push_back(poses[row].orientation);
            set.scales.push_back(poses[row].scale);
        }
        return apply({std::move(set)});
    }

    double propagate(std::span<const Number> /*stale*/) override {
        return cpu_seconds([&] { scene_.scene().update_worlds(); });
    }

    /// Straight from the column, so that nothing is computed outside propagate().
    Mat4 world(Number node) override {
        return protocol::world_matrix(scene_.scene().state(), scene_.scene().find(NodeId{node}).value());
    }

private:
    static constexpr std::size_t batch_size = 1000;

    static Command command_for(const Edit& edit) {
        if (edit.kind == Edit::Kind::create) return op::Create{NodeId{edit.parent}, {.name = name_of(edit.node)}};
        if (edit.kind == Edit::Kind::reparent) return op::Reparent{NodeId{edit.node}, NodeId{edit.parent}};
        return op::Destroy{NodeId{edit.node}};
    }

    double apply(const Batch& batch) {
        scene_.on_durable(scene_.record_count());
        return cpu_seconds([&] {
            scene_.apply(batch).value();
            scene_.take_records();
            scene_.trim();
        });
    }

    server::Pool pool_;
    server::Authority scene_;
};

}  // namespace

std::unique_ptr<Graph> make_diorama_graph(unsigned threads) { return std::make_unique<DioramaGraph>(threads); }

}  // namespace diorama::bench
