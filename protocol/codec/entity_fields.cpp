#include "protocol/codec/entity_fields.hpp"

#include "protocol/codec/descriptions.hpp"
#include "protocol/codec/json_shape.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// Returns false if T has nothing at `path`.
template <class T>
bool copy_field(const T& from, std::string_view path, T& to) {
    if constexpr (Described<T>) {
        const auto dot = path.find('.');
        return any_member<T>([&](auto member) {
            if (path.substr(0, dot) != member.name) return false;
            if (dot != std::string_view::npos) {
                return copy_field(from.*member.pointer, path.substr(dot + 1), to.*member.pointer);
            }
            to.*member.pointer = from.*member.pointer;
            return true;
        });
    }
    return false;
}

std::string_view type_name(const Entity& entity) {
    return entity.data.index() == 0 ? "none" : alternative_names<EntityData>[entity.data.index() - 1];
}

}  // namespace

Status copy_entity_fields(const Entity& from, std::span<const std::string> paths, Entity& to) {
    if (from.data.index() != to.data.index()) {
        return invalid_field("value.type",
                             fmt::format("must be {}, which the entity is, not {}", type_name(to), type_name(from)));
    }
    if (paths.empty()) to.data = from.data;
    for (const auto& path : paths) {
        const auto copy = [&]<class T>(T& data) { return copy_field(std::get<T>(from.data), path, data); };
        if (path == "name") {
            to.name = from.name;
        } else if (!std::visit(copy, to.data)) {
            return invalid_field("fields", fmt::format("{} is not a field of a {}", quote(path), type_name(to)));
        }
    }
    return {};
}

}  // namespace diorama::protocol
