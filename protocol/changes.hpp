// The effects of commands, as schemas/changes.fbs describes them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <diorama/entity.hpp>
#include <diorama/node.hpp>
#include <iterator>
#include <string>
#include <tuple>
#include <vector>

namespace diorama::protocol {

/// A small number that stands for a node id, from the time it is bound.
using Handle = std::uint32_t;

struct Place {
    NodeId parent{};
    std::uint64_t arrival = 0;

    bool operator==(const Place&) const = default;
};

template <class T>
struct ChangeColumn {
    std::vector<Handle> nodes{};
    std::vector<T> values{};

    void add(Handle node, T value) {
        nodes.push_back(node);
        values.push_back(std::move(value));
    }
    /// For that many more rows. It keeps the cost of repeated growth linear.
    void make_room(std::size_t rows) {
        if (size() + rows <= nodes.capacity()) return;
        nodes.reserve(std::max(size() + rows, 2 * size()));
        values.reserve(nodes.capacity());
    }
    void append(ChangeColumn&& rows) {
        nodes.insert(nodes.end(), rows.nodes.begin(), rows.nodes.end());
        values.insert(values.end(), std::make_move_iterator(rows.values.begin()),
                      std::make_move_iterator(rows.values.end()));
    }
    void keep_first(std::size_t rows) {
        nodes.resize(rows);
        values.resize(rows);
    }
    [[nodiscard]] std::size_t size() const { return nodes.size(); }
    bool operator==(const ChangeColumn&) const = default;
};

struct Changes {
    ChangeColumn<NodeId> bound{};
    ChangeColumn<NodeId> known{};
    ChangeColumn<Place> places{};
    ChangeColumn<std::string> names{};
    ChangeColumn<Vec3> positions{};
    ChangeColumn<Quat> orientations{};
    ChangeColumn<Vec3> scales{};
    ChangeColumn<Shared<Attributes>> attributes{};
    ChangeColumn<Shared<Metadata>> metadata{};
    ChangeColumn<Shared<Entities>> entities{};
    ChangeColumn<Pose> initials{};
    std::vector<NodeId> destroyed{};
    std::vector<NodeId> left{};

    [[nodiscard]] bool empty() const;
    /// Roughly what it takes in memory.
    [[nodiscard]] std::size_t weight_bytes() const;
};

/// Roughly what a value takes in memory, beyond its own size.
std::size_t heap_bytes(const std::string& name);
std::size_t heap_bytes(const Shared<Attributes>& attributes);
std::size_t heap_bytes(const Shared<Metadata>& metadata);
std::size_t heap_bytes(const Shared<Entities>& entities);
template <class T>
    requires std::is_trivially_copyable_v<T>
constexpr std::size_t heap_bytes(const T& /*plain*/) {
    return 0;
}

/// Calls `visit` with each column's pointer to member.
constexpr void for_each_change_column(auto&& visit) {
    std::apply([&](auto... column) { (visit(column), ...); },
               std::tuple{&Changes::bound, &Changes::known, &Changes::places, &Changes::names, &Changes::positions,
                          &Changes::orientations, &Changes::scales, &Changes::attributes, &Changes::metadata,
                          &Changes::entities, &Changes::initials});
}

}  // namespace diorama::protocol
