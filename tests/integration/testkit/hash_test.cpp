// The hash of a view, against bytes that are spelled out as docs/testkit.md says.
#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <bit>
#include <set>

#include "tests/integration/testkit/kit.hpp"

namespace diorama::testing {
namespace {

std::string numbers(std::initializer_list<double> values) {
    std::string bytes;
    for (const double value : values) {
        const auto bits = std::bit_cast<std::uint64_t>(value);
        for (unsigned shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(bits >> shift);
    }
    return bytes;
}

std::string counted(const std::string& text) { return numbers({static_cast<double>(text.size())}) + text; }
std::string pose_at(double y) { return numbers({0, y, 0, 0, 0, 0, 1, 1, 1, 1}); }

std::string attributes_with(double z_order) {
    return numbers({1, z_order, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
}

std::string plain_node(double id, double parent, const std::string& name, double z_order = 0) {
    return numbers({id, parent}) + counted(name) + pose_at(0) + attributes_with(z_order) + numbers({0, 0});
}

std::string sha256(const std::string& bytes) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

TEST_CASE("the manual's example of a hash is what the server and the client and the CLI give") {
    const std::string root = plain_node(0, 0, "");
    const std::string arm = numbers({1, 0}) + counted("arm") + pose_at(0.10000000149011612) + attributes_with(0) +
                            numbers({1}) + counted("grip") + counted("0.5") +
                            numbers({1, 2, 0, 4, 0, 1, 1, 1, 1, 1, 0, 0, 45});
    const std::string manual = contents_of(source_dir / "docs/testkit.md");
    CHECK(manual.find(fmt::format("{} bytes hash to `{}`", (root + arm).size(), sha256(root + arm))) < manual.size());
    CHECK(manual.find(sha256(root)) < manual.size());

    const auto daemon = throwaway();
    auto client = daemon.connect("lab").value();
    CHECK(daemon.hash("lab").value().hash == sha256(root));
    REQUIRE(daemon.apply("lab", R"([{"op": "create", "name": "arm", "position": [0, 0.1, 0], "metadata": {"grip": 0.5}},
                                    {"op": "attach", "node": "arm", "entity": {"type": "light"}}])"));
    REQUIRE(client.sync());

    CHECK(daemon.hash("lab").value().hash == sha256(root + arm));
    CHECK(client.read(view_hash) == sha256(root + arm));
    CHECK(run(program_path("diorama"), {"--server", daemon.url(), "hash", "lab"}).out == sha256(root + arm) + '\n');
}

TEST_CASE("a hash takes subtrees in order and ancestors bare and counts no negative zero") {
    const auto daemon = throwaway();
    REQUIRE(daemon.apply("lab", R"([{"op": "create", "name": "room", "position": [-0.0, 0, 0]},
        {"op": "create", "name": "desk", "parent": "room"}, {"op": "create", "name": "yard", "z_order": -1},
        {"op": "create", "name": "attic"}])"));
    const std::string root = plain_node(0, 0, "");
    const std::string desk = plain_node(2, 1, "desk");
    CHECK(daemon.hash("lab").value().hash ==
          sha256(root + plain_node(3, 0, "yard", -1) + plain_node(1, 0, "room") + desk + plain_node(4, 0, "attic")));

    REQUIRE(daemon.apply("lab", R"([{"op": "set", "node": "room", "metadata": {"floor": 2}},
        {"op": "attach", "node": "room", "entity": {"type": "mesh"}}, {"op": "destroy", "node": "attic"}])"));
    const std::string view = sha256(root + plain_node(1, 0, "") + desk);
    CHECK(daemon.hash("lab", {NodeId{2}}).value().hash == view);
    CHECK(Json::parse(daemon.request("GET", "/v1/scenes/lab/hash?roots=/room/desk").value()).at("hash") == view);
    CHECK(run(program_path("diorama"), {"--server", daemon.url(), "hash", "lab", "--view", "desk"}).out == view + '\n');
    CHECK(daemon.hash("lab", {NodeId{4}}).value().hash == sha256(root));
    CHECK(daemon.request("GET", "/v1/scenes/lab/hash?roots=ghost").error().code == Errc::not_found);
}

TEST_CASE("every kind of change gives a new hash and the replica has the same") {
    const auto daemon = throwaway();
    auto client = daemon.connect("lab").value();
    REQUIRE(daemon.apply("lab", R"([{"op": "ensure", "path": "/a/b"}, {"op": "create", "name": "c"}])"));
    std::set<std::string> seen{daemon.hash("lab").value().hash};
    for (const char* change : {
             R"("op": "set", "node": "b", "name": "d")",
             R"("op": "set", "node": "a", "scale": [1, 1, 1.0000001])",
             R"("op": "set", "node": "a", "paused": true)",
             R"("op": "set", "node": "a", "node_camera": {})",
             R"("op": "set", "node": "/", "metadata": {"k": 1})",
             R"("op": "reparent", "node": "a", "parent": "/")",
             R"("op": "reparent", "node": "d", "parent": "c")",
             R"("op": "attach", "node": "c", "entity": {"type": "emitter", "name": "e"})",
             R"("op": "attach", "node": "c", "entity": {"type": "emitter", "name": "e", "duration": 3})",
             R"("op": "destroy", "node": "a")",
         }) {
        INFO(change);
        REQUIRE(daemon.apply("lab", fmt::format("[{{{}}}]", change)));
        REQUIRE(client.sync());
        const std::string hash = daemon.hash("lab").value().hash;
        CHECK(seen.insert(hash).second);
        CHECK(client.read(view_hash) == hash);
    }
}

}  // namespace diorama::testing
