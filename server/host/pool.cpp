#include "server/host/pool.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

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

}  // namespace

struct Pool::Threads : asio::thread_pool {
    using thread_pool::thread_pool;
};

Pool::Pool(unsigned threads) : threads_{std::make_unique<Threads>(std::max(threads, 1U))} {}
Pool::~Pool() { stop(); }

void Pool::post(std::function<void()> job) {
    asio::post(threads_->get_executor(), [job = std::move(job)] { run(job); });
}

void Pool::post_at(Instant time, std::function<void()> job) {
    auto timer = std::make_shared<PoolTimer>(threads_->get_executor(), time);
    timer->async_wait(
        [timer, job = std::move(job)](const boost::system::error_code& /*never cancelled*/) { run(job); });
}

void Pool::stop() {
    threads_->stop();
    threads_->join();
}

}  // namespace diorama::server
