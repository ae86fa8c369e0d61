#include "server/frames/frame_stream.hpp"

#include "server/frames/frame_limits.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {

Result<FrameStream::Settings> FrameStream::admit(FrameService& frames, const Rights& rights, Shot shot,
                                                 double rate_hz) {
    if (!std::isfinite(rate_hz) || rate_hz < limits::frame_rate_hz_min || rate_hz > limits::frame_rate_hz) {
        return invalid_field("rate",
                             fmt::format("must be from {} to {}", limits::frame_rate_hz_min, limits::frame_rate_hz));
    }
    DIORAMA_TRY(frames.check({shot}));
    DIORAMA_LET(place, frames.admit_stream());
    return Settings{rights, std::move(shot), rate_hz, std::move(place)};
}

FrameStream::FrameStream(FrameService& frames, Settings settings, Post post, Viewer viewer)
    : frames_{frames}, settings_{std::move(settings)}, post_{std::move(post)}, viewer_{std::move(viewer)} {}

void FrameStream::start(SceneOwner& owner) {
    frames_.watch(owner, weak_from_this());
    on_scene(owner);
}

void FrameStream::next() {
    if (State expected = State::delivered; !state_.compare_exchange_strong(expected, State::ready)) return;
    post_([weak = weak_from_this()](SceneOwner& owner) {
        if (const auto self = weak.lock()) self->on_scene(owner);
    });
}

void FrameStream::on_scene(SceneOwner& owner) {
    if (const auto& reason = owner.closed()) return deliver(*reason);
    if (state_ != State::ready || shown_ == owner.authority().revision()) return;
    if (Instant::clock::now() < due_) return look_again_at(due_);
    draw(owner);
}

void FrameStream::draw(SceneOwner& owner) {
    constexpr std::chrono::milliseconds full_queue_pause{50};
    const Instant now = Instant::clock::now();
    auto admission = frames_.admit({settings_.shot}, FrameService::Urgency::stream);
    if (!admission) return look_again_at(now + full_queue_pause);

    state_ = State::drawing;
    shown_ = owner.authority().revision();
    due_ = now + std::chrono::ceil<Instant::duration>(std::chrono::duration<double>{1 / settings_.rate_hz});
    const auto weak = weak_from_this();
    frames_.render(owner, {.rights = settings_.rights,
                           .shots = {settings_.shot},
                           .admission = std::move(*admission),
                           .wanted = [weak] { return !weak.expired(); },
                           .done =
                               [weak](Result<FrameSet> frames) {
                                   if (const auto self = weak.lock()) self->deliver(std::move(frames));
                               }});
}

void FrameStream::deliver(Result<FrameSet> frames) {
    // The scene may close while a frame is being drawn, and the viewer must be told of only one of the two.
    State before = state_;
    do {
        if (before == State::delivered || before == State::ended) return;
    } while (!state_.compare_exchange_weak(before, frames ? State::delivered : State::ended));
    if (!frames) settings_.place.reset();
    viewer_(std::move(frames));
}

void FrameStream::look_again_at(Instant time) {
    if (std::exchange(timer_set_, true)) return;
    const auto look = [weak = weak_from_this()](SceneOwner& owner) {
        const auto self = weak.lock();
        if (!self) return;
        self->timer_set_ = false;
        self->on_scene(owner);
    };
    frames_.run_at(time, [weak = weak_from_this(), look] {
        if (const auto self = weak.lock()) self->post_(look);
    });
}

}  // namespace diorama::server
