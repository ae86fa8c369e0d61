// The ticks of one real-time scene on the daemon's own threads, stored and in memory.
#include <fmt/core.h>

#include <diorama/json.hpp>
#include <future>

#include "server/host/directory.hpp"
#include "server/journal/journal.hpp"
#include "server/owner/scene_owner.hpp"
#include "tests/bench/store/figures.hpp"
#include "tests/support/temp_dir.hpp"

namespace diorama::bench {
namespace {

using namespace server;
using namespace std::chrono_literals;

constexpr std::size_t scene_nodes = 100'000;
constexpr std::size_t moving_nodes = 20'000;
constexpr auto batch_interval = 200ms;
constexpr int batches_per_turn = 40;
/// The two sides take turns, so that a busy moment of the machine falls on both.
constexpr int turns = 5;

constexpr auto wandering = R"([{"op": "run_action", "node": "/", "action":
    {"type": "repeat_forever", "action": {"type": "move_by", "duration": 2, "value": [1, 2, 3]}}}])";

struct Samples {
    std::vector<double> ticks_s;
    std::uint64_t overruns = 0;
    std::uint64_t checkpoints = 0;
};

class Round {
public:
    explicit Round(bool stored) {
        std::promise<Result<SharedLease>> opened;
        directory_->open("lab", SceneSettings{.in_memory = !stored},
                         [&](const auto& lease) { opened.set_value(lease); });
        scene_ = opened.get_future().get().value();
        nodes_ = apply({op::CreateMany{.positions = std::vector(scene_nodes, Vec3{1, 0, 0})}}).created;
        Batch actions(moving_nodes, parse_batch(wandering)->front());
        for (std::size_t index = 0; index < moving_nodes; ++index) {
            std::get<op::RunAction>(actions[index].op).node = nodes_[index];
        }
        apply(std::move(actions));
    }

    void run(Samples& samples) {
        std::this_thread::sleep_for(500ms);
        const auto overruns = metrics_.tick_overruns.value();
        const auto checkpoints = metrics_.checkpoints.value();
        // The daemon's own timing of each tick, read as the next one passes.
        scene_->post([&](SceneOwner& owner) {
            owner.live().on_update(0, [&, last_ns = metrics_.tick_time.sum_ns.value()](auto&&...) mutable {
                const auto total_ns = metrics_.tick_time.sum_ns.value();
                if (total_ns != last_ns) samples.ticks_s.push_back(static_cast<double>(total_ns - last_ns) / 1e9);
                last_ns = total_ns;
            });
        });
        for (int batch = 0; batch < batches_per_turn; ++batch) {
            std::this_thread::sleep_for(batch_interval);
            apply({op::Translate{nodes_.back(), Vec3{1, 0, 0}}});
        }
        check(static_cast<bool>(directory_->stop()), "the scene was saved");
        samples.overruns += metrics_.tick_overruns.value() - overruns;
        samples.checkpoints += metrics_.checkpoints.value() - checkpoints;
    }

private:
    Receipt apply(Batch batch) {
        std::promise<Result<Receipt>> written;
        scene_->post([&](SceneOwner& owner) {
            owner.apply(std::move(batch), {}, [&](auto receipt) { written.set_value(std::move(receipt)); });
        });
        return written.get_future().get().value();
    }

    testing::TempDir folder_;
    Metrics metrics_;
    std::unique_ptr<Journal> journal_ = Journal::start(folder_.path(), {}, metrics_).value();
    std::unique_ptr<Directory> directory_ = Directory::start({}, journal_.get(), metrics_).value();
    SharedLease scene_;
    std::vector<NodeId> nodes_;
};

}  // namespace

void measure_ticks(Report& report) {
    Samples on;
    Samples off;
    for (int round = 0; round < turns; ++round) {
        Round{true}.run(on);
        Round{false}.run(off);
    }
    check(on.checkpoints > 0, "checkpoints were written during the ticks");
    const double on_s = percentile(on.ticks_s, 0.99);
    const double off_s = percentile(off.ticks_s, 0.99);
    report.add("tick_p99_ratio", on_s / off_s, at_most(1.2),
               fmt::format("on/off: p99 {:.2f}/{:.2f} ms, median {:.2f}/{:.2f} ms, late ticks {}/{}; {} checkpoints",
                           on_s * 1e3, off_s * 1e3, median(on.ticks_s) * 1e3, median(off.ticks_s) * 1e3, on.overruns,
                           off.overruns, on.checkpoints));
}

}  // namespace diorama::bench
