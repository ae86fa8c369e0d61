// Keeps a batch's answer ahead of any delta that holds it, though the two reach a relay by different lines.
#pragma once

#include <deque>
#include <utility>

#include "server/link.hpp"

namespace diorama::server {

/// A delta can hold only batches that were passed on before it was made, so it waits for the answers to those, and
/// for no later one. The subscriber's window bounds what waits. It is for the scene's thread alone.
class DeltaGate final : public Link {
public:
    explicit DeltaGate(std::shared_ptr<Link> client) : client_{std::move(client)} {}

    void send(std::vector<Output> outputs) override {
        if (all_answered()) return client_->send(std::move(outputs));
        held_.emplace_back(passed_on_, std::move(outputs));
    }
    void close() override { client_->close(); }

    void on_passed_on() { ++passed_on_; }
    /// Call it once the answer has been sent.
    void on_answered() {
        for (++answered_; !held_.empty() && held_.front().first <= answered_; held_.pop_front()) {
            client_->send(std::move(held_.front().second));
        }
    }
    [[nodiscard]] bool all_answered() const { return answered_ >= passed_on_; }

private:
    std::shared_ptr<Link> client_;
    std::uint64_t passed_on_ = 0;
    std::uint64_t answered_ = 0;
    /// Each with the count of answers that must go first.
    std::deque<std::pair<std::uint64_t, std::vector<Output>>> held_;
};

}  // namespace diorama::server
