// What a directory asks of its cluster, so that each scene runs on one daemon at a time.
#pragma once

#include "server/owner/storage.hpp"

namespace diorama::server {

/// The request did nothing, and may be tried again wherever the scene now is.
inline Error scene_moving() { return {Errc::unavailable, "the scene belongs to another daemon, or is moving to one"}; }

/// Any thread may call it.
class Claims {
public:
    virtual ~Claims() = default;

    /// Fails with the cause from the moment that this daemon's scenes may be another's.
    virtual Status check() const = 0;
    /// Whether this daemon may own one more scene.
    virtual Status check_room() const = 0;

    // These wait for the database.
    /// Sorted by name.
    virtual Result<std::vector<SceneInfo>> list() = 0;
    virtual Result<StoredScene> find(const std::string& name) = 0;
    /// Makes the scene this daemon's, as creating it does. Fails with `not_found`, or as scene_moving().
    virtual Result<StoredScene> claim(const std::string& name) = 0;
    /// If it `was_running`, another daemon loads it at once.
    virtual void release(const StoredScene& scene, bool was_running) = 0;
};

}  // namespace diorama::server
