// A scenario of random commands, views and faults.
#include <fmt/format.h>

#include <random>

#include "client/conform/scenarios.hpp"

namespace diorama::conform {
namespace {

constexpr int random_steps = 25;
/// Below this, nothing is destroyed.
constexpr std::size_t few_nodes = 8;

/// Each draw is a statement of its own, or inside braces, so that every compiler makes them in the same order.
class RandomPlayer {
public:
    RandomPlayer(Trial& trial, std::uint64_t seed) : trial_{trial}, random_{seed} {}

    void play_step() {
        std::vector<std::string> done;
        if (trial_.can("view") && one_in(6)) done.push_back(change_view());
        if (one_in(12)) {
            trial_.lag();
            done.emplace_back("a lag");
        } else if (one_in(4)) {
            trial_.stall();
            done.emplace_back("a stall");
        }
        for (auto batches = 1 + below(4); batches > 0; --batches) done.push_back(send_batch());
        if (one_in(3)) {
            trial_.step(0.25);
            done.emplace_back("a tick");
        }
        trial_.check(fmt::format("{}", fmt::join(done, "; ")));
    }

private:
    // The standard fixes the generator's numbers, but not those of its distributions.
    std::uint64_t below(std::uint64_t end) { return random_() % end; }
    bool one_in(std::uint64_t chances) { return below(chances) == 0; }
    double between(double least, double most) {
        return least + (most - least) * static_cast<double>(below(1001)) / 1000;
    }

    std::string triple(double least, double most) {
        const std::array numbers{between(least, most), between(least, most), between(least, most)};
        return fmt::format("[{:.4}]", fmt::join(numbers, ","));
    }

    /// The root, if there is no other.
    std::uint64_t any_node() {
        const Json& nodes = trial_.nodes();
        return nodes.empty() ? 0 : id_of(nodes[below(nodes.size())]);
    }

    std::uint64_t any_parent() { return one_in(5) ? 0 : any_node(); }

    std::string change_view() {
        Ids roots;
        for (auto count = below(3); count > 0; --count) roots.insert(any_node());
        roots.erase(0);
        trial_.view(roots);
        return fmt::format("view [{}]", fmt::join(roots, ","));
    }

    std::string send_batch() {
        std::vector<std::string> commands;
        for (auto count = 1 + below(3); count > 0; --count) commands.push_back(command());
        const auto batch = fmt::format("{}", fmt::join(commands, ","));
        trial_.attempt(batch);
        return '[' + batch + ']';
    }

    std::string command() {
        const std::uint64_t node = any_node();
        const std::uint64_t parent = any_parent();
        const auto on_node = [node](std::string_view op, const std::string& rest = {}) {
            return fmt::format(R"({{"op":"{}","node":{}{}{}}})", op, node, rest.empty() ? "" : ",", rest);
        };
        switch (below(12)) {
            case 0:
            case 1:
            case 2: return fmt::format(R"({{"op":"create","parent":{},{}}})", parent, property());
            case 3:
            case 4: return on_node("reparent", fmt::format(R"("parent":{})", parent));
            case 5: return on_node(trial_.nodes().size() < few_nodes ? "clone" : "destroy");
            case 6: return on_node("attach", fmt::format(R"("entity":{})", entity()));
            case 7:
                return on_node("run_action",
                               fmt::format(R"("action":{{"type":"move_by","duration":2,"value":{}}})", triple(-2, 2)));
            case 8: return on_node("rotate", fmt::format(R"("axis":{},"degrees":50)", triple(0.1, 1)));
            default: return on_node("set", property());
        }
    }

    std::string property() {
        switch (below(7)) {
            case 0: return fmt::format(R"("name":"n{}")", below(100));
            case 1: return R"("scale":)" + triple(0.8, 1.25);
            case 2: return fmt::format(R"("z_order":{})", static_cast<int>(below(3)) - 1);
            case 3: return fmt::format(R"("visible":{})", one_in(2));
            case 4: {
                const std::uint64_t key = below(3);
                return fmt::format(R"("metadata":{{"k{}":{}}})", key, one_in(3) ? "null" : triple(0, 1));
            }
            default: return R"("position":)" + triple(-5, 5);
        }
    }

    /// Of one name, so that it often replaces another.
    std::string entity() {
        constexpr std::array types{"mesh", "sprite", "camera", "light"};
        return fmt::format(R"({{"type":"{}","name":"e"}})", types.at(below(types.size())));
    }

    Trial& trial_;
    std::mt19937_64 random_;
};

}  // namespace

Scenario random_scenario(std::uint64_t seed) {
    const auto play = [seed](Trial& trial) {
        trial.set_faults(trial.can("reconnect") ? "all" : "delay,stall,split,resync", seed);
        RandomPlayer player{trial, seed};
        for (int step = 0; step < random_steps && trial.going(); ++step) player.play_step();
    };
    return {
        fmt::format("random-{}", seed), "A replica at a revision equals the server's scene at that revision",
        R"({"op": "ensure", "path": "/a/b/c"}, {"op": "ensure", "path": "/a/d/e"}, {"op": "ensure", "path": "/f/g"})",
        play};
}

}  // namespace diorama::conform
