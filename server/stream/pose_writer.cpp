#include "server/stream/pose_writer.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <span>
#include <utility>

#include "protocol/packing/packer.hpp"
#include "protocol/packing/words.hpp"

namespace diorama::server {
namespace {

template <class Field>
std::vector<typename Field::Value> values_at(const PoseBase& base, std::span<const Slot> slots) {
    absl::flat_hash_map<Slot, std::uint32_t> rows;
    rows.reserve(slots.size());
    for (std::uint32_t row = 0; row < slots.size(); ++row) rows.emplace(slots[row], row);
    std::vector<typename Field::Value> values(slots.size());
    base.poses->rewind_to<Field>(base.revision, [&](Slot slot, const auto& value) {
        if (const auto row = rows.find(slot); row != rows.end()) values[row->second] = value;
    });
    return values;
}

}  // namespace

PoseWriter::PoseWriter(Plan& plan, Encoding encoding, std::optional<PoseBase> base) : encoding_{encoding} {
    protocol::packing::for_each_pose_field([&]<class Field>(Field) {
        auto& rows = std::get<Rows<Field>>(changed_);
        rows.slots = std::exchange(plan.changed[Field::index], {});
        if (base && !rows.slots.empty()) rows.earlier = values_at<Field>(*base, rows.slots);
        longest_ = std::max(longest_, rows.slots.size());
    });
}

std::vector<std::uint8_t> PoseWriter::next(const protocol::SceneState& state, protocol::Changes& whole_nodes,
                                           std::size_t bytes_max) {
    protocol::Packer packer{encoding_};
    packer.take_poses(whole_nodes);
    const std::size_t rows_max = bytes_max / sizeof(Quat);
    const auto part = [&](const auto& list) {
        const auto rest = std::span{list}.subspan(std::min(written_, list.size()));
        return rest.first(std::min(rows_max, rest.size()));
    };
    protocol::packing::for_each_pose_field([&]<class Field>(Field) {
        const auto& rows = std::get<Rows<Field>>(changed_);
        const auto slots = part(rows.slots);
        std::vector<typename Field::Value> values(slots.size());
        std::ranges::transform(slots, values.begin(), [&](Slot slot) { return Field::get(state, slot); });
        packer.add<Field>(slots, values, part(rows.earlier));
    });
    written_ += rows_max;
    return std::move(packer).finish();
}

}  // namespace diorama::server
