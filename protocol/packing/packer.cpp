#include "protocol/packing/packer.hpp"

#include <numeric>

#include "protocol/packing/number_list.hpp"
#include "protocol/packing/words.hpp"

namespace diorama::protocol {
namespace {

template <class Value>
ChangeColumn<Value> sorted_by_handle(ChangeColumn<Value> column) {
    if (std::ranges::is_sorted(column.nodes)) return column;
    std::vector<std::size_t> order(column.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t row) { return column.nodes[row]; });
    ChangeColumn<Value> sorted;
    for (const std::size_t row : order) sorted.add(column.nodes[row], column.values[row]);
    return sorted;
}

}  // namespace

void Packer::begin_section(std::uint8_t flags, std::span<const Handle> handles) {
    if (std::ranges::equal(handles, last_handles_)) return bytes_.push_back(flags | packing::flag::same_handles);
    bytes_.push_back(flags);
    append_varint(static_cast<std::uint32_t>(handles.size()), bytes_);
    numbers_.resize(handles.size());
    std::adjacent_difference(handles.begin(), handles.end(), numbers_.begin(),
                             [](Handle handle, Handle before) { return handle - before - 1; });
    append_list(numbers_, bytes_);
    last_handles_.assign(handles.begin(), handles.end());
}

template <class Code, class Field>
void Packer::add_components(std::span<const typename Field::Value> values,
                            std::span<const typename Field::Value> earlier) {
    const auto defaults = packing::default_words<Code, Field>();
    numbers_.resize(values.size());
    const std::span numbers{numbers_};
    for (std::size_t axis = 0; axis < defaults.size(); ++axis) {
        const auto word = [axis](const auto& value) { return Code::word(value[static_cast<int>(axis)]); };
        for (std::size_t row = 0; row < values.size(); ++row) {
            numbers[row] = packing::zigzag(word(values[row]) - (earlier.empty() ? defaults[axis] : word(earlier[row])));
        }
        append_list(numbers, bytes_);
    }
}

template <class Field>
void Packer::add(std::span<const Handle> handles, std::span<const typename Field::Value> values,
                 std::span<const typename Field::Value> earlier) {
    if (handles.empty()) return;
    bytes_.reserve(bytes_.size() + values.size_bytes());
    std::uint8_t flags = packing::field_number<Field>;
    if (quantised_) flags |= packing::flag::quantised;
    if (earlier.empty()) flags |= packing::flag::absolute;
    begin_section(flags, handles);
    if (quantised_) return add_components<packing::Quantised<Field>, Field>(values, earlier);
    add_components<packing::Exact, Field>(values, earlier);
}

template void Packer::add<field::Position>(std::span<const Handle>, std::span<const Vec3>, std::span<const Vec3>);
template void Packer::add<field::Orientation>(std::span<const Handle>, std::span<const Quat>, std::span<const Quat>);
template void Packer::add<field::Scale>(std::span<const Handle>, std::span<const Vec3>, std::span<const Vec3>);

void Packer::take_poses(Changes& changes) {
    packing::for_each_pose_field([&]<class Field>(Field) {
        const auto column = sorted_by_handle(std::exchange(changes.*Field::column, {}));
        add<Field>(column.nodes, column.values);
    });
}

}  // namespace diorama::protocol
