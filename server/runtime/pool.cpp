#include "server/runtime/pool.hpp"

#include <spdlog/spdlog.h>

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <latch>
#include <mutex>

namespace diorama::server {
namespace {

namespace asio = boost::asio;

using PoolTimer =
    asio::basic_waitable_timer<Instant::clock, asio::wait_traits<Instant::clock>, asio::thread_pool::executor_type>;

void run(const std::function<void()>& job) {
    try {
        job();
    } catch (const std::exception& thrown) {
        spdlog::error("a job failed: {}", quote(thrown.what()));
    }
}

/// Shared with helpers, which may start after it is all done. They then find no part left, and leave `work` alone.
struct SpreadWork {
    SpreadWork(std::size_t count, const std::function<void(std::size_t)>& work)
        : count{count}, work{work}, unfinished{static_cast<std::ptrdiff_t>(count)} {}

    void take_parts() {
        for (std::size_t part = next++; part < count; part = next++) {
            try {
                work(part);
            } catch (...) {
                std::call_once(failed, [&] { failure = std::current_exception(); });
            }
            unfinished.count_down();
        }
    }

    std::size_t count;
    const std::function<void(std::size_t)>& work;
    std::atomic<std::size_t> next = 0;
    std::latch unfinished;
    std::once_flag failed;
    std::exception_ptr failure;
};

}  // namespace

struct Pool::Threads : asio::thread_pool {
    using thread_pool::thread_pool;
};

Pool::Pool(unsigned threads)
    : thread_count_{std::max(threads, 1U)}, threads_{std::make_unique<Threads>(thread_count_)} {}
Pool::~Pool() { stop(); }

void Pool::post(std::function<void()> job) {
    asio::post(threads_->get_executor(), [job = std::move(job)] { run(job); });
}

void Pool::post_at(Instant time, std::function<void()> job) {
    auto timer = std::make_shared<PoolTimer>(threads_->get_executor(), time);
    timer->async_wait(
        [timer, job = std::move(job)](const boost::system::error_code& /*never cancelled*/) { run(job); });
}

void Pool::spread(std::size_t count, const std::function<void(std::size_t)>& work) {
    const auto shared = std::make_shared<SpreadWork>(count, work);
    for (std::size_t helper = 1; helper < std::min<std::size_t>(thread_count_, count); ++helper) {
        post([shared] { shared->take_parts(); });
    }
    shared->take_parts();
    shared->unfinished.wait();
    if (shared->failure) std::rethrow_exception(shared->failure);
}

Executor::Spreader Pool::spreader() {
    if (thread_count_ == 1) return {};
    return std::bind_front(&Pool::spread, this);
}

void Pool::stop() {
    threads_->stop();
    threads_->join();
}

}  // namespace diorama::server
