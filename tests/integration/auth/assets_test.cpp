// To know an asset's hash is not to have a right to it.
#include <absl/strings/escaping.h>

#include <diorama/assets.hpp>

#include "tests/integration/auth/keep.hpp"

namespace diorama::testing {
namespace {

struct Gallery : Keep {
    [[nodiscard]] std::string upload(const std::string& token, const std::string& route, std::string_view body) const {
        return must(token, "POST", "/v1/assets" + route, body)["id"];
    }

    [[nodiscard]] std::string upload_shape(const std::string& token, int size) const {
        return upload(token, "/geometry", Json{{"positions", {{0, 0, 0}, {size, 0, 0}, {0, size, 0}}}}.dump());
    }

    static std::string attach(const std::string& node, const std::string& geometry) {
        return Json{{"op", "attach"}, {"node", node}, {"entity", {{"type", "mesh"}, {"geometry", geometry}}}}.dump();
    }

    /// Over both transports, which must agree.
    [[nodiscard]] bool can_fetch(const std::string& token, const std::string& id) const {
        const auto answer = ask(token, "GET", "/v1/assets/" + id);
        auto peer = join(token, "");
        peer.send(protocol::GetAsset{1, id});
        CHECK(std::holds_alternative<protocol::AssetChunk>(peer.receive().value()) == (answer.status == 200));
        return answer.status == 200;
    }

    [[nodiscard]] bool can_attach(const std::string& token, const std::string& id) const {
        return ask(token, "POST", lab + "/commands", '[' + attach("eye", id) + ']').status == 200;
    }

    std::string ed = mint("ed", "editor");
    std::string cora = mint("cora", "editor", "lab", "stand");
};

TEST_CASE_METHOD(Gallery, "a token fetches and attaches only what it can see in use") {
    const auto foreign = upload_shape(admin, 1);
    const auto outside = upload_shape(admin, 2);
    const auto inside = upload_shape(admin, 3);
    const auto past = upload_shape(admin, 4);
    must(admin, "POST", "/v1/scenes/other/commands", '[' + attach("/", foreign) + ']');
    apply(admin, '[' + attach("hall", outside) + ',' + attach("eye", inside) + ',' + attach("vault", past) + ']');
    apply(admin, R"([{"op": "destroy", "node": "vault"}])");
    if (GENERATE(false, true)) daemon.restart();

    const auto can = GENERATE(&Gallery::can_fetch, &Gallery::can_attach);
    for (const auto& id : {foreign, outside, past}) CHECK_FALSE((this->*can)(cora, id));
    CHECK((this->*can)(cora, inside));
    CHECK_FALSE((this->*can)(ed, foreign));
    for (const auto& id : {outside, inside, past}) CHECK((this->*can)(ed, id));
}

TEST_CASE_METHOD(Gallery, "an asset that a token has no right to is like one that is not there") {
    const auto id = asset_id(Bytes{'[', ']'});
    const auto answers = [&] {
        auto peer = join(ed);
        peer.send(protocol::PutAsset{1, id, 2});
        CHECK(peer.expect<protocol::AssetReceived>().bytes == 0);
        peer.send(protocol::ImportModel{2, id});
        return ask(ed, "GET", "/v1/assets/" + id).body +
               ask(ed, "POST", lab + "/commands", '[' + attach("eye", id) + ']').body +
               peer.expect<protocol::Failure>().error.to_string();
    };
    const auto while_absent = answers();
    REQUIRE(upload(admin, "", "[]") == id);
    CHECK(answers() == while_absent);
}

TEST_CASE_METHOD(Gallery, "uploading the bytes gives one token a right that survives a crash") {
    const auto id = upload_shape(admin, 1);
    REQUIRE(upload_shape(cora, 1) == id);
    daemon.kill();
    daemon.start();
    CHECK_FALSE(can_fetch(ed, id));
    CHECK(can_fetch(cora, id));
    CHECK(can_attach(cora, id));
    CHECK(can_fetch(ed, id));
}

TEST_CASE_METHOD(Gallery, "an unfinished upload is taken over only with the same token") {
    const Bytes bytes{'s', 'e', 'c', 'r', 'e', 't'};
    const auto received = [&](const std::string& token, Bytes data) {
        auto peer = join(token, "");
        peer.send(protocol::PutAsset{1, asset_id(bytes), bytes.size(), 0, std::move(data)});
        return peer.expect<protocol::AssetReceived>().bytes;
    };
    REQUIRE(received(ed, {bytes.begin(), bytes.end() - 1}) == 5);
    REQUIRE(wait_until(
        [&] { return ask(admin, "GET", "/metrics").body.find("diorama_connections 1\n") != std::string::npos; }));
    CHECK(received(cora, {}) == 0);
    CHECK(wait_until([&] { return received(ed, {}) == 5; }));
}

TEST_CASE_METHOD(Gallery, "neither a surface nor a timer wins a right to what it names") {
    std::string pixel;
    REQUIRE(absl::Base64Unescape(
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGM4ESUHAAMuAUEc+TxaAAAAAElFTkSuQmCC", &pixel));
    const auto image = upload(admin, "", pixel);
    const auto surface = Json{{"base_color_texture", {{"image", image}}}}.dump();
    CHECK(ask(ed, "POST", "/v1/assets/surface", surface).error_code() == "not_found");

    const auto shape = upload_shape(admin, 1);
    apply(ed, R"([{"op": "add_timer", "delay": 1, "commands": [)" + attach("eye", shape) + "]}]");
    daemon.restart();
    must(ed, "POST", lab + "/step", R"({"dt": 2})");
    CHECK_FALSE(must(ed, "GET", lab + "/nodes/eye").contains("entities"));
    CHECK_FALSE(can_fetch(ed, shape));
    CHECK_FALSE(can_fetch(ed, image));

    const Json mesh{
        {"type", "mesh"}, {"shape", "box"}, {"material", {{"surface", upload(admin, "/surface", surface)}}}};
    apply(admin, Json::array({{{"op", "attach"}, {"node", "eye"}, {"entity", mesh}}}).dump());
    for (const auto& token : {ed, cora}) CHECK(can_fetch(token, image));
}

TEST_CASE_METHOD(Gallery, "a confined batch may put back an asset that it has just removed") {
    const auto id = upload_shape(admin, 1);
    apply(admin, '[' + attach("eye", id) + ']');
    apply(cora, R"([{"op": "destroy", "node": "eye"}, )" + attach("vase", id) + ']');
    CHECK(must(cora, "GET", lab + "/nodes/vase")["entities"][1]["geometry"] == id);
}

}  // namespace
}  // namespace diorama::testing
