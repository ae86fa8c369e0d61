// How much of one connection's input is still being dealt with.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "server/link.hpp"

namespace diorama::server {

class InputLedger : public std::enable_shared_from_this<InputLedger> {
public:
    /// `wake` is called, on any thread, when a ticket dies while the ledger is full.
    InputLedger(std::size_t bytes_max, std::size_t frames_max, std::function<void()> wake)
        : bytes_max_{bytes_max}, frames_max_{frames_max}, wake_{std::move(wake)} {}

    [[nodiscard]] bool full() const { return bytes_ >= bytes_max_ || frames_ >= frames_max_; }

    InputTicket issue(std::size_t bytes) {
        bytes_ += bytes;
        ++frames_;
        return {this, [self = shared_from_this(), bytes](const void* /*ledger*/) { self->release(bytes); }};
    }

private:
    void release(std::size_t bytes) {
        const bool had_many_bytes = bytes_.fetch_sub(bytes) >= bytes_max_;
        const bool had_many_frames = frames_.fetch_sub(1) >= frames_max_;
        if (had_many_bytes || had_many_frames) wake_();
    }

    std::size_t bytes_max_;
    std::size_t frames_max_;
    std::function<void()> wake_;
    std::atomic<std::size_t> bytes_ = 0;
    std::atomic<std::size_t> frames_ = 0;
};

}  // namespace diorama::server
