// Turns the effects seen in one scene back into commands, which have the same effects on another.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>

#include "client/cpp/replica.hpp"

namespace diorama::client {

class BatchBuilder;

class Reenactor {
public:
    using Mint = std::function<Result<IdRange>(std::uint64_t count)>;

    /// `mint` gives ids of the target scene.
    explicit Reenactor(Mint mint) : mint_{std::move(mint)} {}

    /// `source` already shows `update`. The result is one batch, or none if there is nothing to do, or several if
    /// one would pass the limits on a batch.
    Result<std::vector<Batch>> batches_for(const protocol::Scene& source, const Update& update);

private:
    /// What the target has for one node of the source.
    struct Twin {
        NodeId id{};
        Shared<Attributes> attributes{};
        Shared<Metadata> metadata{};
        Shared<Entities> entities{};
        /// One for each of `entities`.
        std::vector<EntityRef> entity_refs{};
    };

    void change(const protocol::SceneState& state, protocol::Slot slot, NodeChange::Parts what, BatchBuilder& out);
    static Properties catch_up(const protocol::SceneState& state, protocol::Slot slot, Twin& twin);
    std::vector<protocol::Slot> placing_order(const protocol::SceneState& state, std::vector<protocol::Slot> moved);
    Status place(const protocol::SceneState& state, protocol::Slot slot, BatchBuilder& out);
    /// Without what each scene sets for itself, and with the target's joints.
    [[nodiscard]] Entity portable(Entity entity) const;
    Status match_entities(const protocol::SceneState& state, protocol::Slot slot, BatchBuilder& out);
    void emit(const Event& event, BatchBuilder& out) const;

    Mint mint_;
    absl::flat_hash_map<NodeId, Twin> twins_{{root_id, Twin{}}};
    std::uint64_t last_arrival_ = 0;
};

}  // namespace diorama::client
