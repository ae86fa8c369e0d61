// The real directory and scene threads, on a store that has stopped answering.
#include <catch2/catch.hpp>
#include <diorama/json.hpp>
#include <future>

#include "server/host/directory.hpp"
#include "server/owner/scene_owner.hpp"
#include "tests/support/wait.hpp"
#include "tests/unit/store/rig.hpp"

namespace diorama::server {
namespace {

using testing::wait_until;

struct CountingLink final : Link {
    void send(std::vector<Output> /*outputs*/) override { ++writes; }
    void close() override { closed = true; }

    std::atomic<int> writes = 0;
    std::atomic<bool> closed = false;
};

SharedLease open_scene(Directory& directory) {
    std::promise<SharedLease> opened;
    directory.open("lab", SceneSettings{},
                   [&](Result<SharedLease> lease) { opened.set_value(lease ? *lease : nullptr); });
    return opened.get_future().get();
}

}  // namespace

TEST_CASE("a stalled store stops writers and not viewers and its backlog stays bounded") {
    constexpr std::size_t lag_bytes = 64 * limits::kibibyte;
    constexpr int batches = 2000;
    Rig rig{{.lag_bytes = lag_bytes}};
    std::atomic<int> durable = 0;
    const auto directory = Directory::start({}, rig.journal.get(), rig.metrics).value();
    const auto scene = open_scene(*directory);
    REQUIRE(scene);
    const auto apply = [&](std::string_view commands) {
        scene->post([&, batch = parse_batch(commands).value()](SceneOwner& owner) {
            owner.apply(batch, {}, [&](const Result<Receipt>& receipt) { durable += receipt ? 1 : 0; });
        });
    };
    apply(R"([{"op": "create", "name": "fan"}, {"op": "run_action", "node": "fan", "action":
               {"type": "repeat_forever", "action": {"type": "rotate_2d_by", "duration": 1, "value": [90, 90]}}}])");
    REQUIRE(wait_until([&] { return durable == 1; }));

    rig.store->stall(true);
    const auto backlog = [&] { return static_cast<std::size_t>(rig.metrics.journal_lag_bytes.value()); };
    // One at a time, as a connection delivers them, until they are held back.
    int sent = 0;
    CHECK(wait_until([&] {
        if (rig.metrics.batches_applied.value() > static_cast<std::uint64_t>(sent)) {
            apply(R"([{"op": "create"}])");
            ++sent;
        }
        return backlog() > lag_bytes;
    }));
    for (; sent < batches; ++sent) apply(R"([{"op": "create"}])");

    const auto viewer = std::make_shared<CountingLink>();
    scene->post([viewer](SceneOwner& owner) {
        owner.connect(ConnectionId{1}, {.version = protocol::version, .scene = "lab"}, viewer);
        owner.receive(ConnectionId{1}, protocol::Subscribe{.request = 1});
    });
    CHECK(wait_until([&] { return viewer->writes > 20; }));
    CHECK_FALSE(viewer->closed);
    CHECK(durable == 1);
    CHECK(backlog() < 2 * lag_bytes);

    rig.store->stall(false);
    CHECK(wait_until([&] { return durable == 1 + batches; }));
    CHECK(directory->stop());
}

}  // namespace diorama::server
