#include <diorama/client_frames.hpp>
#include <set>

#include "tests/integration/relay/chain.hpp"

namespace diorama::testing {
namespace {

const std::string frame_path = lab_path + "/frame?width=32&height=24&position=0,0,5&format=raw";
const Shot small_shot{.pose = Pose{.position = {0, 0, 5}}, .width = 32, .height = 24, .images = {{RenderOutput::ids, ImageFormat::raw}}};

Revision revision_of(const HttpAnswer& frame) {
    INFO(frame.body);
    REQUIRE(frame.status == 200);
    return Revision{std::stoull(frame.header("diorama-revision"))};
}

std::string frame_at_least(Revision revision) { return frame_path + "&at_least=" + std::to_string(raw(revision)); }

Batch place_box(float x) { return {op::Set{"box", {.position = Vec3{x, 0, 0}}}}; }

NodeId add_box(Client& client) { return client.apply({named("box"), op::Attach{"box", {.data = Mesh{}}}}).value().created.front(); }

NodeId centre_of(const Rendering& frame) { return node_ids(frame.pictures.at(0)).value().at(16, 12); }

}  // namespace

TEST_CASE("a render worker's frame equals the owner's and is never older than asked") {
    Chain chain{{"--role", "render"}, {}};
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
    CHECK(worker.cli({"render", "lab", folder.file("a.png"), "--size", "8x8", "--at-least", std::to_string(raw(present))}).status == 0);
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
    Chain chain{{"--role", "render"}, {}};
    auto client = join(chain.relay, {.subscribe = false});
    const NodeId box = add_box(client);
    std::vector<PendingRender> pending;
    for (const float x : {9.0F, 0.0F, 9.0F, 0.0F}) {
        pending.push_back(start_render(client, {.shots = {small_shot}, .batch = place_box(x)}).value());
    }
    for (std::size_t index = 0; index < pending.size(); ++index) {
        CHECK(centre_of(std::move(pending[index]).wait().value()) == (index % 2 == 0 ? root_id : box));
    }
    CHECK(render(client, {.shots = {small_shot}, .batch = Batch{op::Destroy{"nothing"}}}).error().code == Errc::not_found);
}

TEST_CASE("a daemon that cannot draw has a render worker do so") {
    Fleet fleet{0, {}};
    const Daemon& owner = fleet.add({"--no-render"});
    const Daemon& relay = fleet.add({"--no-render", "--role", "relay"});
    const Daemon& front = GENERATE(true, false) ? owner : relay;
    owner.create_scene("lab");
    std::atomic<NodeId> watched = NodeId{1'000'000};
    auto client = join(front);
    const NodeId box = add_box(client);
    CHECK(front.get(frame_path).error_code() == "unavailable");
    CHECK(render(client, {.shots = {small_shot}}).error().code == Errc::unavailable);

    const Daemon& worker = fleet.add({"--role", "render"});
    REQUIRE(wait_until([&] { return front.get(frame_path).status == 200; }));
    CHECK(front.get(frame_path).body == worker.get(frame_path).body);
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

}  // namespace diorama::testing
