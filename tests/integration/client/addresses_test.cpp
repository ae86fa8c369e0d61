// The library and the CLI with several addresses. Two proxies to one daemon stand for a cluster's daemons.
#include <catch2/catch.hpp>

#include "tests/support/client/lab.hpp"
#include "tests/support/client/proxy.hpp"

namespace diorama::testing {
namespace {

struct TwoDoors : Lab {
    [[nodiscard]] std::string both() const { return first.url() + ", " + second.url(); }

    [[nodiscard]] Finished cli(const Arguments& arguments) const {
        return run(program_path("diorama"), arguments, {}, {{"DIORAMA_SERVER", both()}});
    }

    Proxy first{daemon.port()};
    Proxy second{daemon.port()};
};

TEST_CASE_METHOD(TwoDoors, "the first connection goes on to the next address and names each that failed") {
    first.set_down(true);
    CHECK(join({.server = both()}).apply({named("arm")}));
    CHECK(Client::connect({.server = both(), .scene = "none"}).error().code == Errc::not_found);

    second.set_down(true);
    const auto failure = Client::connect({.server = both(), .scene = "lab"}).error();
    CHECK(failure.code == Errc::unavailable);
    for (const auto* door : {&first, &second}) {
        CHECK_THAT(failure.message, Catch::Contains(door->url().substr(std::string_view{"tcp://"}.size())));
    }
    CHECK(cli({"history", "lab"}).status == 3);
}

TEST_CASE_METHOD(TwoDoors, "a client leaves an address that freezes and its batch applies once") {
    auto witness = join();
    // Shorter than the silence after which a client with one address gives up.
    auto client = join({.server = both(), .timeout = std::chrono::seconds{45}});
    first.stall(true);
    client.apply({named("once")}).value();
    CHECK(difference(client).empty());
    CHECK(names_in(client) == Lines{"once"});
    CHECK(daemon.metric("diorama_batches_repeated_total") >= 1);
}

TEST_CASE_METHOD(TwoDoors, "an HTTP write passes a frozen address by and is never sent twice") {
    auto client = join();
    client.apply({named("arm")}).value();
    client.apply({named("leg")}).value();

    SECTION("frozen") {
        first.stall(true);
        CHECK(cli({"restore", "lab", "1"}).status == 0);
    }
    SECTION("its answer is lost") {
        Socket probe{daemon.address()};
        probe.write(http_request_text("GET", "/readyz", {}, {{"connection", "close"}}));
        const std::size_t into_the_next_answer = probe.read_to_end().size() + 1;
        first.cut_after(into_the_next_answer);
        CHECK(cli({"restore", "lab", "1"}).status == 3);

        first.cut_after(into_the_next_answer);
        CHECK(cli({"history", "lab"}).status == 0);
    }
    CHECK(client.sync().value() == Revision{3});
    CHECK(names_in(client) == Lines{"arm"});
}

}  // namespace
}  // namespace diorama::testing
