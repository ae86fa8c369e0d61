// Finds a slot by id.
#pragma once

#include <diorama/types.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "protocol/model/column.hpp"

namespace diorama::protocol {

/// Ids are minted in runs, so it keeps blocks of neighbours: a fraction of a hash map's memory and cache misses.
class IdIndex {
public:
    IdIndex();
    IdIndex(const IdIndex&) = delete;
    IdIndex& operator=(const IdIndex&) = delete;
    ~IdIndex();

    [[nodiscard]] std::optional<Slot> find(std::uint64_t id) const {
        const Slot slot = lookup(id);
        return slot == absent ? std::nullopt : std::optional{slot};
    }
    /// Quicker for scattered ids, whose cache misses overlap. An unknown id gives root_slot.
    [[nodiscard]] std::vector<Slot> find_all(std::span<const NodeId> ids) const;
    void prefetch(std::uint64_t id) const;
    void set(std::uint64_t id, Slot slot);
    /// Does nothing if `id` has since been given another slot.
    void erase(std::uint64_t id, Slot slot);

private:
    static constexpr Slot absent = ~Slot{0};
    struct Blocks;

    [[nodiscard]] Slot lookup(std::uint64_t id) const;

    std::unique_ptr<Blocks> blocks_;
};

}  // namespace diorama::protocol
