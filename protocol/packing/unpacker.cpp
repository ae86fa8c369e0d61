#include "protocol/packing/unpacker.hpp"

#include "protocol/delta/applier.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {

Status Unpacker::unpack(std::span<const std::uint8_t> packed, Changes& changes) {
    DIORAMA_TRY(bind(changes.bound.nodes));
    handles_.clear();
    for (PackedReader reader{packed}; !reader.done();) DIORAMA_TRY(read_section(reader, changes));
    return {};
}

Status Unpacker::bind(std::span<const Handle> handles) {
    if (handles.empty()) return {};
    const std::size_t end = std::size_t{std::ranges::max(handles)} + 1;
    if (end > handle_end) return Error{Errc::malformed, "the changes bind a handle that is too large"};
    if (end > bound_.size()) bound_.resize(end);
    std::apply([&](auto&... column) { (column.reserve(end), ...); }, latest_);
    for (const Handle handle : handles) {
        if (bound_[handle]) {
            std::apply([&](auto&... column) { (column.take(handle), ...); }, latest_);
        } else {
            bound_[handle] = true;
            ++bound_count_;
        }
    }
    return {};
}

Status Unpacker::read_section(PackedReader& reader, Changes& changes) {
    namespace flag = packing::flag;
    DIORAMA_LET(flags, reader.byte());
    if ((flags & ~flag::all) != 0 || (flags & flag::field) >= packing::pose_field_count) {
        return bad_packing("have a section of an unknown kind");
    }
    if ((flags & flag::same_handles) == 0) DIORAMA_TRY(read_handles(reader));
    if (handles_.empty()) return bad_packing("have a section with no handles");

    Status outcome;
    packing::for_each_pose_field([&]<class Field>(Field) {
        if ((flags & flag::field) != packing::field_number<Field>) return;
        const bool absolute = (flags & flag::absolute) != 0;
        auto& rows = changes.*Field::column;
        outcome = (flags & flag::quantised) != 0 ? read_rows<packing::Quantised<Field>, Field>(reader, absolute, rows)
                                                 : read_rows<packing::Exact, Field>(reader, absolute, rows);
    });
    return outcome;
}

Status Unpacker::read_handles(PackedReader& reader) {
    DIORAMA_LET(count, reader.varint());
    if (count > bound_count_) return bad_packing("outnumber the handles");
    DIORAMA_TRY(reader.list(count, handles_));
    std::uint64_t next = 0;
    for (Handle& gap : handles_) {
        next += gap;
        if (next >= bound_.size() || !bound_[next]) return bad_packing("use a handle that is not bound");
        gap = static_cast<Handle>(next++);
    }
    return {};
}

template <class Code, class Field>
Status Unpacker::read_rows(PackedReader& reader, bool absolute, ChangeColumn<typename Field::Value>& rows) {
    using Value = typename Field::Value;
    if (rows.size() + handles_.size() > bound_count_) return bad_packing("outnumber the handles");
    const auto defaults = packing::default_words<Code, Field>();
    for (std::size_t axis = 0; axis < defaults.size(); ++axis)
        DIORAMA_TRY(reader.list(handles_.size(), numbers_[axis]));

    rows.make_room(handles_.size());
    rows.nodes.insert(rows.nodes.end(), handles_.begin(), handles_.end());
    auto& column = std::get<packing::field_number<Field>>(latest_);
    for (std::size_t row = 0; row < handles_.size(); ++row) {
        auto& latest = column.edit(handles_[row]);
        packing::Words<Value> words{};
        for (std::size_t axis = 0; axis < words.size(); ++axis) {
            latest[axis] = (absolute ? 0 : latest[axis]) + packing::unzigzag(numbers_[axis][row]);
            words[axis] = latest[axis] + defaults[axis];
        }
        if constexpr (std::is_same_v<Code, packing::Quantised<field::Orientation>>) {
            if (words == packing::Words<Value>{}) return bad_packing("have an orientation of four zeros");
        }
        rows.values.push_back(packing::value_of<Code, Value>(words));
    }
    return {};
}

}  // namespace diorama::protocol
