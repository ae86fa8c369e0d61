#include "server/stream/pose_writer.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "protocol/packing/packer.hpp"
#include "protocol/packing/words.hpp"

namespace diorama::server {
namespace {

/// Finds a slot in a rising list several times faster than a hash map, in memory that follows the list's length.
class RowFinder {
public:
    explicit RowFinder(std::span<const Slot> slots)
        : slots_{slots},
          shift_{static_cast<unsigned>(std::bit_width(slots.back() / (buckets_per_row * slots.size())))},
          buckets_((slots.back() >> shift_) + 1) {
        for (std::uint32_t row = 0; row < slots.size(); ++row) {
            Bucket& bucket = buckets_[slots[row] >> shift_];
            bucket.end = row + 1;
            ++bucket.rows;
        }
    }

    [[nodiscard]] std::optional<std::size_t> find(Slot slot) const {
        if (slot > slots_.back()) return std::nullopt;
        const Bucket bucket = buckets_[slot >> shift_];
        const auto rows = slots_.first(bucket.end).last(bucket.rows);
        const auto found = rows.size() == 1 ? rows.begin() : std::ranges::lower_bound(rows, slot);
        if (found == rows.end() || *found != slot) return std::nullopt;
        return &*found - slots_.data();
    }

private:
    static constexpr std::size_t buckets_per_row = 8;
    /// The rows whose slots agree in all but their lowest `shift_` bits.
    struct Bucket {
        std::uint32_t end = 0;
        std::uint32_t rows = 0;
    };

    std::span<const Slot> slots_;
    unsigned shift_;
    std::vector<Bucket> buckets_;
};

template <class Field>
std::vector<typename Field::Value> values_at(const PoseBase& base, std::span<const Slot> slots) {
    const RowFinder finder{slots};
    std::vector<typename Field::Value> values(slots.size());
    base.poses->rewind_to<Field>(base.revision, [&](Slot slot, const auto& value) {
        if (const auto row = finder.find(slot)) values[*row] = value;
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
