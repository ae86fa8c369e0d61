// What the Core lays over the confirmed replica: its own pending batches, and poses between ticks.
#include <cmath>
#include <diorama/limits.hpp>

#include "client/cpp/core.hpp"
#include "client/cpp/interpolator.hpp"
#include "client/cpp/prediction.hpp"

namespace diorama::client {

std::vector<Notice> Core::take_notices() {
    if (prediction_ && prediction_->needs_showing()) show_predictions();
    return std::exchange(notices_, {});
}

bool Core::notices_can_wait() const {
    const auto is_callback = [](const Notice& notice) { return std::holds_alternative<Completion>(notice); };
    return prediction_ && prediction_->needs_showing() && std::ranges::all_of(notices_, is_callback);
}

void Core::show_predictions() {
    const auto delta =
        std::ranges::find_if(notices_, [](const Notice& notice) { return std::holds_alternative<Update>(notice); });
    const bool local = delta == notices_.end();
    Update update = local ? Update{} : std::get<Update>(std::move(*delta));
    if (!local) notices_.erase(delta);
    update.changes =
        prediction_->show(replica_.scene(), {replica_.clock(), view(), welcome_.subtree}, std::move(update.changes));
    // First, so that listeners have heard of a rollback when its batch's callback runs.
    if (!local || !update.changes.empty()) notices_.emplace(notices_.begin(), std::move(update));
}

std::uint64_t Core::edits_made() const { return prediction_ ? prediction_->version() : 0; }
std::uint64_t Core::edits_shown() const { return prediction_ ? prediction_->shown_version() : 0; }

void Core::set_pace() {
    const double stated = settings().tick_rate;
    const double tick_rate =
        stated >= limits::tick_rate_hz_min && stated <= limits::tick_rate_hz ? stated : default_tick_rate;
    const double ticks_per_delta = std::ceil(tick_rate / options_.rate.value_or(tick_rate));
    const Interpolator::Seconds period{std::max(1.0, ticks_per_delta) / tick_rate};
    interpolator_->set_pace(period, options_.interpolation_delay);
}

std::function<bool(NodeId)> Core::moved_here() const {
    return [this](NodeId node) { return prediction_ && prediction_->moves(node); };
}

void Core::follow_delta(const Update& update, bool cut) {
    if (interpolator_) {
        interpolator_->observe(replica_.scene(), update.changes, {heard_at_, replica_.clock(), cut}, moved_here());
    }
    if (prediction_) prediction_->on_delta(replica_.revision());
}

Lens Core::look_through(Lens lens) {
    if (interpolator_ && lens_.time) interpolator_->put_back(replica_.scene());
    if (prediction_ && lens.confirmed != lens_.confirmed) lens.confirmed ? prediction_->hide() : prediction_->unhide();
    if (interpolator_ && lens.time) {
        interpolator_->pose_at(replica_.scene(), *lens.time, moved_here());
    }
    return std::exchange(lens_, lens);
}

}  // namespace diorama::client
