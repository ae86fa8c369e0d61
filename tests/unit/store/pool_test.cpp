#include "server/runtime/pool.hpp"

#include <atomic>
#include <catch2/catch.hpp>
#include <future>
#include <latch>

namespace diorama::server {

TEST_CASE("spread work is shared with idle threads and each part is done once") {
    Pool pool{2};
    std::vector<std::atomic<int>> calls(100);
    // It opens only once a second thread is at work.
    std::latch both{2};
    pool.spread(calls.size(), [&](std::size_t part) {
        if (part < 2) both.arrive_and_wait();
        ++calls[part];
    });
    CHECK(std::ranges::count_if(calls, [](const auto& count) { return count.load() == 1; }) == 100);
}

TEST_CASE("spread work finishes when every other thread is busy and passes on what it throws") {
    Pool pool{2};
    std::promise<void> release;
    const auto released = release.get_future().share();
    for (int thread = 0; thread < 2; ++thread) pool.post([released] { released.wait(); });
    int done = 0;
    const auto work = [&](std::size_t part) { part == 3 ? throw std::bad_alloc{} : ++done; };
    CHECK_THROWS_AS(pool.spread(10, work), std::bad_alloc);
    CHECK(done == 9);
    release.set_value();
}

}  // namespace diorama::server
