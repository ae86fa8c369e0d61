// Keeps the fuzz targets working between runs of the fuzzer.
#include <catch2/catch.hpp>

#include "tests/fuzz/targets/target.hpp"

namespace diorama::fuzz {

TEST_CASE("each fuzz target accepts its seeds and keeps its invariants") {
    const Target target = GENERATE(from_range(all_targets()));
    const std::vector<Input> seeds = target.seeds();
    REQUIRE(!seeds.empty());
    for (std::size_t seed = 0; seed < seeds.size(); ++seed) {
        CAPTURE(target.name, seed);
        CHECK(target.run(Input::parse(seeds[seed].file())));
    }
}

TEST_CASE("each fuzz target refuses a seed whose pieces are cut short") {
    const Target target = GENERATE(from_range(all_targets()));
    Input input = target.seeds().front();
    for (Bytes& piece : input.pieces) piece.resize(piece.size() / 2);
    CAPTURE(target.name);
    CHECK_FALSE(target.run(input));
}

}  // namespace diorama::fuzz
