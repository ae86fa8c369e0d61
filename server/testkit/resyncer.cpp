#include "server/testkit/resyncer.hpp"

#include <limits>
#include <utility>

#include "protocol/codec/wire.hpp"

namespace diorama::server {

void Resyncer::on_request(const protocol::Message& message) {
    if (const auto* request = std::get_if<protocol::Subscribe>(&message)) unanswered_.push_back(*request);
}

bool Resyncer::on_answer(const protocol::Message& message) {
    if (unanswered_.empty()) return true;
    const auto* const subscribed = std::get_if<protocol::Subscribed>(&message);
    const auto* const failure = std::get_if<protocol::Failure>(&message);
    if (subscribed == nullptr && (failure == nullptr || failure->request != unanswered_.front().request)) return true;
    if (subscribed != nullptr) {
        current_ = unanswered_.front();
        current_->roots.assign(subscribed->roots.begin(), subscribed->roots.end());
    }
    unanswered_.pop_front();
    return !std::exchange(own_is_first_, false);
}

std::optional<protocol::Frame> Resyncer::take_request() {
    if (!wanted_ || !current_ || !unanswered_.empty()) return std::nullopt;
    constexpr auto unused = std::numeric_limits<std::uint64_t>::max();
    protocol::Subscribe& request = unanswered_.emplace_back(*current_);
    request.request = unused;
    request.resume = protocol::ResumePoint{.revision = Revision{unused}};
    own_is_first_ = true;
    wanted_ = false;
    return protocol::encode(request);
}

}  // namespace diorama::server
