// What a daemon passes on to another, when it is not an ordinary request and its answer.
#include "tests/integration/relay/chain.hpp"
#include "tests/support/raw_peer.hpp"

namespace diorama::testing {

TEST_CASE("a bad frame ends its own connection with a reason at any daemon of a cluster") {
    Chain chain;
    const Daemon& other_owner = chain.fleet.add({});
    for (const Daemon* daemon : std::vector<const Daemon*>{&chain.owner, &chain.relay, &other_owner}) {
        auto bystander = join(*daemon);
        RawPeer peer{daemon->address()};
        peer.hello({.scene = "lab"});
        peer.send_bytes("\xff\xff\xff\xff and no frame");
        CHECK(peer.expect<protocol::Failure>().error.code == Errc::limit_exceeded);
        CHECK_FALSE(peer.receive());
        CHECK(bystander.apply({op::Create{}}));
    }
}

TEST_CASE("a scene is forked and deleted through a relay") {
    const Chain chain;
    join(chain.relay).apply({named("arm")}).value();
    REQUIRE(chain.relay.post(lab_path + "/fork", R"({"name": "copy"})").status == 200);
    CHECK(chain.relay.get("/v1/scenes/copy/nodes/arm").status == 200);
    chain.relay.request("DELETE", "/v1/scenes/copy");
    CHECK(chain.owner.get("/v1/scenes/copy").status == 404);
    CHECK(wait_until([&] { return chain.relay.get("/v1/scenes/copy/nodes/arm").status == 404; }));
}

#if DIORAMA_EGL

TEST_CASE("MJPEG reaches a viewer through a daemon that does not own the scene") {
    const Chain chain{{"--role", "relay", "--no-render"}};
    const std::string part_head = "--diorama-frame\r\nContent-Type: image/jpeg\r\n\r\n";
    auto writer = join(chain.owner);

    Socket viewer{chain.relay.address()};
    viewer.write(http_request_text("GET", lab_path + "/mjpeg?width=32&height=24&position=0,0,5&rate=1000"));
    REQUIRE_THAT(viewer.read_through("\r\n\r\n"), Catch::Contains("200 OK") && Catch::Contains("multipart"));
    REQUIRE(viewer.read(part_head.size()) == part_head);
    const std::string empty = viewer.read_through(part_head);
    writer.apply({named("box"), op::Attach{"box", {.data = Mesh{}}}}).value();
    const std::string with_box = viewer.read_through(part_head);
    CHECK(empty.starts_with("\xff\xd8"));
    CHECK(with_box.starts_with("\xff\xd8"));
    CHECK((with_box != empty));

    chain.owner.request("DELETE", lab_path);
    CHECK(viewer.read_through(part_head).empty());
}

#endif

}  // namespace diorama::testing
