// A thread that runs an io_context of its own.
#pragma once

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <thread>

#include "protocol/support.hpp"

namespace diorama::server {

class Loop {
public:
    Loop() = default;
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop() { join(); }

    boost::asio::io_context& io() { return io_; }

    /// Returns once all of the loop's work has ended.
    void join() {
        work_.reset();
        if (thread_.joinable()) thread_.join();
    }

private:
    void run() {
        ::pthread_setname_np(::pthread_self(), "network");
        while (!io_.stopped()) {
            try {
                io_.run();
            } catch (const std::exception& error) {
                spdlog::error("a network task failed: {}", quote(error.what()));
            }
        }
    }

    boost::asio::io_context io_{1};
    boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work_{io_.get_executor()};
    std::thread thread_{[this] { run(); }};
};

}  // namespace diorama::server
