// Frames over FlatBuffers: exact revisions, streams, the queue's limits and the daemon's memory.
#include <deque>
#include <diorama/limits.hpp>

#include "client/cpp/core.hpp"
#include "protocol/codec/wire.hpp"
#include "tests/integration/frames/studio.hpp"
#include "tests/support/raw_peer.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;
using protocol::Failure;
using protocol::Rendered;

RawPeer join(const Studio& studio, std::string scene = "lab") {
    RawPeer peer{studio.daemon.address()};
    peer.hello({.scene = std::move(scene)});
    return peer;
}

/// Far slower to draw than to ask for.
std::vector<Shot> many_shots() { return {limits::shots_per_request, Shot{.camera = "eye", .width = 64, .height = 64}}; }

bool wait_for_replicas(const Studio& studio, int count) {
    const auto wanted = R"("replicas":)" + std::to_string(count) + '}';
    return wait_until([&] { return studio.daemon.get("/v1/renderer").body.find(wanted) != std::string::npos; });
}

/// Gathers what a stream's listener is told.
class Viewer {
public:
    FrameListener listener() {
        return [this](Result<Rendering> frame) {
            const std::lock_guard lock{mutex_};
            told_.push_back(std::move(frame));
        };
    }

    Result<Rendering> next() {
        REQUIRE(wait_until([&] { return waiting() > 0; }));
        const std::lock_guard lock{mutex_};
        auto frame = std::move(told_.front());
        told_.pop_front();
        return frame;
    }

    std::size_t waiting() {
        const std::lock_guard lock{mutex_};
        return told_.size();
    }

private:
    std::mutex mutex_;
    std::deque<Result<Rendering>> told_;
};

TEST_CASE("pipelined requests show exactly their own batches while another client edits") {
    constexpr int requests = 100;
    const Studio studio;
    studio.furnish("live", R"({"clock": "realtime"})");
    auto editor = studio.connect("live");
    const std::jthread editing{[&](const std::stop_token& stop) {
        while (!stop.stop_requested() && editor.apply(put_crate_at(-500), Commit::applied)) continue;
    }};

    std::vector<Revision> applied;
    auto client = studio.connect("live");
    const NodeId crate = client.read([](const Tree& tree) { return tree.find("crate")->id(); });
    Shot behind = depth_shot();
    behind.camera = {};
    behind.pose = Pose{.position = {-4, 2, -200}, .orientation = Quat{0, 0, 1, 0}};
    behind.lens = Camera{.projection = Projection::orthographic, .height = 8};
    behind.images.push_back({RenderOutput::ids, ImageFormat::raw});
    behind.images.push_back({RenderOutput::color, ImageFormat::png});

    std::vector<PendingRender> pending;
    for (int number = 0; number < requests; ++number) {
        const SubmitOptions options{.on_applied = [&](const auto& receipt) { applied.push_back(receipt->revision); }};
        pending.push_back(
            start_render(client, {{depth_shot(), behind}, put_crate_at(static_cast<float>(-number)), options}).value());
        // However the threads are scheduled, some of the editor's batches fall between these.
        if (number % 10 == 0) REQUIRE((client.sync() && editor.apply(put_crate_at(-500))));
    }
    REQUIRE(client.flush());
    REQUIRE(applied.size() == requests);
    CHECK(raw(applied.back()) - raw(applied.front()) >= requests);
    for (int number = 0; number < requests; ++number) {
        const auto frame = std::move(pending[number]).wait().value();
        CHECK(frame.revision == applied[number]);
        CHECK(crate_depth(frame.pictures.at(0)) == near_to(9 + number));
        CHECK(depths(frame.pictures.at(1)).value().at(32, 16) == Approx(199 - number).margin(0.01));
        CHECK(node_ids(frame.pictures[1]).value().at(32, 16) == crate);
        CHECK(frame.pictures[1].camera_to_world[3].z == -200);
        CHECK(colors(frame.pictures[1]).error().code == Errc::not_found);
    }
}

TEST_CASE("answers come in order though a large image takes longer to encode") {
    const Studio studio{{"--threads", "4"}};
    auto peer = join(studio);
    for (std::uint64_t request = 1; request <= 12; ++request) {
        peer.send(protocol::Render{request, {}, {request % 3 == 1 ? Shot{.samples = 1} : depth_shot()}});
    }
    for (std::uint64_t request = 1; request <= 12; ++request) CHECK(peer.expect<Rendered>().request == request);
}

TEST_CASE("the renderer follows large changes and long gaps and a scene that is loaded again") {
    Studio studio{{"--idle-unload", "0"}};
    const auto depth_now = [](Client& client) {
        return crate_depth(render(client, {{depth_shot()}}).value().pictures[0]);
    };
    {
        auto client = Client::connect({.server = studio.daemon.url(), .scene = "lab", .subscribe = false}).value();
        CHECK(depth_now(client) == near_to(9));

        Batch large(20'000, op::Create{});
        large.push_back(put_crate_at(1).front());
        CHECK(crate_depth(render(client, {{depth_shot()}, large}).value().pictures[0]) == near_to(8));

        // The crate's death is forgotten among more deaths than the scene remembers.
        const NodeId heap = client.apply({op::Destroy{"crate"}, op::Create{}}).value().created.at(0);
        client.apply(Batch(limits::remembered_moves, op::Create{.parent = heap}), Commit::applied).value();
        client.apply({op::Destroy{heap}}).value();
        CHECK(depth_now(client) == 0);
    }
    REQUIRE(wait_until([&] { return studio.daemon.metric("diorama_scenes_loaded") == 0; }));
    CHECK(wait_for_replicas(studio, 0));
    studio.daemon.apply("lab", R"([{"op": "create", "name": "wall"},
        {"op": "attach", "node": "wall", "entity": {"type": "mesh", "size": [20, 20, 4]}}])");
    auto client = studio.connect();
    CHECK(depth_now(client) == near_to(8));
}

TEST_CASE("a refused batch draws nothing and a failed frame says that its batch applied") {
    const Studio studio;
    auto client = studio.connect();
    const auto refused = render(client, {{depth_shot()}, Batch{op::Destroy{"nobody"}}});
    CHECK(refused.error().code == Errc::not_found);
    CHECK(refused.error().command == 0U);
    CHECK(studio.frames_drawn() == 0);

    CHECK_THAT(render(client, {{Shot{.camera = "nobody"}}, put_crate_at(3)}).error().message, Contains("was applied"));
    CHECK(crate_depth(render(client, {{depth_shot()}}).value().pictures[0]) == near_to(6));
}

TEST_CASE("an oversized request is refused before its batch is applied") {
    const Studio studio;
    auto client = studio.connect();
    const auto before = client.sync().value();
    const Shot normals{.width = 4096, .height = 4096, .images = {{RenderOutput::normals, ImageFormat::raw}}};
    for (const auto& shots : {std::vector{Shot{.width = 100'000}}, std::vector{normals},
                              std::vector<Shot>(limits::shots_per_request + 1, depth_shot())}) {
        CHECK(render(client, {shots, put_crate_at(1)}).error().code == Errc::limit_exceeded);
    }
    CHECK(render(client, {}).error().code == Errc::invalid_argument);
    CHECK(client.flush());
    CHECK(client.sync().value() == before);
    CHECK(studio.daemon.metric("diorama_frames_refused_total") == 4);
}

TEST_CASE("a full queue refuses at once while ticks go on and it empties when its client leaves") {
    constexpr std::uint64_t requests = 2 * limits::render_queue;
    const Studio studio{{"--threads", "1"}};
    studio.furnish("live", R"({"clock": "realtime"})");
    studio.daemon.apply("live", R"([{"op": "run_action", "node": "crate",
        "action": {"type": "move_by", "duration": 1000, "value": [0, 0, -1]}}])");
    const auto queued = [&] { return studio.daemon.metric("diorama_render_queue"); };
    const auto ticks = [&] { return studio.daemon.metric("diorama_tick_seconds_count"); };

    auto peer = join(studio, "live");
    for (std::uint64_t request = 1; request <= requests; ++request) {
        peer.send(protocol::Render{request, protocol::Submit{request, {op::Create{}}}, many_shots()});
    }
    const auto failure = peer.expect<Failure>();
    CHECK(failure.request > limits::render_queue);
    CHECK(failure.error.code == Errc::limit_exceeded);
    CHECK(peer.expect<protocol::Refused>().sequence == failure.request);

    const double ticks_before = ticks();
    CHECK(wait_until([&] { return ticks() >= ticks_before + 10; }));
    studio.daemon.apply("live", "[]");
    CHECK(queued() > 0);

    peer.socket().close();
    CHECK(wait_until([&] { return queued() == 0; }));
    CHECK(studio.frames_drawn() < limits::render_queue * limits::shots_per_request);
    // The skipped requests' changes still reached the renderer's replica.
    CHECK(studio.frame("", "live").status == 200);
}

TEST_CASE("a stream sends nothing while nothing changes and only the newest frame to a slow viewer") {
    const Studio studio;
    auto peer = join(studio);
    // A frame that the stream had wrongly begun would be drawn, and counted, before this one.
    auto drawn = [&, barriers = 0]() mutable {
        peer.send(protocol::Render{99, {}, {depth_shot()}});
        REQUIRE(peer.expect<Rendered>().request == 99);
        return studio.frames_drawn() - ++barriers;
    };
    peer.send(protocol::WatchFrames{7, depth_shot(), 1000});
    CHECK(crate_depth(peer.expect<Rendered>().pictures.at(0)) == near_to(9));
    peer.send(protocol::NextFrame{7});
    CHECK(drawn() == 1);

    studio.move_crate(1);
    CHECK(crate_depth(peer.expect<Rendered>().pictures.at(0)) == near_to(8));
    for (int z = 2; z <= 6; ++z) studio.move_crate(z);
    CHECK(drawn() == 2);
    peer.send(protocol::NextFrame{7});
    CHECK(crate_depth(peer.expect<Rendered>().pictures.at(0)) == near_to(3));

    peer.send(protocol::WatchFrames{7, depth_shot(), 1000});
    CHECK(peer.expect<Failure>().error.code == Errc::conflict);
    peer.send(protocol::NextFrame{7});
    peer.send(protocol::StopFrames{7});
    CHECK(drawn() == 3);
    studio.move_crate(0);
    CHECK(drawn() == 3);

    // At this rate the second frame is not due for a quarter of an hour.
    peer.send(protocol::WatchFrames{8, depth_shot(), 0.001});
    CHECK(peer.expect<Rendered>().request == 8);
    peer.send(protocol::NextFrame{8});
    studio.move_crate(1);
    CHECK(drawn() == 4);
}

TEST_CASE("a client's stream starts again after a reconnect and ends with its camera") {
    Studio studio;
    Viewer viewer;
    auto client = studio.connect();
    auto watch = watch_frames(client, depth_shot(), 20, viewer.listener()).value();
    CHECK(crate_depth(viewer.next().value().pictures[0]) == near_to(9));
    client.apply(put_crate_at(1)).value();
    CHECK(crate_depth(viewer.next().value().pictures[0]) == near_to(8));

    studio.daemon.restart();
    CHECK(crate_depth(viewer.next().value().pictures[0]) == near_to(8));
    client.apply(put_crate_at(2)).value();
    CHECK(crate_depth(viewer.next().value().pictures[0]) == near_to(7));

    SECTION("the camera is destroyed") {
        client.apply({op::Destroy{"eye"}}).value();
        CHECK(viewer.next().error().code == Errc::not_found);
    }
    SECTION("it is stopped") { watch.stop(); }
    client.apply(put_crate_at(3)).value();
    CHECK(render(client, {{Shot{.width = 8, .height = 8}}}));
    client.close();
    CHECK(viewer.waiting() == 0);
}

TEST_CASE("after a lost connection a request's batch is sent again alone with its sequence number") {
    client::Core core{{.scene = "lab", .subscribe = false}};
    const Instant now{};
    const auto connect = [&] {
        core.on_connected(now);
        core.take_frames(now);
        core.on_frame(protocol::encode(protocol::Welcome{.version = protocol::version}).bytes(), now);
    };
    const auto only_message = [&] {
        const auto frames = core.take_frames(now);
        REQUIRE(frames.size() == 1);
        return protocol::decode(frames[0].bytes()).value();
    };
    connect();
    std::optional<Errc> failure;
    REQUIRE(
        core.render({depth_shot()}, put_crate_at(1), {}, [&](const auto& answer) { failure = answer.error().code; }));
    const auto first = std::get<protocol::Render>(only_message()).batch.value_or(protocol::Submit{});

    core.on_disconnected({Errc::unavailable, "cut"}, now);
    connect();
    const auto again = std::get<protocol::Submit>(only_message());
    CHECK(again.sequence == first.sequence);
    CHECK(again.commands.size() == 1);
    for (const auto& notice : core.take_notices()) {
        if (const auto* const completion = std::get_if<client::Completion>(&notice)) (*completion)();
    }
    CHECK(failure == Errc::expired);
}

TEST_CASE("a scene whose replica was dropped to make room is drawn correctly again") {
    const Studio studio;
    auto client = studio.connect();
    CHECK(render(client, {{depth_shot()}}));
    for (int number = 0; number < 40; ++number) {
        const auto scene = "other-" + std::to_string(number);
        studio.furnish(scene, R"({"in_memory": true})");
        CHECK(studio.frame("output=depth", scene).status == 200);
    }
    CHECK(wait_for_replicas(studio, 32));
    CHECK(crate_depth(render(client, {{depth_shot()}, put_crate_at(2)}).value().pictures[0]) == near_to(7));
}

// A sanitizer holds freed memory back.
#ifndef DIORAMA_SANITIZED
TEST_CASE("the daemon's memory levels off over many frames and many scenes") {
    const Studio studio;
    const auto churn = [&](int scenes) {
        for (int scene = 0; scene < scenes; ++scene) {
            studio.furnish("brief", R"({"in_memory": true})");
            auto client = studio.connect("brief");
            const Shot shot{.camera = "eye", .width = 256, .height = 256, .samples = 1};
            REQUIRE(render(client, {{shot}, Batch(2000, op::Create{})}));
            for (int z = 0; z < 4; ++z) REQUIRE(render(client, {{shot}, put_crate_at(static_cast<float>(z))}));
            REQUIRE(client.delete_scene("brief"));
        }
        return studio.daemon.memory_bytes();
    };
    const std::size_t warm = churn(40);
    // To keep these frames would take 125 MiB, and the scenes' replicas hold 200,000 nodes between them.
    CHECK(churn(100) < warm + 16 * limits::mebibyte);
}
#endif

}  // namespace
}  // namespace diorama::testing
