// Records with a right checksum, and contents that no scene would have written.
#include <catch2/catch.hpp>
#include <limits>

#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {
namespace {

std::string refusal_of_forged(const Record& record) {
    const Status replayed = Authority{}.replay(record);
    REQUIRE(!replayed);
    CHECK(replayed.error().code == Errc::damaged);
    return replayed.error().message;
}

}  // namespace

TEST_CASE("a record that ties the root is damaged") {
    CHECK(refusal_of_forged({.tied = {NodeId{1}, root_id}}) == "it ties the root to a connection");
}

TEST_CASE("a record with a revision that no scene can reach is damaged") {
    CHECK(refusal_of_forged({.revision = Revision{UINT64_MAX}}) ==
          "it has a revision or an id that no scene can reach");
}

TEST_CASE("a record with an impossible clock is damaged") {
    using Limits = std::numeric_limits<double>;
    Record record;
    record.clock.time = GENERATE(-1.0, Limits::infinity(), Limits::quiet_NaN());
    CHECK(refusal_of_forged(record) == "its clock is negative, or is not finite");
}

}  // namespace diorama::server
