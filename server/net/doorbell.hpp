// Lets any thread ask for a call on a connection's own thread.
#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/post.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

namespace diorama::server {

/// It is made and destroyed on the executor's one thread.
class Doorbell {
public:
    Doorbell(boost::asio::any_io_executor executor, std::function<void()> answer)
        : shared_{std::make_shared<Shared>(std::move(executor), std::move(answer))} {}
    Doorbell(const Doorbell&) = delete;
    Doorbell& operator=(const Doorbell&) = delete;

    ~Doorbell() {
        const std::scoped_lock lock{shared_->mutex};
        shared_->executor = nullptr;
    }

    /// Rings that come before the answer count as one. It may be called after the bell and the network have gone.
    [[nodiscard]] std::function<void()> button() const {
        return [shared = shared_] { ring(shared); };
    }

private:
    struct Shared {
        Shared(boost::asio::any_io_executor home, std::function<void()> call)
            : executor{std::move(home)}, answer{std::move(call)} {}

        std::mutex mutex;
        /// Null once the bell has gone.
        boost::asio::any_io_executor executor;
        std::function<void()> answer;
        bool ringing = false;
    };

    static void ring(const std::shared_ptr<Shared>& shared) {
        const std::scoped_lock lock{shared->mutex};
        if (!shared->executor || std::exchange(shared->ringing, true)) return;
        boost::asio::post(shared->executor, [shared] {
            {
                const std::scoped_lock answering{shared->mutex};
                shared->ringing = false;
            }
            // Only this thread clears the executor.
            if (shared->executor) shared->answer();
        });
    }

    std::shared_ptr<Shared> shared_;
};

}  // namespace diorama::server
