#include "protocol/model/id_index.hpp"

#include <absl/container/flat_hash_map.h>

namespace diorama::protocol {
namespace {
constexpr std::uint64_t block_ids = 16;
}

struct IdIndex::Blocks {
    struct Block {
        Block() { slots.fill(absent); }
        std::array<Slot, block_ids> slots;
    };
    absl::flat_hash_map<std::uint64_t, Block, absl::Hash<std::uint64_t>, std::equal_to<>,
                        ArrayAllocator<std::pair<const std::uint64_t, Block>>>
        map;
};

IdIndex::IdIndex() : blocks_{std::make_unique<Blocks>()} {}
IdIndex::~IdIndex() = default;

Slot IdIndex::lookup(std::uint64_t id) const {
    const auto block = blocks_->map.find(id / block_ids);
    return block == blocks_->map.end() ? absent : block->second.slots[id % block_ids];
}

[[gnu::flatten]] std::vector<Slot> IdIndex::find_all(std::span<const NodeId> ids) const {
    constexpr std::size_t ahead = 16;
    std::vector<Slot> slots(ids.size());
    for (std::size_t row = 0; row < ids.size(); ++row) {
        if (row + ahead < ids.size()) prefetch(raw(ids[row + ahead]));
        slots[row] = find(raw(ids[row])).value_or(root_slot);
    }
    return slots;
}

// Flattened, because GCC drops a call to a function that only prefetches.
[[gnu::flatten]] void IdIndex::prefetch(std::uint64_t id) const { blocks_->map.prefetch(id / block_ids); }

void IdIndex::set(std::uint64_t id, Slot slot) { blocks_->map[id / block_ids].slots[id % block_ids] = slot; }

void IdIndex::erase(std::uint64_t id, Slot slot) {
    const auto block = blocks_->map.find(id / block_ids);
    if (block == blocks_->map.end()) return;
    auto& slots = block->second.slots;
    if (slots[id % block_ids] != slot) return;
    slots[id % block_ids] = absent;
    if (std::ranges::count(slots, absent) == block_ids) blocks_->map.erase(block);
}

}  // namespace diorama::protocol
