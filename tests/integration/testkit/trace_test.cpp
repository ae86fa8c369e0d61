// The protocol trace, and `diorama decode`.
#include "tests/integration/testkit/kit.hpp"

namespace diorama::testing {

TEST_CASE("the trace has every frame in both directions and no secret") {
    const TempDir folder;
    const std::string file = folder.file("trace");
    const auto daemon = throwaway({.trace = file});
    const protocol::Hello hello{1, "a \"b\"\n", "lab", SceneSettings{}, {}, "sesame"};
    {
        RawPeer peer{address_of(daemon), GENERATE(Transport::tcp, Transport::websocket)};
        peer.hello(hello);
        peer.send(protocol::Submit{1, {op::Create{.properties = {.name = "arm", .position = Vec3{0, 0.1F, 0}}}}});
        peer.expect<protocol::Durable>();
        round_trip(peer, 9);
    }
    REQUIRE(wait_until([&] { return contents_of(file).ends_with("\"closed\":true}\n"); }));

    const auto lines = trace_in(file);
    std::vector<std::string> frames;
    for (const Json& line : lines) {
        CHECK(line.at("connection") == 1);
        if (line.contains("type")) frames.push_back(line.value("from", "") + ' ' + line.value("type", ""));
    }
    REQUIRE(frames == std::vector<std::string>{"client Hello", "server Welcome", "client Submit", "server Applied",
                                               "server Durable", "client Sync", "server Done"});
    CHECK(lines[0].at("bytes") == bytes_of(hello).size());
    CHECK(lines[0].at("message").at("user") == hello.user);
    CHECK(lines[0].at("message").at("token") == "hidden");
    CHECK_THAT(contents_of(file), !Catch::Contains("sesame"));
    CHECK(lines[2].at("message") == Json::parse(R"({"sequence": 1, "commands": [
        {"op_type": "Create", "op": {"properties": {"name": "arm", "position": {"x": 0, "y": 0.1, "z": 0}}}}]})"));
}

TEST_CASE("the trace opens a compressed snapshot") {
    const TempDir folder;
    const auto daemon = throwaway({.trace = folder.file("trace")});
    const std::vector<std::string> names(500, std::string(100, 'n'));
    REQUIRE(daemon.apply("lab", Json::array({Json{{"op", "create_many"}, {"names", names}}}).dump()));
    RawPeer peer = peer_of(daemon);

    peer.send(protocol::Subscribe{.request = 1, .compress = true});
    REQUIRE_FALSE(peer.expect<protocol::Delta>().compressed.empty());

    const Json line = trace_in(folder.file("trace")).back();
    CHECK(line.at("compressed") == true);
    CHECK(line.at("message").at("changes").at("names").at("values") == names);
}

TEST_CASE("the trace tells of a broken frame and shows none of it") {
    const TempDir folder;
    const auto daemon = throwaway({.trace = folder.file("trace")});
    RawPeer peer = peer_of(daemon);

    peer.send_bytes(
        size_prefixed("\xFF\xFF\xFF\x7F"
                      "DIORsesame.."));
    CHECK(peer.expect<protocol::Failure>().error.code == Errc::malformed);
    REQUIRE_FALSE(peer.receive().has_value());
    REQUIRE(wait_until([&] { return contents_of(folder.file("trace")).ends_with("\"closed\":true}\n"); }));

    const Json line = trace_in(folder.file("trace")).at(2);
    CHECK(line.contains("error"));
    CHECK_FALSE(line.contains("message"));
}

TEST_CASE("decode prints saved frames and names the byte where they break") {
    const std::string first = bytes_of(protocol::Sync{7});
    const std::string frames = first + bytes_of(protocol::AssetChunk{8, 2, {0x0A, 0xFF}});

    const Finished whole = run(program_path("diorama"), {"decode", "-"}, frames);
    CHECK(whole.status == 0);
    CHECK(whole.out == R"({"type":"Sync","message":{"request":7}})"
                       "\n"
                       R"({"type":"AssetChunk","message":{"request":8,"size":2,"data":"0aff"}})"
                       "\n");

    const Finished cut = run(program_path("diorama"), {"decode", "-"}, frames.substr(0, frames.size() - 1));
    CHECK(cut.status == 1);
    CHECK(json_lines(cut.out).size() == 1);
    CHECK_THAT(cut.err, Catch::Contains("at byte " + std::to_string(first.size())));
}

}  // namespace diorama::testing
