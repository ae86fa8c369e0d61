// One viewpoint, drawn again whenever its scene has changed and its viewer is ready.
#pragma once

#include "server/frames/frame_service.hpp"

namespace diorama::server {

/// At most one frame is ever on its way, so a slow viewer misses frames and never gets a stale one from a queue.
/// The stream ends when its owner lets go of it.
class FrameStream final : public SceneWatcher, public std::enable_shared_from_this<FrameStream> {
public:
    /// Runs a job on the scene's thread.
    using Post = std::function<void(std::function<void(SceneOwner&)>)>;
    /// Called on any thread, one call at a time. An error is the last call.
    using Viewer = std::function<void(Result<FrameSet>)>;

    struct Settings {
        Rights rights;
        Shot shot;
        double rate_hz = 0;
        /// The stream's share of limits::frame_streams.
        Share place{};
    };

    /// Checks a stream's settings, and takes its place.
    static Result<Settings> admit(FrameService& frames, const Rights& rights, Shot shot, double rate_hz);

    FrameStream(FrameService& frames, Settings settings, Post post, Viewer viewer);

    /// On the scene's thread. The first frame follows at once.
    void start(SceneOwner& owner);
    /// The viewer has taken the last frame. Any thread may call it.
    void next();
    [[nodiscard]] bool ended() const { return state_ == State::ended; }

    void on_scene(SceneOwner& owner) override;

private:
    enum class State : std::uint8_t { ready, drawing, delivered, ended };

    void draw(SceneOwner& owner);
    void deliver(Result<FrameSet> frames);
    void look_again_at(Instant time);

    FrameService& frames_;
    Settings settings_;
    Post post_;
    Viewer viewer_;
    std::atomic<State> state_ = State::ready;

    // Only for the scene's thread.
    std::optional<Revision> shown_;
    Instant due_{};
    bool timer_set_ = false;
};

}  // namespace diorama::server
