/// What a Client needs to share a scene with other people. docs/cpp-client.md is the guide, and
/// docs/collaboration.md gives the server's rules.
///
///     Lease lease = scene.lock("/crane", {.on_lost = [](const Error& why) { warn(why.message); }}).value();
///     const Gesture drag = scene.new_gesture();
///     for (Vec3 offset : mouse_moves) scene.submit({op::Translate{"/crane", offset}}, {.gesture = drag}).value();
///     lease.release();
///     scene.undo().value();  // Takes back the whole drag.
#pragma once

#include <diorama/collab.hpp>
#include <diorama/result.hpp>
#include <functional>
#include <memory>
#include <vector>

namespace diorama {

class Client;

/// Batches in a row that carry the same one are a single step for undo. The default one joins nothing.
enum class Gesture : std::uint64_t {};

/// Who the server takes a client to be.
struct Membership {
    /// As in the roster. It changes with each reconnect.
    ConnectionId connection{};
    /// The author of its batches: the token's user, or else ClientOptions::user.
    std::string user{};
    Role role = Role::viewer;
    /// The subtree that its token is confined to, or else the root.
    NodeId subtree{};
};

/// Who is in a scene, and what they hold.
struct SceneRoster {
    /// Those who have set a presence, this client included, in the order they connected.
    std::vector<Participant> participants{};
    std::vector<Lock> locks{};
};

struct LockOptions {
    /// How long the lock outlasts a client that hangs, or loses its network unnoticed. It is renewed three times in
    /// each such span.
    double seconds = 30;
    /// Called at most once, and never after release(): the lock was broken or ran out, its node was destroyed, or the
    /// connection ended. A lost lock is not taken again, because others may have changed the subtree meanwhile.
    std::function<void(const Error&)> on_lost{};
};

/// A lock that this client holds. It is renewed until it is released, destroyed or lost. It may outlive its Client.
class [[nodiscard]] Lease {
public:
    Lease(Lease&& other) noexcept;
    Lease& operator=(Lease&& other) noexcept;
    ~Lease();

    /// The top of the locked subtree.
    [[nodiscard]] NodeId node() const { return node_; }
    /// False once it is released, or is known to be lost.
    [[nodiscard]] bool held() const;
    /// The server lets go after this client's earlier batches. This does not wait for it, and Client::sync() does.
    void release();

private:
    struct State;

    friend class Client;
    Lease(std::shared_ptr<State> state, NodeId node);

    std::shared_ptr<State> state_;
    NodeId node_;
};

}  // namespace diorama
