#include "protocol/changes.hpp"

#include "protocol/assets/references.hpp"

namespace diorama::protocol {

bool Changes::empty() const {
    std::size_t rows = destroyed.size() + left.size();
    for_each_change_column([&](auto column) { rows += (this->*column).size(); });
    return rows == 0;
}

std::size_t Changes::weight_bytes() const {
    std::size_t bytes = (destroyed.size() + left.size()) * sizeof(NodeId);
    for_each_change_column([&](auto column) {
        for (const auto& value : (this->*column).values) bytes += sizeof(Handle) + sizeof(value) + heap_bytes(value);
    });
    return bytes;
}

std::size_t heap_bytes(const std::string& name) { return name.size(); }

std::size_t heap_bytes(const Shared<Attributes>& attributes) { return attributes.empty() ? 0 : sizeof(Attributes); }

std::size_t heap_bytes(const Shared<Metadata>& metadata) {
    std::size_t bytes = 0;
    for (const auto& entry : metadata->entries) bytes += sizeof(entry) + entry.key.size() + entry.json.text.size();
    return bytes;
}

std::size_t heap_bytes(const Shared<Entities>& entities) {
    std::size_t bytes = 0;
    for (const auto& entity : entities->items) {
        bytes += sizeof(entity) + entity.name.size();
        for_each_asset(entity, [&](const AssetReference& reference) { bytes += reference.id.size(); });
        if (const auto* mesh = std::get_if<Mesh>(&entity.data)) {
            bytes += mesh->morph_weights.size() * sizeof(float) + mesh->joints.size() * sizeof(NodeId);
        }
    }
    return bytes;
}

}  // namespace diorama::protocol
