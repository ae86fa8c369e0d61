// The assets that records and scenes refer to.
#pragma once

#include <set>

#include "protocol/assets/references.hpp"
#include "server/owner/record.hpp"

namespace diorama::server {

struct AssetUses {
    void add(const Record& record) {
        for (const auto* changes : {&record.before, &record.after}) {
            for (const auto& entities : changes->entities.values) add(*entities);
        }
        for (const auto& timer : record.scheduler.timers.added) {
            protocol::for_each_entity(timer->commands, [&](const Entity& entity) { add_to(planned, entity); });
        }
    }

    void add(const Entities& entities) {
        for (const Entity& entity : entities.items) add_to(attached, entity);
    }

    /// By entities on nodes.
    std::set<AssetId> attached;
    /// By the commands of timers, which are checked only when they fire.
    std::set<AssetId> planned;

private:
    static void add_to(std::set<AssetId>& ids, const Entity& entity) {
        protocol::for_each_asset(entity, [&](const protocol::AssetReference& reference) {
            if (reference.id.size() == protocol::asset_id_length) ids.insert(reference.id);
        });
    }
};

}  // namespace diorama::server
