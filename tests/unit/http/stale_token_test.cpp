// A member of a cluster may run a new scene before it hears that an older one of that name took its tokens with it.
#include <catch2/catch.hpp>
#include <future>

#include "protocol/codec/wire.hpp"
#include "server/host/session.hpp"
#include "server/http/history_routes.hpp"
#include "server/http/routes.hpp"
#include "server/owner/storage.hpp"

namespace diorama::server {
namespace {

struct FirstAnswer final : Link {
    void send(std::vector<Output> outputs) override {
        if (answered.exchange(true)) return;
        message.set_value(protocol::decode(std::get<protocol::Frame>(outputs.front()).bytes()).value());
    }
    void close() override {}

    std::atomic<bool> answered = false;
    std::promise<protocol::Message> message;
};

struct Namesakes {
    Namesakes() {
        tokens.require();
        add_read_routes(router, *directory);
        add_write_routes(router, *directory);
        add_history_routes(router, *directory, nullptr);
        const auto created = std::make_shared<std::promise<void>>();
        directory->create({.name = "lab"}, nullptr, [created](const auto& /*outcome*/) { created->set_value(); });
        created->get_future().wait();
    }

    std::string token_for(protocol::SceneUid scene) {
        const Token token{.user = "ada", .role = Role::editor, .scene = "lab", .scene_uid = scene};
        return tokens.create(Caller{}, token).value().text;
    }

    unsigned status_of(HttpRequest request, const std::string& token) const {
        request.content_type = "application/json";
        request.peer.token = token;
        const auto status = std::make_shared<std::promise<unsigned>>();
        router.handle(std::move(request), [status](const HttpResponse& answer) { status->set_value(answer.status); });
        return status->get_future().get();
    }

    protocol::Message answer_to_hello(const std::string& token) const {
        const auto link = std::make_shared<FirstAnswer>();
        const auto session = make_session(*directory, tokens, link, {}, {});
        const protocol::Hello hello{.version = protocol::version, .scene = "lab", .token = token};
        session->on_frame(protocol::encode(hello).bytes(), {});
        return link->message.get_future().get();
    }

    Metrics metrics;
    Tokens tokens;
    Router router{[](const std::function<void()>& job) { job(); }, tokens};
    std::unique_ptr<HomeDirectory> directory = Directory::start({}, nullptr, metrics).value();
};

TEST_CASE("a token opens only the scene that it was made for and no other of that name") {
    Namesakes site;
    const protocol::SceneUid present = site.directory->find("lab").value().uid;
    const std::string fresh = site.token_for(present);
    const std::string stale = site.token_for(protocol::SceneUid{raw(present) + 1});

    const HttpRequest read{.method = "GET", .target = "/v1/scenes/lab/nodes"};
    const HttpRequest write{.method = "POST", .target = "/v1/scenes/lab/commands", .body = R"([{"op": "create"}])"};
    const HttpRequest past{.method = "GET", .target = "/v1/scenes/lab/history"};
    CHECK(site.status_of(read, fresh) == 200);
    CHECK(site.status_of(write, fresh) == 200);
    CHECK(site.status_of(past, fresh) == 409);  // The scene is in memory.
    for (const HttpRequest& request : {read, write, past}) CHECK(site.status_of(request, stale) == 401);

    CHECK(std::holds_alternative<protocol::Welcome>(site.answer_to_hello(fresh)));
    CHECK(std::get<protocol::Failure>(site.answer_to_hello(stale)).error.code == Errc::unauthorized);
}

}  // namespace
}  // namespace diorama::server
