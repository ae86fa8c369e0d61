#include "protocol/model/world_cache.hpp"

#include "protocol/model/world_kernel.hpp"

namespace diorama::protocol {
namespace {

/// Gathers slots, so that the kernel can fetch their data ahead of need.
class Queue {
public:
    explicit Queue(SceneState& state) : state_{state} {}

    void push(Slot slot) {
        slots_[count_++] = slot;
        if (count_ == slots_.size()) flush();
    }
    void flush() { compute_worlds(state_, {slots_.data(), std::exchange(count_, 0)}); }

private:
    SceneState& state_;
    std::array<Slot, 1024> slots_;
    std::size_t count_ = 0;
};

/// Computes the nodes from the page boundary `first` up to `end`, in storage order, for which `is_due` holds.
void sweep(SceneState& state, std::size_t first, std::size_t end, auto&& is_due) {
    std::array<Slot, page_slots> due;
    for (auto page = static_cast<Slot>(first); page < end; page += page_slots) {
        const Slot* const parents = &state.parents[page];
        const std::size_t rows = std::min(page_slots, end - page);
        std::size_t count = 0;
        for (Slot row = 0; row < rows; ++row) {
            // A free slot's parent is the root, so most ids need not be read.
            if (parents[row] == root_slot && state.ids[page + row] == root_id) continue;
            if (is_due(page + row, parents[row])) due[count++] = page + row;
        }
        compute_page_worlds(state, {due.data(), count});
    }
}

/// A sweep in storage order is so much cheaper than a walk that it wins once this share of the nodes is stale.
constexpr std::size_t sweep_share = 4;

/// Whole pages, so that no two threads write to one. Below a few of them, waking a thread costs more than it saves.
constexpr std::size_t stretch_slots = 16 * page_slots;
constexpr std::size_t fewest_stretches = 8;

}  // namespace

void WorldCache::reserve(std::size_t slots) {
    dirty_.reserve(slots);
    path_positions_.reserve(slots);
}

void WorldCache::update_all(SceneState& state) {
    if (dirty_.size() == 0) return;
    path_.clear();
    if (dirty_.size() <= state.slot_end / sweep_share && update_subtrees(state)) return;
    dirty_.clear();
    if (spread_ && state.slot_end >= fewest_stretches * stretch_slots) return update_in_stretches(state);
    update_every_node(state);
}

bool WorldCache::update_subtrees(SceneState& state) {
    // A node under a dirty one in a later slot is computed twice, rightly the second time. The budget bounds that.
    std::size_t budget = state.slot_end / sweep_share;
    Queue queue{state};
    dirty_.drain([&](Slot top) {
        if (budget == 0) return;
        state.walk(top, [&](Slot slot) {
            if (budget == 0) return false;
            --budget;
            dirty_.erase(slot);
            if (slot != root_slot) queue.push(slot);
            return true;
        });
    });
    queue.flush();
    return budget > 0;
}

void WorldCache::update_every_node(SceneState& state) {
    // From here dirty_ holds the nodes put off because their parent comes later.
    sweep(state, 0, state.slot_end, [&](Slot slot, Slot parent) {
        const bool put_off = parent > slot || dirty_.contains(parent);
        if (put_off) dirty_.insert(slot);
        return !put_off;
    });
    update_put_off(state);
}

void WorldCache::update_in_stretches(SceneState& state) {
    // First the nodes that another stretch, or an earlier slot, depends on. After them each stretch stands alone.
    for (Slot slot = 1; slot < state.slot_end; ++slot) {
        Slot above = state.parents[slot];
        if (dirty_.contains(above) || (above < slot && above / stretch_slots == slot / stretch_slots)) continue;
        for (; above != root_slot && !dirty_.contains(above); above = state.parents[above]) {
            dirty_.insert(above);
            state.world_flags.edit(above);  // Or its page might be replaced while another thread reads it.
        }
    }
    state.worlds.edit(root_slot);
    state.world_flags.edit(root_slot);
    state.world_parts.edit(root_slot);
    const SlotSet done = dirty_;
    update_put_off(state);

    spread_((state.slot_end + stretch_slots - 1) / stretch_slots, [&](std::size_t stretch) {
        const auto end = std::min<std::size_t>((stretch + 1) * stretch_slots, state.slot_end);
        sweep(state, stretch * stretch_slots, end, [&](Slot slot, Slot /*parent*/) { return !done.contains(slot); });
    });
}

void WorldCache::update_put_off(SceneState& state) {
    Queue queue{state};
    std::vector<Slot> chain;
    dirty_.drain([&](Slot slot) {
        for (Slot above = state.parents[slot]; dirty_.contains(above); above = state.parents[above]) {
            dirty_.erase(above);
            chain.push_back(above);
        }
        for (; !chain.empty(); chain.pop_back()) queue.push(chain.back());
        queue.push(slot);
    });
    queue.flush();
}

std::size_t WorldCache::update_one(SceneState& state, Slot slot) {
    if (dirty_.size() == 0 || slot == root_slot || on_path(slot)) return 0;
    std::vector<Slot> chain;
    for (; slot != root_slot && !on_path(slot); slot = state.parents[slot]) chain.push_back(slot);
    path_.resize(slot == root_slot ? 0 : path_positions_[slot] + 1);
    std::ranges::reverse(chain);
    for (const Slot link : chain) {
        path_positions_.edit(link) = static_cast<std::uint32_t>(path_.size());
        path_.push_back(link);
    }
    // The nodes stay dirty, for the sake of their other descendants.
    compute_worlds(state, chain);
    return chain.size();
}

bool WorldCache::on_path(Slot slot) const {
    const std::size_t position = path_positions_[slot];
    return position < path_.size() && path_[position] == slot;
}

void WorldCache::cut_path_at(Slot slot) {
    if (on_path(slot)) path_.resize(path_positions_[slot]);
}

}  // namespace diorama::protocol
