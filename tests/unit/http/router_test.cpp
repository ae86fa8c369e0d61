#include "server/http/router.hpp"

#include <catch2/catch.hpp>

namespace diorama::server {
namespace {

using Catch::Contains;

/// Keeps the last call that reached a handler, unanswered.
struct Routing {
    static constexpr std::size_t work_bytes = 100;

    Routing() {
        const auto keep = [this](const SharedCall& reached) -> Status {
            call = reached;
            return {};
        };
        router.add({"GET", "/things/{thing}", need::token(), {"find", "count", "all"}}, keep);
        router.add({"PUT", "/things/{thing}", need::token()}, keep);
        router.add({.method = "GET", .pattern = "/alive", .need = need::nothing, .immediate = true}, keep);
    }

    /// 0 if it reached a handler.
    unsigned status_of(HttpRequest request) {
        response = {.status = 0};
        router.handle(std::move(request), [this](HttpResponse answer) { response = std::move(answer); });
        return response.status;
    }

    Tokens tokens;
    Router router{[](const std::function<void()>& job) { job(); }, tokens, work_bytes};
    HttpResponse response;
    SharedCall call;
};

TEST_CASE_METHOD(Routing, "the path and the query are decoded part by part") {
    REQUIRE(status_of({"GET", "/things/a%2Fb+%C3%A9?find=x+y%26z&count=12&all"}) == 0);

    CHECK(call->value("thing") == "a/b+é");
    CHECK(call->value("find") == "x y&z");
    CHECK(call->number("count").value() == 12U);
    CHECK(call->flag("all").value());
    CHECK(call->node("count") == NodeRef{NodeId{12}});
    CHECK(call->node("thing") == NodeRef{"a/b+é"});
    CHECK(call->number("find").error().field == "find");
    CHECK(call->flag("count").error().field == "count");
}

TEST_CASE_METHOD(Routing, "a request that fits no route is told what would") {
    for (const auto* target : {"/things", "/things/", "/things/a/b", "*", ""}) CHECK(status_of({"GET", target}) == 404);
    for (const auto* target : {"/things/%", "/things/%4", "/things/%zz", "/things/%-1", "/things/a?all&all"}) {
        CHECK(status_of({"GET", target}) == 400);
    }
    CHECK(status_of({"GET", "/things/a?thing=b"}) == 400);
    CHECK_THAT(response.body, Contains("find, count, all"));
    CHECK(status_of({"POST", "/things/a"}) == 405);
    CHECK(response.allow == "GET, HEAD, PUT");
    CHECK(status_of({"PUT", "/things/a", "text/plain", "{}"}) == 415);
    CHECK(status_of({"PUT", "/things/a", "Application/JSON; charset=utf-8", "{}"}) == 0);
}

TEST_CASE_METHOD(Routing, "bodies and unwritten answers bound the work in flight") {
    REQUIRE(status_of({"PUT", "/things/a", "application/json", std::string(work_bytes, ' ')}) == 0);
    const auto large = call;
    CHECK(status_of({"GET", "/things/a"}) == 503);
    CHECK(status_of({"GET", "/alive"}) == 0);

    large->reply(json_response(std::string(work_bytes, ' ')));
    auto unwritten = std::move(response);
    CHECK(status_of({"GET", "/things/a"}) == 503);

    unwritten = {};
    CHECK(status_of({"GET", "/things/a"}) == 0);
}

}  // namespace
}  // namespace diorama::server
