// What an audience costs a scene's owner, with and without a relay, and what it costs the relay.
#include <fmt/format.h>

#include <array>

#include "tests/bench/cluster/figures.hpp"
#include "tests/bench/stream/crowd.hpp"
#include "tests/bench/stream/workload/workload.hpp"

namespace diorama::bench {
namespace {

constexpr std::array<std::size_t, 2> audiences{100, 1000};

struct Cost {
    double owner_ms = 0;
    double relay_ms = 0;
    double relay_kib = 0;
    /// For each viewer.
    double deltas_per_s = 0;
    double bytes_per_s = 0;
};

/// The stream benchmark's scene at 30 Hz, in which the scheduler moves and turns 1,000 nodes.
class Show {
public:
    Show() {
        const IdRange ids = create_tree(writer_, Workload::usual_nodes);
        const Workload workload;
        Batch batch;
        for (std::size_t index = 0; index < Workload::moved_per_tick; ++index) {
            const Vec3 velocity = workload.bodies()[index].step * 60.0F;
            const auto motion = action::spawn({action::move_by(1, velocity), action::rotate_by(1, glm::normalize(velocity), 60)});
            batch.emplace_back(op::RunAction{NodeId{ids.first + index}, action::repeat_forever(motion)});
        }
        writer_.apply(std::move(batch)).value();
    }

    std::array<Cost, audiences.size()> costs(bool relayed) {
        Crowd crowd{(relayed ? relay_ : owner_).port(), Encoding::quantised};
        std::array<Cost, audiences.size()> costs;
        std::ranges::transform(audiences, costs.begin(), [&](std::size_t viewers) { return cost_of(crowd, viewers); });
        return costs;
    }

private:
    Cost cost_of(Crowd& crowd, std::size_t viewers) {
        constexpr std::chrono::seconds span{4};
        crowd.resize(viewers);
        crowd.logs_through(writer_.sync().value());
        const auto used = cpu_ms_per_s({{owner_.process().pid()}, {relay_.process().pid()}}, [&] { std::this_thread::sleep_for(span); });
        Cost cost{used[0], used[1], static_cast<double>(relay_.memory_bytes()) / 1024};
        const double share = 1.0 / static_cast<double>(viewers * span.count());
        for (const Crowd::Log& log : crowd.logs_through(writer_.sync().value())) {
            cost.deltas_per_s += share * static_cast<double>(log.deltas.size());
            for (const auto& delta : log.deltas) cost.bytes_per_s += share * static_cast<double>(delta.bytes);
        }
        check(cost.deltas_per_s > 28, "the viewers are sent nearly every tick");
        return cost;
    }

    std::unique_ptr<testing::Fleet> fleet_ = start_fleet(1);
    testing::Daemon& owner_ = (*fleet_)[0];
    testing::Daemon& relay_ = fleet_->add({"--role", "relay"});
    Client writer_ = connect_writer(owner_.url(), "stream", {.tick_rate = 30});
};

}  // namespace

void measure_viewers(Report& report) {
    Show show;
    const auto direct = show.costs(false);
    const auto relayed = show.costs(true);
    for (std::size_t size = 0; size < audiences.size(); ++size) {
        report.add(fmt::format("direct_{}_ms", audiences[size]), direct[size].owner_ms, {}, "the owner's CPU in a second");
        report.add(fmt::format("relayed_{}_ms", audiences[size]), relayed[size].owner_ms, {},
                   fmt::format("the same through a relay, which takes {:.0f} ms", relayed[size].relay_ms));
    }
    const auto& [few, many] = relayed;
    const auto added = static_cast<double>(audiences.back() - audiences.front());
    report.add("owner_growth", many.owner_ms / few.owner_ms, at_most(1.5),
               fmt::format("with ten times the viewers; {:.1f} with no relay", direct.back().owner_ms / direct.front().owner_ms));
    report.add("relay_viewer_ms", (many.relay_ms - few.relay_ms) / added, {},
               fmt::format("in a second, for {:.1f} deltas and {:.0f} kB", many.deltas_per_s, many.bytes_per_s / 1e3));
    report.add("relay_viewer_kib", (many.relay_kib - few.relay_kib) / added, {}, "resident, without the kernel's buffers");
}

}  // namespace diorama::bench
