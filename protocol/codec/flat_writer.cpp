#include "protocol/codec/flat_writer.hpp"

#include <flatbuffers/flatbuffers.h>

namespace diorama::protocol::flat {
namespace {

/// The builder compares each new vtable with all the earlier ones, which is quadratic if they keep differing.
constexpr std::size_t compared_vtables_max = 512;

void add_field(flatbuffers::FlatBufferBuilder& builder, const Field& field) {
    const auto position = flatbuffers::FieldIndexToOffset(field.slot);
    const flatbuffers::Offset<void> target{field.target};
    if (field.bytes) {
        builder.Align(field.alignment);
        builder.PushBytes(static_cast<const std::uint8_t*>(field.bytes), field.size);
        builder.TrackField(position, builder.GetSize());
    } else if (field.union_tag != 0) {
        builder.AddOffset(flatbuffers::FieldIndexToOffset(field.slot + 1), target);
        builder.AddElement(position, field.union_tag);
    } else {
        builder.AddOffset(position, target);
    }
}

/// The builder grows by just what a large vector needs, and would copy it all again for the few bytes that follow.
void make_room(flatbuffers::FlatBufferBuilder& builder, std::size_t bytes) {
    constexpr std::size_t large_bytes = 64 << 10U;
    if (bytes < large_bytes) return;
    const std::size_t size = builder.GetSize();
    std::uint8_t* unused = nullptr;
    builder.CreateUninitializedVector(bytes + large_bytes, 1, &unused);
    builder.PopBytes(builder.GetSize() - size);
}

}  // namespace

struct Writer::State {
    flatbuffers::FlatBufferBuilder builder{256};
    std::size_t vtables = 0;
};

Writer::Writer() : state_{std::make_unique<State>()} {}
Writer::~Writer() = default;

Offset Writer::string(std::string_view text) { return state_->builder.CreateString(text.data(), text.size()).o; }

Offset Writer::inline_vector(const void* elements, std::size_t count, std::size_t size, std::size_t alignment) {
    auto& builder = state_->builder;
    make_room(builder, count * size);
    builder.ForceVectorAlignment(count, size, alignment);
    builder.StartVector(count * size, 1);
    if (count > 0) builder.PushBytes(static_cast<const std::uint8_t*>(elements), count * size);
    return builder.EndVector(count);
}

Offset Writer::offset_vector(std::span<const Offset> elements) {
    auto& builder = state_->builder;
    builder.StartVector(elements.size(), sizeof(Offset));
    for (auto index = elements.size(); index-- > 0;) builder.PushElement(flatbuffers::Offset<void>{elements[index]});
    return builder.EndVector(elements.size());
}

Offset Writer::table(std::span<const Field> fields) {
    auto& builder = state_->builder;
    const auto start = builder.StartTable();
    for (const auto& field : fields) add_field(builder, field);
    const auto table = builder.EndTable(start);
    const bool wrote_vtable = builder.GetSize() != table;
    if (wrote_vtable && ++state_->vtables == compared_vtables_max) builder.DedupVtables(false);
    return table;
}

Frame Writer::finish(Offset root, const char* identifier) {
    state_->builder.FinishSizePrefixed(flatbuffers::Offset<void>{root}, identifier);
    const auto buffer = std::make_shared<const flatbuffers::DetachedBuffer>(state_->builder.Release());
    return {buffer, {buffer->data(), buffer->size()}};
}

}  // namespace diorama::protocol::flat
