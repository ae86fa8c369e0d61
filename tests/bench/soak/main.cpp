// A long, light run against the real daemon and its journal, to see whether its memory levels off.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <glm/geometric.hpp>
#include <glm/gtc/quaternion.hpp>
#include <thread>

#include "tests/bench/harness/harness.hpp"
#include "tests/bench/soak/churn.hpp"
#include "tests/support/daemon.hpp"

namespace diorama::bench {
namespace {

constexpr int steps_per_s = 10;
constexpr std::size_t subscriber_count = 12;
constexpr int seconds_between_checks = 10;
/// The last quarter of the run may use this much more memory than the quarter before it.
constexpr double growth_max = 1.05;

struct Subscriber {
    ClientOptions options;
    Client client;
};

class Soak {
public:
    Soak() {
        while (subscribers_.size() < subscriber_count) subscribers_.push_back(new_subscriber());
    }

    void run_second() {
        for (int step = 0; step < steps_per_s; ++step) {
            churn_.step(writer_);
            if (step % 2 == 0) churn_subscriber(subscribers_[churn_.below(subscribers_.size())]);
            std::this_thread::sleep_until(next_step_ += std::chrono::milliseconds{1000 / steps_per_s});
        }
        // Motion of the scheduler's own, on a node that will soon be destroyed, perhaps while it runs.
        daemon_.apply("soak", fmt::format(R"([{{"op": "run_action", "node": {}, "action":
            {{"type": "move_by", "duration": 3, "value": [1, 2, 3]}}}}])",
                                          raw(churn_.any_leaf())));
        writer_.flush().value();
        writer_ = new_writer();
    }

    /// Compares each subscriber's replica with a new, plain one of the same view.
    void check_replicas() {
        writer_.apply({op::SetClock{.paused = true}}).value();
        for (Subscriber& subscriber : subscribers_) {
            auto options = subscriber.options;
            options.encoding = Encoding::plain;
            const auto fresh = Client::connect(options).value();
            subscriber.client.sync().value();
            const bool exact = subscriber.options.encoding != Encoding::quantised;
            fresh.read([&](const Tree& expected) {
                check(!options.view.empty() || expected.size() == churn_.node_count(), "the scene has every node");
                subscriber.client.read([&](const Tree& tree) { compare(tree.nodes(), expected.nodes(), exact); });
            });
            ++checked_;
        }
        writer_.apply({op::SetClock{.paused = false}}).value();
    }

    [[nodiscard]] double resident_mib() const { return static_cast<double>(daemon_.memory_bytes()) / (1 << 20); }
    [[nodiscard]] std::size_t checked() const { return checked_; }
    [[nodiscard]] std::string work() const {
        return fmt::format("{} nodes and {} clients came", churn_.created(), joined_);
    }

private:
    static void compare(const std::vector<Node>& nodes, const std::vector<Node>& expected, bool exact) {
        check(nodes.size() == expected.size(), "a replica has the nodes of its view");
        for (std::size_t at = 0; at < nodes.size(); ++at) {
            const Node& node = nodes[at];
            const Node& other = expected[at];
            check(node.id() == other.id() && node.name() == other.name() && node.parent()->id() == other.parent()->id(),
                  "a replica has the scene's tree");
            const bool near = glm::distance(node.pose().position, other.pose().position) <= 1e-3F &&
                              glm::length(node.pose().orientation - other.pose().orientation) <= 5e-4F;
            check(exact ? node.pose() == other.pose() : near, "a replica has the scene's poses");
        }
    }

    Client new_writer() {
        const auto user = fmt::format("user{}", ++joined_ % 16);
        return Client::connect({.server = daemon_.url(),
                                .scene = "soak",
                                .user = user,
                                .create = SceneSettings{},
                                .subscribe = false})
            .value();
    }

    Subscriber new_subscriber() {
        const std::array servers{daemon_.url(), fmt::format("ws://127.0.0.1:{}", daemon_.port()),
                                 "unix:" + daemon_.address().unix_socket};
        constexpr std::array encodings{Encoding::plain, Encoding::packed, Encoding::quantised};
        const ClientOptions options{.server = servers[churn_.below(servers.size())],
                                    .scene = "soak",
                                    .view = churn_.random_view(),
                                    .reconnect = false,
                                    .encoding = encodings[churn_.below(encodings.size())],
                                    .rate = churn_.below(2) == 0 ? std::optional{5.0} : std::nullopt,
                                    .compress = churn_.below(2) == 0};
        ++joined_;
        return {options, Client::connect(options).value()};
    }

    void churn_subscriber(Subscriber& subscriber) {
        if (churn_.below(3) == 0) {
            subscriber = new_subscriber();
            return;
        }
        subscriber.options.view = churn_.random_view();
        subscriber.client.set_view(subscriber.options.view).value();
    }

    testing::Daemon daemon_{{"--no-render"}};
    std::size_t joined_ = 0;
    std::size_t checked_ = 0;
    Client writer_ = new_writer();
    Churn churn_{writer_};
    std::vector<Subscriber> subscribers_;
    std::chrono::steady_clock::time_point next_step_ = std::chrono::steady_clock::now();
};

/// Removes "--seconds N" from the arguments, which Report does not know.
int take_seconds(std::vector<const char*>& arguments) {
    const auto flag = std::ranges::find(arguments, std::string_view{"--seconds"});
    if (flag == arguments.end()) return 15 * 60;
    const long seconds = flag + 1 == arguments.end() ? 0 : std::strtol(flag[1], nullptr, 10);
    check(seconds >= 4 && seconds <= 1'000'000, "--seconds is from 4 to 1000000");
    arguments.erase(flag, flag + 2);
    return static_cast<int>(seconds);
}

void run(std::vector<const char*> arguments) {
    const int seconds = take_seconds(arguments);
    Report report{static_cast<int>(arguments.size()), arguments.data()};
    Soak soak;
    std::vector<double> samples_mib;
    for (int second = 1; second <= seconds; ++second) {
        soak.run_second();
        samples_mib.push_back(soak.resident_mib());
        if (second % seconds_between_checks == 0 || second == seconds) soak.check_replicas();
        if (second % 30 == 0) fmt::print(stderr, "{:>5} s  {:.1f} MiB resident\n", second, samples_mib.back());
    }

    std::array<double, 4> quarters{};
    for (int quarter = 0; quarter < 4; ++quarter) {
        quarters[quarter] =
            median({samples_mib.begin() + quarter * seconds / 4, samples_mib.begin() + (quarter + 1) * seconds / 4});
    }
    const double growth = quarters[3] / quarters[2];
    report.add("memory_growth", growth, at_most(growth_max),
               growth <= growth_max ? "resident memory levels off" : "resident memory is still rising");
    report.add("resident_mib", quarters[3], {},
               fmt::format("by quarter of the run: {:.1f}", fmt::join(quarters, ", ")));
    report.add("replicas_checked", static_cast<double>(soak.checked()), {}, soak.work());
    report.print();
}

}  // namespace
}  // namespace diorama::bench

int main(int argc, char** argv) try {
    diorama::bench::run({argv, argv + argc});
} catch (const std::exception& failure) {
    diorama::bench::check(false, failure.what());
}
