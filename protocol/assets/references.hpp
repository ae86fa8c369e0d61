// Where entities and commands refer to assets.
#pragma once

#include <diorama/assets.hpp>
#include <diorama/commands.hpp>

namespace diorama::protocol {

inline constexpr std::size_t asset_id_length = 64;

struct AssetReference {
    std::string_view field;
    const AssetId& id;
    AssetKind kind;
};

/// Calls `visit` with an AssetReference for each asset that the entity names.
void for_each_asset(const Entity& entity, auto&& visit) {
    const auto offer = [&](std::string_view field, const AssetId& id, AssetKind kind) {
        if (!id.empty()) visit(AssetReference{field, id, kind});
    };
    if (const auto* mesh = std::get_if<Mesh>(&entity.data)) {
        offer("geometry", mesh->geometry, AssetKind::geometry);
        offer("material.surface", mesh->material.surface, AssetKind::surface);
        offer("instances", mesh->instances, AssetKind::matrices);
        offer("inverse_binds", mesh->inverse_binds, AssetKind::matrices);
    } else if (const auto* sprite = std::get_if<Sprite>(&entity.data)) {
        offer("texture", sprite->texture, AssetKind::image);
    }
}

/// Calls `visit` with each entity that a batch spells out, those in its timers included.
void for_each_entity(const Batch& commands, auto&& visit) {
    for (const Command& command : commands) {
        if (const auto* attach = std::get_if<op::Attach>(&command.op)) visit(attach->entity);
        if (const auto* set = std::get_if<op::SetEntity>(&command.op)) visit(set->value);
        if (const auto* timer = std::get_if<op::AddTimer>(&command.op)) for_each_entity(timer->commands, visit);
    }
}

}  // namespace diorama::protocol
