// What an audience costs a scene's owner, with and without a relay, and what it costs the relay.
#include <fmt/format.h>

#include <array>
#include <thread>

#include "tests/bench/cluster/figures.hpp"
#include "tests/bench/stream/crowd.hpp"
#include "tests/bench/stream/workload/workload.hpp"

namespace diorama::bench {
namespace {

using Audiences = std::array<std::size_t, 2>;
constexpr Audiences audiences{100, 1000};
constexpr Audiences feeds{1, 101};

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
            const auto motion =
                action::spawn({action::move_by(1, velocity), action::rotate_by(1, glm::normalize(velocity), 60)});
            batch.emplace_back(op::RunAction{NodeId{ids.first + index}, action::repeat_forever(motion)});
        }
        writer_.apply(std::move(batch)).value();
    }

    [[nodiscard]] const testing::Daemon& owner() const { return owner_; }
    [[nodiscard]] const testing::Daemon& relay() const { return relay_; }

    std::array<Cost, 2> costs(const testing::Daemon& front, Encoding encoding, Audiences sizes) {
        Crowd crowd{front.port(), encoding};
        std::array<Cost, 2> costs;
        for (std::size_t at = 0; at < sizes.size(); ++at) {
            costs[at] = cost_of(crowd, sizes[at]);
            const auto expected = static_cast<double>(&front == &owner_ ? sizes[at] : 1);
            check(testing::wait_until(
                      [&] { return owner_.metric(R"(diorama_scene_subscribers{scene="stream"})") == expected; }),
                  "the owner serves its own viewers, or only the relay");
        }
        return costs;
    }

    void check_replicas() {
        auto near = Client::connect({.server = owner_.url(), .scene = "stream"}).value();
        auto far = Client::connect({.server = relay_.url(), .scene = "stream", .read_only = true}).value();
        writer_.apply({op::SetClock{.paused = true}}).value();
        const auto json_of = [](Client& client) {
            client.sync().value();
            return client.read([](const Tree& tree) { return tree.to_json(); });
        };
        check(json_of(far) == json_of(near), "a replica through the relay equals one at the owner");
    }

private:
    Cost cost_of(Crowd& crowd, std::size_t viewers) {
        constexpr std::chrono::seconds span{5};
        crowd.resize(viewers);
        crowd.logs_through(writer_.sync().value());
        const Instant start = Instant::clock::now();
        const auto used =
            cpu_ms_per_s({meter_of(owner_), meter_of(relay_)}, [&] { std::this_thread::sleep_for(span); });
        Cost cost{used[0], used[1], static_cast<double>(relay_.memory_bytes()) / 1024};
        const double share = 1.0 / static_cast<double>(viewers * span.count());
        for (const Crowd::Log& log : crowd.logs_through(writer_.sync().value())) {
            for (const auto& delta : log.deltas) {
                if (delta.time < start || delta.time > start + span) continue;
                cost.deltas_per_s += share;
                cost.bytes_per_s += share * static_cast<double>(delta.bytes);
            }
        }
        return cost;
    }

    std::unique_ptr<testing::Fleet> fleet_ = start_fleet(1);
    testing::Daemon& owner_ = (*fleet_)[0];
    testing::Daemon& relay_ = fleet_->add({"--role", "relay"});
    Client writer_ = connect_writer(owner_.url(), "stream", {.tick_rate = 30});
};

/// What each further subscriber adds.
double slope(const std::array<Cost, 2>& costs, Audiences sizes, double Cost::* figure) {
    return (costs[1].*figure - costs[0].*figure) / static_cast<double>(sizes[1] - sizes[0]);
}

}  // namespace

void measure_viewers(Report& report) {
    Show show;
    // To its owner, a relay is a subscriber like these. A hundred real ones would not leave it its processor.
    const auto fed = show.costs(show.owner(), Encoding::packed, feeds);
    const auto direct = show.costs(show.owner(), Encoding::quantised, audiences);
    const auto relayed = show.costs(show.relay(), Encoding::quantised, audiences);
    show.check_replicas();

    for (std::size_t at = 0; at < audiences.size(); ++at) {
        report.add(fmt::format("direct_{}_ms", audiences[at]), direct[at].owner_ms, {},
                   fmt::format("the owner's CPU in a second, for {:.1f} deltas each", direct[at].deltas_per_s));
        report.add(fmt::format("relayed_{}_ms", audiences[at]), relayed[at].owner_ms, {},
                   fmt::format("the same through a relay, which takes {:.0f} ms", relayed[at].relay_ms));
    }
    const auto& [few, many] = relayed;
    report.add(
        "owner_growth", many.owner_ms / few.owner_ms, at_most(1.5),
        fmt::format("with ten times the viewers; {:.1f} with no relay", direct[1].owner_ms / direct[0].owner_ms));
    report.add("viewer_hz", many.deltas_per_s, at_least(29), "deltas a second to each of the relay's viewers");
    const double viewer_ms = slope(relayed, audiences, &Cost::relay_ms);
    report.add("relay_base_ms", few.relay_ms - (viewer_ms * audiences[0]), {},
               "a relay's CPU in a second, less its viewers'");
    report.add("viewer_ms", viewer_ms, {}, "what each viewer adds to it");
    report.add("viewer_kb", many.bytes_per_s / 1e3, {}, "sent in a second");
    report.add("viewer_kib", slope(relayed, audiences, &Cost::relay_kib), {}, "resident, without the kernel's buffers");
    report.add("feed_ms", slope(fed, feeds, &Cost::owner_ms), {},
               "what each relay adds to the owner's CPU in a second");
    report.add("feed_kb", fed[1].bytes_per_s / 1e3, {}, "sent in a second");
}

}  // namespace diorama::bench
