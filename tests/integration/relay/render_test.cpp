#include <diorama/client_assets.hpp>
#include <diorama/client_frames.hpp>
#include <set>

#include "tests/integration/relay/chain.hpp"

namespace diorama::testing {

TEST_CASE("a render worker that cannot draw does not start") {
    Fleet fleet{0};
    CHECK_THROWS_WITH(fleet.add({"--role", "render", "--no-render"}),
                      Catch::Contains("--role render needs a renderer") && Catch::Contains("--no-render"));
}

#if DIORAMA_EGL

namespace {

const std::string frame_path = lab_path + "/frame?width=32&height=24&position=0,0,5&format=raw";
const Shot small_shot{
    .pose = Pose{.position = {0, 0, 5}}, .width = 32, .height = 24, .images = {{RenderOutput::ids, ImageFormat::raw}}};

Revision revision_of(const HttpAnswer& frame) {
    INFO(frame.body);
    REQUIRE(frame.status == 200);
    return Revision{std::stoull(frame.header("diorama-revision"))};
}

std::string frame_at_least(Revision revision) { return frame_path + "&at_least=" + std::to_string(raw(revision)); }

Batch place_box(float x) { return {op::Set{"box", {.position = Vec3{x, 0, 0}}}}; }

NodeId add_box(Client& client) {
    return client.apply({named("box"), op::Attach{"box", {.data = Mesh{}}}}).value().created.front();
}

NodeId centre_of(const Rendering& frame) { return node_ids(frame.pictures.at(0)).value().at(16, 12); }

}  // namespace

TEST_CASE("a render worker's frame equals the owner's and is never older than asked") {
    const Chain chain{{"--role", "render"}};
    const Daemon& worker = chain.relay;
    auto writer = join(chain.owner);
    add_box(writer);
    std::set<std::string> pictures;
    for (int count = 0; count < 4; ++count) {
        const Revision revision = writer.apply(place_box(0.4F * static_cast<float>(count)), Commit::applied)->revision;
        const auto frame = worker.get(count % 2 == 0 ? frame_path : frame_at_least(revision));
        CHECK(revision_of(frame) == revision);
        CHECK(frame.body == chain.owner.get(frame_path).body);
        pictures.insert(frame.body);
    }
    CHECK(pictures.size() == 4);
    CHECK(worker.metric("diorama_frames_rendered_total") == 4);

    const Revision present = writer.sync().value();
    const double deltas = chain.owner.metric("diorama_deltas_sent_total");
    const TempDir folder;
    CHECK(
        worker.cli({"render", "lab", folder.file("a.png"), "--size", "8x8", "--at-least", std::to_string(raw(present))})
            .status == 0);
    CHECK(revision_of(worker.get(frame_at_least(present))) == present);
    CHECK(chain.owner.metric("diorama_deltas_sent_total") == deltas);

    const Revision future{raw(present) + 1};
    for (const Daemon* daemon : {&chain.owner, &chain.relay}) {
        CHECK(daemon->get(frame_at_least(future)).error_code() == "invalid_argument");
        auto client = join(*daemon);
        CHECK(render(client, {.shots = {small_shot}, .at_least = future}).error().field == "at_least");
    }
}

TEST_CASE("a render worker draws exactly the revision of each of several batches in flight") {
    const Chain chain{{"--role", "render"}};
    auto client = join(chain.relay, {.subscribe = false});
    const NodeId box = add_box(client);
    std::vector<PendingRender> pending;
    for (const float x : {9.0F, 0.0F, 9.0F, 0.0F}) {
        pending.push_back(start_render(client, {.shots = {small_shot}, .batch = place_box(x)}).value());
    }
    for (std::size_t index = 0; index < pending.size(); ++index) {
        CHECK(centre_of(std::move(pending[index]).wait().value()) == (index % 2 == 0 ? root_id : box));
    }
    CHECK(render(client, {.shots = {small_shot}, .batch = Batch{op::Destroy{"nothing"}}}).error().code ==
          Errc::not_found);
}

TEST_CASE("a render worker draws assets that were uploaded elsewhere after it started") {
    const Chain chain{{"--role", "render"}};
    auto writer = join(chain.owner);
    const std::string empty = chain.relay.get(frame_path).body;
    const AssetId triangle = upload(writer, Geometry{.positions = {{-1, -1, 0}, {1, -1, 0}, {0, 1, 0}}}).value();
    const Receipt placed =
        writer.apply({named("sail"), op::Attach{"sail", {.data = Mesh{.geometry = triangle}}}}).value();

    auto viewer = join(chain.relay, {.subscribe = false, .read_only = true});
    CHECK(centre_of(render(viewer, {.shots = {small_shot}, .at_least = placed.revision}).value()) ==
          placed.created.front());
    CHECK(pick(viewer, Ray{{0, 0, 5}, {0, 0, -1}}).value().node == placed.created.front());
    const std::string drawn = chain.relay.get(frame_path).body;
    CHECK(drawn != empty);
    CHECK(drawn == chain.owner.get(frame_path).body);
}

TEST_CASE("a daemon that cannot draw has a render worker do so") {
    Chain chain{{"--no-render", "--role", "relay"}, {"--no-render"}};
    auto writer = join(chain.owner);
    const NodeId box = add_box(writer);
    for (const Daemon* front : {&chain.owner, &chain.relay}) {
        auto client = join(*front);
        CHECK(front->get(frame_path).error_code() == "unavailable");
        CHECK(render(client, {.shots = {small_shot}}).error().code == Errc::unavailable);
    }

    const Daemon& worker = chain.fleet.add({"--role", "render"});
    for (const Daemon* front : {&chain.owner, &chain.relay}) {
        std::atomic<NodeId> watched = NodeId{1'000'000};
        auto client = join(*front);
        REQUIRE(wait_until([&] { return front->get(frame_path).status == 200; }));
        CHECK(front->get(frame_path).body == worker.get(frame_path).body);
        const RenderRequest unfit{.shots = {Shot{.width = 0}}, .batch = place_box(9)};
        CHECK(render(client, unfit).error().code == Errc::invalid_argument);
        CHECK(centre_of(render(client, {.shots = {small_shot}}).value()) == box);
        CHECK(centre_of(render(client, {.shots = {small_shot}, .batch = place_box(9)}).value()) == root_id);

        const auto note = [&](const Result<Rendering>& frame) {
            if (frame) watched = centre_of(*frame);
        };
        const auto watch = watch_frames(client, small_shot, 100, note).value();
        REQUIRE(wait_until([&] { return watched == root_id; }));
        client.apply(place_box(0)).value();
        CHECK(wait_until([&] { return watched == box; }));
    }
}

TEST_CASE("when a render worker dies another draws its frames") {
    Chain chain{{"--role", "render", "--lease", short_lease}, {"--no-render"}};
    auto client = join(chain.owner);
    const NodeId box = add_box(client);
    REQUIRE(wait_until([&] { return !!render(client, {.shots = {small_shot}}); }));

    const Daemon& spare = chain.fleet.add({"--role", "render"});
    chain.relay.kill();
    // The workers take turns, so one of these goes to the dead one first.
    const Revision present = client.sync().value();
    for (int count = 0; count < 2; ++count) CHECK(revision_of(chain.owner.get(frame_path)) == present);
    CHECK(centre_of(render(client, {.shots = {small_shot}}).value()) == box);
    CHECK(spare.metric("diorama_frames_rendered_total") >= 3);
}

#endif

}  // namespace diorama::testing
