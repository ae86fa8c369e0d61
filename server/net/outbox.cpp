#include "server/net/outbox.hpp"

#include <diorama/limits.hpp>
#include <utility>

namespace diorama::server {
namespace {

/// As many buffers as Asio passes to one system call.
constexpr std::size_t write_frames_max = 64;
constexpr std::int64_t write_bytes_enough = 256 * limits::kibibyte;
/// A source's size is unknown until it is encoded, but a queue of them must still count as backlog.
constexpr std::int64_t source_weight_bytes = 128 * limits::kibibyte;

std::int64_t weight_bytes(const Output& output) {
    const auto* frame = std::get_if<protocol::Frame>(&output);
    return frame != nullptr ? std::ssize(*frame) : source_weight_bytes;
}

}  // namespace

void Outbox::send(std::vector<Output> outputs) {
    {
        const std::scoped_lock lock{mutex_};
        if (closed_) return;
        for (auto& output : outputs) {
            add_backlog(weight_bytes(output));
            arrived_.push_back(std::move(output));
        }
    }
    wake_();
}

void Outbox::close() {
    {
        const std::scoped_lock lock{mutex_};
        if (closed_.exchange(true)) return;
    }
    wake_();
}

const std::vector<protocol::Frame>& Outbox::next_write() {
    write_.clear();
    add_backlog(-std::exchange(write_bytes_, 0));
    {
        const std::scoped_lock lock{mutex_};
        std::ranges::move(arrived_, std::back_inserter(waiting_));
        arrived_.clear();
    }
    while (!waiting_.empty() && write_.size() < write_frames_max && write_bytes_ < write_bytes_enough) {
        if (auto* frame = std::get_if<protocol::Frame>(&waiting_.front())) {
            add_to_write(std::move(*frame));
            waiting_.pop_front();
        } else {
            take_from(*std::get<std::shared_ptr<FrameSource>>(waiting_.front()));
        }
    }
    return write_;
}

void Outbox::take_from(FrameSource& source) {
    if (auto frame = source.frame(source_index_++); !frame.empty()) {
        add_backlog(std::ssize(frame));
        add_to_write(std::move(frame));
        return;
    }
    add_backlog(-source_weight_bytes);
    source_index_ = 0;
    waiting_.pop_front();
}

void Outbox::add_to_write(protocol::Frame frame) {
    write_bytes_ += std::ssize(frame);
    if (!frame.empty()) write_.push_back(std::move(frame));
}

void Outbox::abandon() {
    close();
    arrived_.clear();
    waiting_.clear();
    write_.clear();
    write_bytes_ = 0;
    add_backlog(-backlog_bytes_);
}

void Outbox::add_backlog(std::int64_t bytes) {
    backlog_bytes_ += bytes;
    all_backlogs_.add(bytes);
}

}  // namespace diorama::server
