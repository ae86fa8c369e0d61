// Kills the real daemon under concurrent writers.
#include <fmt/core.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <diorama/client.hpp>
#include <diorama/json.hpp>
#include <random>

#include "tests/integration/store/scenes.hpp"

namespace diorama::testing {
namespace {

/// One writer's nodes. Batch N moves the first and the last to N, and replaces the node that batch N - 1 made. So a
/// batch that is there in part shows, and one that comes twice, or after a gap, is refused.
struct Ledger {
    [[nodiscard]] std::string opening() const {
        return fmt::format(
            R"([{{"op": "ensure", "path": "/{0}-first/{0}-0"}}, {{"op": "create", "name": "{0}-last"}}])", writer);
    }

    [[nodiscard]] std::string batch(int number) const {
        return fmt::format(R"([{{"op": "translate", "node": "{0}-first", "by": [1, 0, 0]}},
                               {{"op": "destroy", "node": "{0}-{1}"}},
                               {{"op": "create", "name": "{0}-{2}", "parent": "{0}-first"}},
                               {{"op": "translate", "node": "{0}-last", "by": [1, 0, 0]}}])",
                           writer, number - 1, number);
    }

    /// How many batches the scene holds.
    [[nodiscard]] int audit(const Daemon& daemon) const {
        const auto nodes = nodes_of(daemon, scene);
        const int count = named(nodes, writer + "-first")["position"][0];
        REQUIRE(named(nodes, writer + "-last")["position"][0] == count);
        REQUIRE_NOTHROW(named(nodes, fmt::format("{}-{}", writer, count)));
        return count;
    }

    std::string scene;
    std::string writer;
    std::atomic<int> durable = 0;
    std::atomic<int> faults = 0;
};

/// Keeps several batches on their way, and leaves retries to the client library.
class ClientWriter {
public:
    ClientWriter(const Daemon& daemon, Ledger& ledger, bool subscribe)
        : ledger_{ledger},
          client_{Client::connect({.server = daemon.url(), .scene = ledger.scene, .subscribe = subscribe}).value()} {
        for (int ahead = 0; ahead < 8; ++ahead) submit();
    }

    /// Returns how many batches it wrote.
    int finish() {
        const int total = [&] {
            const std::scoped_lock lock{mutex_};
            finishing_ = true;
            return submitted_;
        }();
        REQUIRE(wait_until([&] { return ledger_.durable == total || ledger_.faults > 0; }));
        return total;
    }

    Client& client() { return client_; }

private:
    void submit() {
        const std::scoped_lock lock{mutex_};
        if (finishing_) return;
        const auto on_durable = [this](const Result<Receipt>& receipt) {
            if (!receipt || receipt->revision <= last_revision_ || receipt->created.size() != 1) return fail();
            last_revision_ = receipt->revision;
            ++ledger_.durable;
            submit();
        };
        if (!client_.submit(parse_batch(ledger_.batch(++submitted_)).value(), {.on_durable = on_durable})) fail();
    }

    void fail() { ++ledger_.faults; }

    Ledger& ledger_;
    std::mutex mutex_;
    int submitted_ = 0;
    bool finishing_ = false;
    Revision last_revision_{};
    Client client_;
};

/// Writes until the daemon dies.
void write_over_http(const Address& address, Ledger& ledger) {
    try {
        Socket socket{address};
        const auto target = "/v1/scenes/" + ledger.scene + "/commands";
        while (http(socket, "POST", target, ledger.batch(ledger.durable + 1)).status == 200) ++ledger.durable;
        ++ledger.faults;
    } catch (const std::exception&) {
        return;  // The last batch may or may not have been stored.
    }
}

class Siege {
public:
    Siege() {
        daemon_.create_scene("live", R"({"clock": "realtime"})");
        daemon_.create_scene("still");
        daemon_.apply("live", R"([{"op": "create", "name": "fan"}, {"op": "run_action", "node": "fan", "action":
            {"type": "repeat_forever", "action": {"type": "move_by", "duration": 1, "value": [1, 0, 0]}}}])");
        for (auto& ledger : ledgers_) daemon_.apply(ledger.scene, ledger.opening());
        clients_[0].emplace(daemon_, ledgers_[0], false);
        clients_[1].emplace(daemon_, ledgers_[1], true);
    }

    void kill_once(std::mt19937& random) {
        const auto& watched = ledgers_.at(random() % ledgers_.size());
        // With no batches to wait for, it dies while clients reconnect.
        const int target = watched.durable + (random() % 5 == 0 ? 0 : static_cast<int>(random() % 40));
        const auto lateness = std::chrono::microseconds{random() % 2000};
        {
            const auto address = daemon_.address();
            const std::jthread first{write_over_http, address, std::ref(ledgers_[2])};
            const std::jthread second{write_over_http, address, std::ref(ledgers_[3])};
            CHECK(wait_until([&] { return watched.durable >= target || watched.faults > 0; }));
            std::this_thread::sleep_for(lateness);
            daemon_.kill();
        }
        if (random() % 10 == 0) CHECK(dioramad({"verify", "--data", daemon_.data_dir()}).status == 0);
        daemon_.start();
        audit();
    }

    void finish() {
        for (std::size_t index = 0; index < clients_.size(); ++index) {
            const int written = clients_.at(index)->finish();
            CHECK(ledgers_.at(index).audit(daemon_) == written);
        }
        audit();
        auto& viewer = clients_[1]->client();
        REQUIRE(viewer.sync());
        CHECK(viewer.read([](const Tree& tree) { return Json::parse(tree.to_json())["nodes"]; }) ==
              nodes_of(daemon_, "still"));
        CHECK(dioramad({"verify", "--data", daemon_.data_dir()}).status == 0);
    }

    [[nodiscard]] int durable_batches() const {
        int total = 0;
        for (const auto& ledger : ledgers_) total += ledger.durable;
        return total;
    }

private:
    void audit() {
        for (auto& ledger : ledgers_) {
            CAPTURE(ledger.writer);
            const int durable = ledger.durable;
            const int stored = ledger.audit(daemon_);
            REQUIRE(ledger.faults == 0);
            REQUIRE(stored >= durable);
            if (!ledger.writer.starts_with("http")) continue;
            REQUIRE(stored <= durable + 1);
            ledger.durable = stored;
        }
    }

    // So small that checkpoints are written, and history dropped, all the time.
    Daemon daemon_{{"--retention-bytes", "200KiB"}};
    std::array<Ledger, 4> ledgers_{{{"live", "client1"}, {"still", "client2"}, {"live", "http1"}, {"still", "http2"}}};
    std::array<std::optional<ClientWriter>, 2> clients_;
};

}  // namespace

TEST_CASE("SIGKILL at seeded moments loses no durable batch and leaves none in part or twice") {
    const int kills = std::getenv("DIORAMA_LONG_TESTS") != nullptr ? 1000 : 50;
    std::mt19937 random{4};
    Siege siege;
    for (int kill = 1; kill <= kills; ++kill) {
        CAPTURE(kill);
        siege.kill_once(random);
    }
    siege.finish();
    CHECK(siege.durable_batches() > 10 * kills);
    SUCCEED(fmt::format("{} batches were durable across {} kills", siege.durable_batches(), kills));
}

}  // namespace diorama::testing
