#include <catch2/catch.hpp>
#include <random>

#include "protocol/edit/change_index.hpp"

namespace diorama::protocol {

TEST_CASE("stamps list exactly the slots marked after any revision") {
    const std::size_t slots = GENERATE(5, 32, 33, 1024, 3000);
    std::mt19937 random{static_cast<unsigned>(slots)};
    Stamps stamps;
    stamps.reserve(slots);
    std::vector<std::uint64_t> naive(slots);
    for (std::uint64_t revision = 1; revision <= 40; ++revision) {
        for (std::size_t marks = random() % (slots / 8 + 3); marks > 0; --marks) {
            const auto slot = static_cast<Slot>(random() % slots);
            REQUIRE(stamps.mark(slot, Revision{revision}) == (std::exchange(naive[slot], revision) != revision));
        }
        for (const std::uint64_t since : {revision, revision - 1, random() % revision}) {
            std::vector<Slot> expected;
            for (Slot slot = 0; slot < slots; ++slot) {
                if (naive[slot] > since) expected.push_back(slot);
            }
            std::vector<Slot> listed;
            stamps.for_each_after(Revision{since}, [&](Slot slot) { listed.push_back(slot); });
            REQUIRE(listed == expected);
        }
    }
}

}  // namespace diorama::protocol
