#include "protocol/delta/applier.hpp"

#include <absl/container/flat_hash_map.h>

#include "protocol/model/identical.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

using Kind = NodeChange::Kind;

constexpr Slot unbound = ~Slot{0};

Error misfit(std::string_view problem) { return make_error(Errc::malformed, "the changes {}", problem); }

}  // namespace

class Applier::Pass {
public:
    Pass(Applier& applier, const Changes& changes, ChangeReport* report)
        : scene_{applier.scene_},
          state_{scene_.state()},
          detail_{applier.detail_},
          slots_{applier.slots_},
          changes_{changes},
          report_{report} {}

    Status run(bool replace) {
        bool even = true;
        for_each_change_column([&](auto rows) { even &= (changes_.*rows).size() == (changes_.*rows).values.size(); });
        if (!even) return misfit("have a column whose handles and values differ in number");
        DIORAMA_TRY(bind());
        DIORAMA_TRY(place());
        DIORAMA_TRY(check_no_cycle());
        DIORAMA_TRY(set_values());
        // Removal comes last: a child may have been moved out of a subtree that then died.
        return remove_nodes(replace);
    }

private:
    [[nodiscard]] Slot slot_of(Handle handle) const {
        const Slot slot = handle < slots_.size() ? slots_[handle] : unbound;
        return slot != unbound && state_.alive(slot) ? slot : unbound;
    }

    Status remember(Handle handle, Slot slot) {
        if (handle >= handle_end) return misfit("bind a handle that is too large");
        if (handle >= slots_.size()) slots_.resize(handle + 1, unbound);
        slots_[handle] = slot;
        return {};
    }

    void touch(Slot slot) {
        if (report_) report_->touch(state_, slot);
    }

    Status bind() {
        for (std::size_t row = 0; row < changes_.bound.size(); ++row) {
            const NodeId id = changes_.bound.values[row];
            auto slot = scene_.find(id);
            if (slot) {
                reset(*slot);
            } else {
                // Its parent may come later, so it waits under the root.
                slot = scene_.allocate();
                scene_.insert(*slot, id, root_slot, 0, {});
                if (report_) report_->created(*slot, id);
            }
            DIORAMA_TRY(remember(changes_.bound.nodes[row], *slot));
        }
        for (std::size_t row = 0; row < changes_.known.size(); ++row) {
            const auto slot = scene_.find(changes_.known.values[row]);
            if (!slot) return misfit("name a node that does not exist");
            DIORAMA_TRY(remember(changes_.known.nodes[row], *slot));
        }
        return {};
    }

    void reset(Slot slot) {
        static const NodeValues defaults;
        touch(slot);
        for_each_field([&]<class Field>(Field) {
            if (!identical(Field::get(state_, slot), Field::get(defaults)))
                Field::set(scene_, slot, Field::get(defaults));
        });
    }

    Status place() {
        // Parents lie anywhere. Found first, they can be fetched ahead of need.
        constexpr std::size_t ahead = 12;
        std::vector<NodeId> parent_ids(changes_.places.size() + 2 * ahead, root_id);
        std::ranges::transform(changes_.places.values, parent_ids.begin(), &Place::parent);
        const std::vector<Slot> parents = scene_.find_all(parent_ids);
        for (std::size_t row = 0; row < changes_.places.size(); ++row) {
            __builtin_prefetch(&state_.families[parents[row + 2 * ahead]]);
            __builtin_prefetch(&state_.families[state_.families[parents[row + ahead]].first_child]);
            const Slot slot = slot_of(changes_.places.nodes[row]);
            const bool has_parent = parents[row] != root_slot || parent_ids[row] == root_id;
            if (slot == unbound || slot == root_slot || !has_parent || parents[row] == slot) {
                return misfit("place a node where it cannot be");
            }
            touch(slot);
            // This may pass through a cycle, which the links do not mind.
            scene_.move(slot, parents[row], changes_.places.values[row].arrival);
        }
        return {};
    }

    Status check_no_cycle() {
        constexpr std::size_t dense_share = 64;
        if (changes_.places.size() > state_.slot_end / dense_share) {
            return check_no_cycle(std::vector<std::uint32_t>(state_.slot_end));
        }
        return check_no_cycle(absl::flat_hash_map<Slot, std::uint32_t>{});
    }

    template <class Marks>
    Status check_no_cycle(Marks marks) {
        // Each climb marks its way. One that meets its own mark has gone round; any other mark leads to the root.
        for (std::uint32_t climb = 1; const Handle handle : changes_.places.nodes) {
            Slot slot = slot_of(handle);
            if (state_.families[slot].first_child == root_slot) continue;
            for (; slot != root_slot; slot = state_.parents[slot]) {
                std::uint32_t& mark = marks[slot];
                if (mark == climb) return misfit("leave a cycle");
                if (mark != 0) break;
                mark = climb;
            }
            ++climb;
        }
        return {};
    }

    Status set_values() {
        Status status;
        for_each_field([&]<class Field>(Field) {
            if (status) status = set_values<Field>();
        });
        return status;
    }

    template <class Field>
    Status set_values() {
        if constexpr (std::is_same_v<Field, field::Initial>) start_initial_states();
        const auto& column = changes_.*Field::column;
        for (std::size_t row = 0; row < column.size(); ++row) {
            const Slot slot = slot_of(column.nodes[row]);
            if (slot == unbound) return misfit("use a handle that is not bound");
            if constexpr (std::is_same_v<Field, field::Name>) {
                // The root's slot ends each list in the index of names, so it cannot be in one.
                if (slot == root_slot && !column.values[row].empty()) return misfit("give the root a name");
            }
            touch(slot);
            Field::set(scene_, slot, column.values[row]);
        }
        return {};
    }

    void start_initial_states() {
        if (detail_ != Detail::stored) return;
        for (const Handle handle : changes_.bound.nodes) {
            const Slot slot = slots_[handle];
            if (state_.initial(slot) != state_.poses[slot]) scene_.set_initial(slot, state_.poses[slot]);
        }
    }

    Status remove_nodes(bool replace) {
        for (const NodeId id : changes_.destroyed) fates_.emplace(id, Kind::destroyed);
        for (const NodeId id : changes_.left) fates_.emplace(id, Kind::left);
        if (fates_.contains(root_id)) return misfit("remove the root");
        for (const auto* ids : {&changes_.destroyed, &changes_.left}) {
            for (const NodeId id : *ids) {
                if (const auto slot = scene_.find(id)) remove_subtree(*slot, fates_[id]);
            }
        }
        if (replace) remove_unbound();
        return {};
    }

    void remove_unbound() {
        std::vector<bool> kept(state_.slot_end);
        for (const Handle handle : changes_.bound.nodes) kept[slots_[handle]] = true;
        for (Slot slot = 1; slot < state_.slot_end; ++slot) {
            if (state_.alive(slot) && !kept[slot]) remove_subtree(slot, Kind::destroyed);
        }
    }

    void remove_subtree(Slot top, Kind top_fate) {
        std::vector<std::pair<Slot, Kind>> nodes{{top, top_fate}};
        for (std::size_t next = 0; next < nodes.size(); ++next) {
            const auto [parent, inherited] = nodes[next];
            state_.for_each_child(parent, [&, fate = inherited](Slot child) {
                const auto own = fates_.find(state_.ids[child]);
                nodes.emplace_back(child, own == fates_.end() ? fate : own->second);
            });
        }
        for (; !nodes.empty(); nodes.pop_back()) {
            const auto [slot, fate] = nodes.back();
            if (report_) report_->removed(state_, slot, fate);
            scene_.remove(slot);
            scene_.release(slot);
        }
    }

    Scene& scene_;
    const SceneState& state_;
    Detail detail_;
    std::vector<Slot>& slots_;
    const Changes& changes_;
    ChangeReport* report_;
    absl::flat_hash_map<NodeId, Kind> fates_;
};

Status Applier::apply(const Changes& changes, bool replace, std::vector<NodeChange>* report) {
    DIORAMA_TRY(Pass{*this, changes, report ? &report_ : nullptr}.run(replace));
    if (report) report_.finish(scene_.state(), *report);
    return {};
}

}  // namespace diorama::protocol
