#include "protocol/model/world_kernel.hpp"

#include "protocol/model/shaped_world.hpp"

// Highway compiles this file once for each instruction set. Those left out would add nothing to four lanes.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "protocol/model/world_kernel.cpp"
#include <hwy/foreach_target.h>
// It must come second.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace diorama::protocol::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

/// The same operations as the vector form, in the same order.
HWY_INLINE void compose(const Affine& parent, const Pose& pose, Affine& world) {
    const float x = pose.orientation.x;
    const float y = pose.orientation.y;
    const float z = pose.orientation.z;
    const float w = pose.orientation.w;
    const Vec3 twice{x + x, y + y, z + z};
    const Vec3 row_0 = (Vec3{1, 0, 0} + (twice.y * Vec3{-y, x, w} + twice.z * Vec3{-z, -w, x})) * pose.scale;
    const Vec3 row_1 = (Vec3{0, 1, 0} + (twice.x * Vec3{y, -x, -w} + twice.z * Vec3{w, -z, y})) * pose.scale;
    const Vec3 row_2 = (Vec3{0, 0, 1} + (twice.x * Vec3{z, w, -x} + twice.y * Vec3{-w, z, -y})) * pose.scale;
    const std::array<glm::vec4, 3> local{
        {{row_0, pose.position.x}, {row_1, pose.position.y}, {row_2, pose.position.z}}};
    for (std::size_t row = 0; row < 3; ++row) {
        const auto& above = parent.rows[row];
        const glm::vec4 sum =
            (above[0] * local[0] + above[1] * local[1]) + (above[2] * local[2] + glm::vec4{0, 0, 0, above[3]});
        world.rows[row] = {sum.x, sum.y, sum.z, sum.w};
    }
}

#else

namespace hn = hwy::HWY_NAMESPACE;
using Lanes = hn::Full128<float>;
using Row = hn::Vec<Lanes>;

HWY_INLINE Row row_of(float x, float y, float z, float w = 0) {
    alignas(16) const std::array lanes{x, y, z, w};
    return hn::Load(Lanes{}, lanes.data());
}

template <int X, int Y, int Z>
HWY_INLINE Row pick(Row row) {
    alignas(16) static constexpr std::array<std::int32_t, 4> lanes{X, Y, Z, 3};
    return hn::TableLookupLanes(row, hn::SetTableIndices(Lanes{}, lanes.data()));
}

/// world = parent · T(position) · R(orientation) · S(scale), a row to a vector.
HWY_INLINE void compose(const Affine& parent, const Pose& pose, Affine& world) {
    static_assert(sizeof(Pose) == 40 && offsetof(Pose, orientation) == 12 && offsetof(Quat, w) == 12);
    constexpr Lanes lanes;
    const auto* const numbers = reinterpret_cast<const float*>(&pose);
    const Row position = hn::LoadU(lanes, numbers);
    const Row q = hn::LoadU(lanes, numbers + 3);
    const Row scale = pick<1, 2, 3>(hn::LoadU(lanes, numbers + 6));
    const Row twice = hn::Add(q, q);
    const Row x = hn::Broadcast<0>(twice);
    const Row y = hn::Broadcast<1>(twice);
    const Row z = hn::Broadcast<2>(twice);
    const auto linear = hn::FirstN(lanes, 3);

    const Row turn_0 = hn::Add(hn::Mul(y, hn::Mul(pick<1, 0, 3>(q), row_of(-1, 1, 1))),
                               hn::Mul(z, hn::Mul(pick<2, 3, 0>(q), row_of(-1, -1, 1))));
    const Row turn_1 = hn::Add(hn::Mul(x, hn::Mul(pick<1, 0, 3>(q), row_of(1, -1, -1))),
                               hn::Mul(z, hn::Mul(pick<3, 2, 1>(q), row_of(1, -1, 1))));
    const Row turn_2 = hn::Add(hn::Mul(x, hn::Mul(pick<2, 3, 0>(q), row_of(1, 1, -1))),
                               hn::Mul(y, hn::Mul(pick<3, 2, 1>(q), row_of(-1, 1, -1))));
    const Row local_0 =
        hn::IfThenElse(linear, hn::Mul(hn::Add(row_of(1, 0, 0), turn_0), scale), hn::Broadcast<0>(position));
    const Row local_1 =
        hn::IfThenElse(linear, hn::Mul(hn::Add(row_of(0, 1, 0), turn_1), scale), hn::Broadcast<1>(position));
    const Row local_2 =
        hn::IfThenElse(linear, hn::Mul(hn::Add(row_of(0, 0, 1), turn_2), scale), hn::Broadcast<2>(position));

#pragma GCC unroll 3
    for (std::size_t row = 0; row < 3; ++row) {
        const Row above = hn::Load(lanes, parent.rows[row].data());
        const Row first = hn::Add(hn::Mul(hn::Broadcast<0>(above), local_0), hn::Mul(hn::Broadcast<1>(above), local_1));
        const Row second = hn::Add(hn::Mul(hn::Broadcast<2>(above), local_2), hn::IfThenZeroElse(linear, above));
        hn::Store(hn::Add(first, second), lanes, world.rows[row].data());
    }
}

#endif

/// Far enough ahead to hide a miss to memory.
constexpr std::size_t ahead = 12;

template <class T>
HWY_INLINE void prefetch_whole(const T& value) {
    __builtin_prefetch(&value);
    __builtin_prefetch(reinterpret_cast<const char*>(&value + 1) - 1);
}

/// `world` must already be writable, because making it so may replace the page that the parent is in.
HWY_INLINE void compute_plain(SceneState& state, Slot slot, Slot parent, const Pose& pose, Affine& world) {
    compose(state.worlds[parent], pose, world);
    WorldFlags flags = state.world_flags[parent];
    if (HWY_UNLIKELY(std::min({pose.scale.x, pose.scale.y, pose.scale.z}) <= 0)) {
        flags = combine(flags, flags_of(pose.scale));
    }
    if (HWY_UNLIKELY(flags != state.world_flags[slot])) state.world_flags.edit(slot) = flags;
}

void compute_scattered(SceneState& state, const Slot* slots, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) {
        if (index + 2 * ahead < count) {
            // A parent's address needs its slot, which is fetched earlier still.
            const Slot later = slots[index + 2 * ahead];
            __builtin_prefetch(&state.parents[later]);
            __builtin_prefetch(&state.traits[later]);
            prefetch_whole(state.poses[later]);
            prefetch_whole(state.worlds[later]);
            prefetch_whole(state.worlds[state.parents[slots[index + ahead]]]);
        }
        const Slot slot = slots[index];
        if (HWY_UNLIKELY(state.traits[slot].shaped)) {
            update_shaped_world(state, slot);
        } else {
            compute_plain(state, slot, state.parents[slot], state.poses[slot], state.worlds.edit(slot));
        }
    }
}

void compute_in_page(SceneState& state, const Slot* slots, std::size_t count) {
    const Slot first = slots[0] - slots[0] % page_slots;
    const Slot* const parents = &state.parents[first];
    const Traits* const traits = &state.traits[first];
    const Pose* const poses = &state.poses[first];
    Affine* const worlds = &state.worlds.edit(first);
    for (std::size_t index = 0; index < count; ++index) {
        if (index + 2 * ahead < count) {
            const Slot later = slots[index + 2 * ahead] - first;
            __builtin_prefetch(&poses[later]);
            __builtin_prefetch(&worlds[later]);
            prefetch_whole(state.worlds[parents[later]]);
        }
        const Slot row = slots[index] - first;
        if (HWY_UNLIKELY(traits[row].shaped)) {
            update_shaped_world(state, first + row);
        } else {
            compute_plain(state, first + row, parents[row], poses[row], worlds[row]);
        }
    }
}

}  // namespace diorama::protocol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diorama::protocol {

HWY_EXPORT(compute_scattered);
HWY_EXPORT(compute_in_page);

void compute_worlds(SceneState& state, std::span<const Slot> slots) {
    HWY_DYNAMIC_DISPATCH(compute_scattered)(state, slots.data(), slots.size());
}

void compute_page_worlds(SceneState& state, std::span<const Slot> slots) {
    if (!slots.empty()) HWY_DYNAMIC_DISPATCH(compute_in_page)(state, slots.data(), slots.size());
}

}  // namespace diorama::protocol
#endif
