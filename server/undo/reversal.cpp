#include "server/undo/reversal.hpp"

namespace diorama::server {
namespace {

template <class T>
std::size_t room_bytes(const std::vector<T>& items) {
    return items.capacity() * sizeof(T);
}

std::size_t shared_bytes(const auto& value) { return value.empty() ? 0 : protocol::heap_bytes(value); }

}  // namespace

bool Reversal::empty() const {
    bool none = created.empty() && dead.empty() && orders.empty();
    for_each_column(*this, [&](const auto& column) { none = none && column.empty(); });
    return none;
}

std::size_t Reversal::weight_bytes() const {
    std::size_t bytes = sizeof(*this) + room_bytes(created) + room_bytes(dead) + room_bytes(dead_values) +
                        room_bytes(dead_origins) + room_bytes(orders);
    for (const protocol::NodeValues& values : dead_values) {
        bytes += values.name.size() + shared_bytes(values.attributes) + shared_bytes(values.metadata) +
                 shared_bytes(values.entities);
    }
    for (const auto& clip : dead_clips) bytes += server::weight_bytes(*clip);
    for_each_column(*this, [&](const auto& column) {
        bytes += room_bytes(column);
        for (const auto& row : column) bytes += row.heap_bytes();
    });
    return bytes;
}

bool Reversal::absorb(const Reversal& next) {
    bool same = next.created.empty() && next.dead.empty() && next.orders.empty() && created.empty();
    for_each_column(*this, [&]<class R>(const std::vector<R>& column) {
        same = same && std::ranges::equal(column, next.rows<R>(), [](const R& row, const R& later) {
                   return row.node == later.node && row.expected == later.origin &&
                          row.property().key == later.property().key;
               });
    });
    if (!same || !next.rows<ParentRow>().empty()) return false;
    revision = next.revision;
    for_each_column(*this, [&](auto& column) {
        for (Row& row : column) row.expected = revision;
    });
    return true;
}

}  // namespace diorama::server
