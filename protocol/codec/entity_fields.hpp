// Changes some fields of an entity and keeps the rest.
#pragma once

#include <diorama/entity.hpp>
#include <diorama/result.hpp>
#include <span>
#include <string>

namespace diorama::protocol {

/// Copies the fields at these paths, such as "size" or "material.color", or all data if there are none.
/// The path "name" is the entity's own name. Fails with `invalid_argument` if the types differ or a path is unknown.
Status copy_entity_fields(const Entity& from, std::span<const std::string> paths, Entity& to);

}  // namespace diorama::protocol
