// What it takes to revert one batch, property by property.
#pragma once

#include "server/collab/property.hpp"
#include "server/scheduler/scheduler_changes.hpp"

namespace diorama::server {

struct Row {
    NodeId node{};
    /// The origin that the old value had, and the one that the batch left. With any other, the property is no longer
    /// the batch's to revert.
    Revision origin{};
    Revision expected{};
};

template <class Field>
struct FieldRow : Row {
    typename Field::Value value{};

    [[nodiscard]] static Property property() { return {static_cast<Aspect>(Field::index)}; }
    [[nodiscard]] std::size_t heap_bytes() const { return protocol::heap_bytes(value); }
};

struct ParentRow : Row {
    protocol::Place place{};

    [[nodiscard]] static Property property() { return {Aspect::parent}; }
    [[nodiscard]] static std::size_t heap_bytes() { return 0; }
};

struct AttributeRow : Row {
    std::size_t index = 0;
    Shared<Attributes> values{};

    [[nodiscard]] Property property() const { return Property::attribute(index); }
    [[nodiscard]] std::size_t heap_bytes() const { return protocol::heap_bytes(values); }
};

struct MetadataRow : Row {
    /// `null` if the key was absent.
    MetadataEntry entry{};

    [[nodiscard]] Property property() const { return Property::metadata(entry.key); }
    [[nodiscard]] std::size_t heap_bytes() const { return entry.key.size() + entry.json.text.size(); }
};

struct EntityRow : Row {
    EntityId id{};
    std::size_t position = 0;
    /// That one entity, or none if the node lacked it.
    Shared<Entities> old{};

    [[nodiscard]] Property property() const { return Property::entity(id); }
    [[nodiscard]] std::size_t heap_bytes() const { return protocol::heap_bytes(old); }
};

/// A change of order alone. Arrivals are never reused, so the one that was left tells whether it still stands.
struct OrderRow {
    NodeId node{};
    std::uint64_t arrival = 0;
    std::uint64_t left = 0;
};

struct DeadRow {
    NodeId node{};
    protocol::Place place{};
    Revision origin{};
    /// Among Reversal::dead_values.
    std::size_t values = 0;
};

/// For each aspect of a dead node that had another origin than the node.
struct DeadOrigin {
    NodeId node{};
    Aspect aspect{};
    Revision origin{};
};

struct Reversal {
    Revision revision{};
    /// Ids come in runs, so building a scene costs next to nothing here.
    std::vector<IdRange> created{};
    std::vector<DeadRow> dead{};
    std::vector<protocol::NodeValues> dead_values{};
    std::vector<DeadOrigin> dead_origins{};
    std::vector<Shared<Clip>> dead_clips{};
    std::vector<OrderRow> orders{};
    std::tuple<std::vector<ParentRow>, std::vector<FieldRow<field::Name>>, std::vector<FieldRow<field::Position>>,
               std::vector<FieldRow<field::Orientation>>, std::vector<FieldRow<field::Scale>>,
               std::vector<FieldRow<field::Initial>>, std::vector<AttributeRow>, std::vector<MetadataRow>,
               std::vector<EntityRow>>
        columns{};

    template <class R>
    std::vector<R>& rows() {
        return std::get<std::vector<R>>(columns);
    }
    template <class R>
    [[nodiscard]] const std::vector<R>& rows() const {
        return std::get<std::vector<R>>(columns);
    }

    [[nodiscard]] bool empty() const;
    /// Roughly what it takes in memory.
    [[nodiscard]] std::size_t weight_bytes() const;
    /// Comes to stand for `next` too, if that only wrote the same properties again, as a drag's batches do.
    bool absorb(const Reversal& next);
};

/// Calls `visit` with each vector of Rows.
void for_each_column(auto& reversal, auto&& visit) {
    std::apply([&](auto&... column) { (visit(column), ...); }, reversal.columns);
}

/// True for the fields whose keys are reverted one by one.
template <class Field>
inline constexpr bool is_keyed = std::is_same_v<Field, field::Attributes> || std::is_same_v<Field, field::Metadata> ||
                                 std::is_same_v<Field, field::Entities>;

}  // namespace diorama::server
