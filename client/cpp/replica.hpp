// A copy of a scene, kept by applying a stream of deltas.
#pragma once

#include <diorama/tree.hpp>
#include <memory>
#include <optional>

#include "protocol/delta/applier.hpp"
#include "protocol/frame.hpp"
#include "protocol/messages.hpp"
#include "protocol/packing/delta_reader.hpp"

namespace diorama::client {

/// What one whole delta did.
struct Update {
    std::vector<NodeChange> changes{};
    std::vector<Event> events{};
    bool events_missed = false;
    bool snapshot = false;
    /// The delta's chunks as they arrived, for a recorder.
    std::vector<protocol::Frame> frames{};
};

class Replica {
public:
    /// Returns nothing until a delta's last chunk, and then applies it whole. `report` asks for Update::changes.
    /// After a failure the replica is empty, and needs a snapshot. That, and a first snapshot that is not reported,
    /// may replace scene() with another object.
    Result<std::optional<Update>> take(protocol::Delta chunk, bool report);
    /// Drops the chunks of a delta whose end will not come.
    void drop_chunks();

    [[nodiscard]] Tree tree() const { return Tree{content_->scene, revision_}; }
    [[nodiscard]] const protocol::Scene& scene() const { return content_->scene; }
    /// Whatever is changed through this must be put back before the next take().
    [[nodiscard]] protocol::Scene& scene() { return content_->scene; }
    [[nodiscard]] Revision revision() const { return revision_; }
    [[nodiscard]] const SceneClock& clock() const { return clock_; }

private:
    struct Content {
        protocol::Scene scene;
        protocol::Applier applier{scene};
        protocol::DeltaReader reader;
    };

    Result<std::optional<Update>> draft(protocol::Delta chunk);
    Result<std::optional<Update>> read(protocol::Delta chunk, bool report);
    Status apply(const protocol::Delta& delta, std::vector<NodeChange>* report);

    std::unique_ptr<Content> content_ = std::make_unique<Content>();
    /// A first snapshot, which is built out of sight as its chunks come, while the server encodes the rest.
    std::unique_ptr<Content> draft_;
    bool gathering_ = false;
    bool filled_ = false;
    Revision revision_{};
    SceneClock clock_;
};

}  // namespace diorama::client
