// The client against the real daemon, while connections stall, break and come back.
#include <catch2/catch.hpp>
#include <diorama/limits.hpp>
#include <future>
#include <list>
#include <nlohmann/json.hpp>

#include "tests/support/client/lab.hpp"
#include "tests/support/client/proxy.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;

bool reaches(const Client& client, ConnectionState state) {
    return wait_until([&] { return client.status().state == state; });
}

TEST_CASE_METHOD(Lab, "a reconnect duplicates nothing") {
    Proxy proxy{daemon.port()};
    auto witness = join();
    auto client = join({.server = proxy.url(GENERATE("tcp", "ws"))});
    log.listen_to(client);
    client.on_connection([&](const ConnectionStatus& status) { log.add(std::string{to_string(status.state)}); });
    client.apply({named("before")}).value();
    const auto snapshots = daemon.metric("diorama_snapshots_sent_total");

    // The server applies the batch, and its answer is lost.
    proxy.stall(true);
    client.submit({named("once"), op::Emit{"ping"}}, {.on_durable = [&](const auto&) { log.add("durable"); }}).value();
    REQUIRE(wait_until([&] { return names_in(witness).size() == 2; }));
    proxy.cut();
    proxy.stall(false);
    client.flush().value();

    CHECK(log.lines() == Lines{"created before", "connecting", "created once", "event ping", "connected", "durable"});
    CHECK(difference(client).empty());
    CHECK(names_in(client) == Lines{"before", "once"});
    CHECK(daemon.metric("diorama_snapshots_sent_total") == snapshots);
}

TEST_CASE_METHOD(Lab, "a timeout says whether the batch may still apply") {
    Proxy proxy{daemon.port()};
    auto witness = join();
    // Connecting must fit into it too.
    auto client = join({.server = proxy.url(), .timeout = std::chrono::seconds{4}});

    proxy.stall(true);
    const auto sent = client.apply({named("sent")}).error();
    CHECK(sent.code == Errc::timed_out);
    CHECK_THAT(sent.message, Contains("may still apply"));

    proxy.set_down(true);
    proxy.stall(false);
    REQUIRE(reaches(client, ConnectionState::connecting));
    const auto unsent = client.apply({named("unsent")}).error();
    CHECK(unsent.code == Errc::unavailable);
    CHECK_THAT(unsent.message, Contains("nothing was sent"));

    proxy.set_down(false);
    REQUIRE(wait_until([&] { return !!client.flush(); }));
    witness.sync().value();
    CHECK(names_in(witness) == Lines{"sent"});
}

TEST_CASE_METHOD(Lab, "with too many batches unsettled submit is refused and apply waits") {
    Proxy proxy{daemon.port()};
    auto client = join({.server = proxy.url(), .subscribe = false});
    proxy.stall(true);
    for (std::size_t count = 0; count < limits::unsettled_batches; ++count) client.submit({}).value();
    CHECK(client.submit({}).error().code == Errc::limit_exceeded);

    auto waiting = std::async(std::launch::async, [&] { return client.apply({}); });
    proxy.stall(false);
    CHECK(raw(waiting.get().value().revision) == limits::unsettled_batches + 1);
}

TEST_CASE_METHOD(Lab, "a client that is told not to reconnect closes with the cause") {
    auto client = join({.reconnect = false});
    daemon.kill();
    REQUIRE(reaches(client, ConnectionState::closed));
    CHECK_THAT(client.sync().error().message, Contains("lost the connection"));
}

TEST_CASE_METHOD(Lab, "a client outlives a restart or a crash of the daemon") {
    auto client = join();
    client.apply({named("kept"), named("doomed")}).value();
    client.on_events_missed([&] { log.add("missed"); });
    log.listen_to(client);
    const auto minted = client.mint_node_id().value();

    if (GENERATE(false, true)) {
        daemon.kill();
    } else {
        daemon.stop();
    }
    REQUIRE(reaches(client, ConnectionState::connecting));
    client.submit({op::Create{"kept", {.name = "queued"}, minted}, op::Destroy{"doomed"}}).value();
    daemon.start();
    client.flush().value();

    CHECK(difference(client).empty());
    CHECK(log.lines() == Lines{"missed", "created queued", "destroyed doomed"});
}

TEST_CASE_METHOD(Lab, "batches in flight during a crash apply exactly once") {
    auto client = join({.create = SceneSettings{}});
    client.apply({named("counter")}).value();
    for (int count = 0; count < 600; ++count) {
        client.submit({op::Translate{"counter", Vec3{1, 0, 0}}}).value();
        if (count % 200 != 100) continue;
        client.sync().value();
        daemon.kill();
        daemon.start();
    }
    client.flush().value();
    CHECK(client.read([](const Tree& tree) { return tree.find("counter")->pose().position.x; }) == 600);
    CHECK(difference(client).empty());
}

TEST_CASE_METHOD(Lab, "a client that was away too long is told that it missed events") {
    Proxy proxy{daemon.port()};
    auto writer = join({.subscribe = false});
    auto client = join({.server = proxy.url()});
    client.on_events_missed([&] { log.add("missed"); });
    proxy.set_down(true);

    const JsonText data{'"' + std::string(limits::event_data_bytes - 2, 'x') + '"'};
    for (std::size_t bytes = 0; bytes <= limits::remembered_event_bytes; bytes += 16 * data.text.size()) {
        writer.apply(Batch(16, op::Emit{"bulk", data}), Commit::applied).value();
    }
    proxy.set_down(false);
    client.sync().value();
    CHECK(log.lines() == Lines{"missed"});
}

struct Player {
    Player(const Lab& lab, const std::string& scheme, Encoding wanted, std::optional<double> rate, bool compress)
        : encoding{wanted},
          proxy{lab.daemon.port()},
          client{lab.join({.server = proxy.url(scheme),
                           .timeout = patience,
                           .encoding = encoding,
                           .rate = rate,
                           .compress = compress})} {}

    /// How its replica differs from the server by more than its encoding allows.
    std::string difference(const Lab& lab) {
        std::string patch = lab.difference(client);
        if (patch.empty() || encoding != Encoding::quantised) return patch;
        const auto replica = client.read([](const Tree& tree) { return nlohmann::json::parse(tree.to_json()); });
        for (const auto& change : nlohmann::json::parse(patch)) {
            const std::string path = change["path"];
            const auto under = [&](std::string_view key) { return path.find(key) != std::string::npos; };
            if (under("/world")) continue;
            if (!under("/position/") && !under("/orientation/") && !under("/scale/")) return change.dump();
            const double held = replica.at(nlohmann::json::json_pointer{path});
            if (change["value"].get<double>() != Approx(held).margin(0.001).epsilon(1e-4)) return change.dump();
        }
        return "";
    }

    Encoding encoding;
    Proxy proxy;
    Client client;
};

TEST_CASE_METHOD(Lab, "every replica equals the server through random batches and stalls and cuts and views") {
    const auto seed = GENERATE(1U, 2U, 3U, 4U);
    CAPTURE(seed);
    std::mt19937 random{seed};
    auto editor = join({.create = SceneSettings{seed % 2 == 0 ? ClockKind::manual : ClockKind::realtime, 500}});
    std::atomic<std::size_t> applied = 0;
    std::atomic<std::size_t> heard = 0;
    editor.on_event([&](const Tree&, const Event& event) { heard += event.name == "tally" ? 1 : 0; });
    std::list<Player> players;
    for (const auto* scheme : {"tcp", "ws", "tcp"}) {
        const auto rate = players.size() == seed % 3 ? std::optional{40.0} : std::nullopt;
        players.emplace_back(*this, scheme, static_cast<Encoding>((players.size() + seed / 2) % 3), rate, seed > 2);
    }

    const auto act = [&](Player& player) {
        switch (random() % 32) {
            case 0: return player.proxy.cut();
            case 1: return player.proxy.cut_after(random() % 2000);
            case 2:
            case 3: return player.proxy.stall(true);
            case 4: return player.proxy.stall(false);
            case 5: {
                player.proxy.stall(false);
                ViewRoots view(random() % 3);
                for (auto& root : view) root = random_node(editor, random);
                const auto changed = player.client.set_view(view);
                // A root may have died meanwhile.
                REQUIRE((changed || changed.error().code == Errc::not_found));
                return;
            }
            default: break;
        }
        auto batch = random_batch(editor, random);
        batch.emplace_back(op::Emit{"tally"});
        const auto count = [&](const Result<Receipt>& outcome) { applied += outcome ? 1 : 0; };
        player.client.submit(std::move(batch), {.on_durable = count}).value();
        std::ignore = editor.apply(random_batch(editor, random), Commit::applied);
    };

    for (int round = 0; round < 5; ++round) {
        for (int turn = 0; turn < 25; ++turn) std::ranges::for_each(players, act);
        for (auto& player : players) player.proxy.stall(false);
        for (auto& player : players) player.client.flush().value();
        for (auto& player : players) REQUIRE(player.difference(*this) == "");
        REQUIRE(difference(editor) == "");
        REQUIRE(heard == applied);
    }
    CHECK(applied > 50);
}

}  // namespace
}  // namespace diorama::testing
