/// A scene as seen from inside the server, by a program that embeds it.
///
///     server.with_scene("demo", {}, [](LiveScene& scene) {
///         scene.apply({op::Ensure{"/fan"}}).value();
///         scene.on_update("/fan", 0, [](LiveScene& scene, double dt) {
///             scene.apply({op::Rotate{.node = "/fan", .axis = Vec3{0, 1, 0}, .degrees = 90 * dt}}).value();
///         }).value();
///     });
///
/// Use it only inside the call that was given it: that call runs on the scene's own thread, and holds up its tick.
/// Callbacks and listeners are not stored. A scene that has any stays loaded.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>
#include <diorama/tree.hpp>
#include <functional>

namespace diorama {

/// Names a callback or a listener, to remove it.
enum class Registration : std::uint64_t {};

class LiveScene {
public:
    /// `dt` is the tick's scaled seconds. A callback that throws is logged and dropped.
    using Update = std::function<void(LiveScene& scene, double dt)>;
    using Listener = std::function<void(LiveScene& scene, const NodeChange& change)>;

    /// World values are always current.
    virtual Tree tree() = 0;
    [[nodiscard]] virtual SceneClock clock() const = 0;

    /// One atomic batch. Inside an update it shares the tick's revision, and is stored with the tick's motion.
    virtual Result<Receipt> apply(const Batch& commands) = 0;

    /// Calls `update` on each tick, after actions and clips: by rising priority, then in order of registration.
    virtual Registration on_update(int priority, Update update) = 0;
    /// The same, but held while the node is paused, and ended when it is destroyed.
    virtual Result<Registration> on_update(const NodeRef& node, int priority, Update update) = 0;

    /// Calls `listener` after each batch and each tick, once for each change. One that throws is logged and dropped.
    virtual Registration on_change(Listener listener) = 0;
    /// The same for one node, until it is destroyed.
    virtual Result<Registration> on_change(const NodeRef& node, Listener listener) = 0;

    /// What is removed is not called again, even in the same tick. It may be the caller itself.
    virtual void remove(Registration registration) = 0;

protected:
    ~LiveScene() = default;
};

}  // namespace diorama
