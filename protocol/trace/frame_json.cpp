#include "protocol/trace/frame_json.hpp"

#include <fmt/format.h>

#include <boost/endian/conversion.hpp>
#include <diorama/json.hpp>

#include "protocol/codec/flat_reader.hpp"
#include "protocol/codec/json_values.hpp"
#include "protocol/codec/wire.hpp"
#include "protocol/packing/compression.hpp"
#include "protocol/trace/wire_schema.hpp"

namespace diorama::protocol {
namespace {

using flat::Position;
using reflection::BaseType;

bool is_secret(std::string_view field) { return field == "token" || field == "cluster_key"; }

/// From 8 bytes, of which those beyond the type are 0. FlatBuffers' own reader would need its library to be linked.
std::int64_t read_integer(BaseType type, const std::uint8_t* bytes) {
    if (type == reflection::Byte) return flatbuffers::ReadScalar<std::int8_t>(bytes);
    if (type == reflection::Short) return flatbuffers::ReadScalar<std::int16_t>(bytes);
    if (type == reflection::Int) return flatbuffers::ReadScalar<std::int32_t>(bytes);
    return flatbuffers::ReadScalar<std::int64_t>(bytes);
}

/// Each method appends the value at a position, or returns false and leaves the reason with the reader.
class FrameSpeller {
public:
    FrameSpeller(std::span<const std::uint8_t> frame, const reflection::Schema& schema)
        : reader_{frame}, schema_{schema} {}

    Result<std::string> spell() && {
        const Position root = reader_.root(schema_.file_ident()->c_str());
        if (root == flat::nowhere || !table(root, *schema_.root_table())) return reader_.error();
        return std::move(out_);
    }

private:
    bool table(Position at, const reflection::Object& object) {
        if (!reader_.enter_table(at)) return false;
        out_ += '{';
        for (const auto* field : fields_in_order(object)) {
            if (!member(at, *field)) return false;
        }
        out_ += '}';
        reader_.leave_table();
        return true;
    }

    bool member(Position owner, const reflection::Field& field) {
        const Position at = reader_.field(owner, field.id());
        if (at == flat::nowhere) return true;
        const std::string_view name = field.name()->string_view();
        key(name == "message_type" ? "type" : name);
        if (is_secret(name)) return literal(R"("hidden")");
        const reflection::Type& type = *field.type();
        if (type.base_type() == reflection::Vector) return list(at, type);
        if (type.base_type() == reflection::Union) return alternative(at, reader_.field(owner, field.id() - 1), type);
        return value(at, type.base_type(), type.index());
    }

    bool alternative(Position at, Position tag_at, const reflection::Type& type) {
        std::uint8_t tag = 0;
        if (tag_at != flat::nowhere && !reader_.copy(tag_at, &tag, 1, 1)) return false;
        const auto* const chosen = tag == 0 ? nullptr : enumerator(type.index(), tag);
        return chosen == nullptr ? literal("null") : value(at, reflection::Obj, chosen->union_type()->index());
    }

    bool list(Position at, const reflection::Type& type) {
        const std::size_t size = flatbuffers::GetTypeSizeInline(type.element(), type.index(), schema_);
        const Position start = reader_.follow(at);
        const auto items = start == flat::nowhere ? std::nullopt : reader_.vector(start, size, size);
        if (!items) return false;
        if (type.element() == reflection::UByte && type.index() < 0) return hexadecimal(*items);
        out_ += '[';
        for (std::size_t item = 0; item < items->count; ++item) {
            separate();
            if (!value(static_cast<Position>(items->first + item * size), type.element(), type.index())) return false;
        }
        return literal("]");
    }

    bool hexadecimal(flat::Reader::Elements items) {
        std::vector<std::uint8_t> bytes(items.count);
        if (!bytes.empty() && !reader_.copy(items.first, bytes.data(), bytes.size(), 1)) return false;
        return literal(fmt::format(R"("{:02x}")", fmt::join(bytes, "")));
    }

    /// `index` is that of the type's object or enum, or else -1.
    bool value(Position at, BaseType type, int index) {
        if (flatbuffers::IsScalar(type)) return scalar(at, type, index);
        const auto* const object = type == reflection::Obj ? schema_.objects()->Get(index) : nullptr;
        if (object != nullptr && object->is_struct()) return structure(at, *object);
        const Position target = reader_.follow(at);
        if (target == flat::nowhere) return false;
        if (object != nullptr) return table(target, *object);
        std::string text;
        return reader_.string(target, text) && literal(json_string(text));
    }

    bool structure(Position at, const reflection::Object& object) {
        out_ += '{';
        for (const auto* field : fields_in_order(object)) {
            key(field->name()->string_view());
            if (!value(at + field->offset(), field->type()->base_type(), field->type()->index())) return false;
        }
        return literal("}");
    }

    bool scalar(Position at, BaseType type, int index) {
        alignas(std::uint64_t) std::array<std::uint8_t, sizeof(std::uint64_t)> bytes{};
        if (!reader_.copy(at, bytes.data(), flatbuffers::GetTypeSize(type), 1)) return false;
        if (flatbuffers::IsFloat(type)) {
            type == reflection::Float ? append_json(out_, flatbuffers::ReadScalar<float>(bytes.data()))
                                      : append_json(out_, flatbuffers::ReadScalar<double>(bytes.data()));
            return true;
        }
        const std::int64_t whole = read_integer(type, bytes.data());
        if (type == reflection::Bool) return literal(whole != 0 ? "true" : "false");
        if (type == reflection::ULong) return literal(std::to_string(static_cast<std::uint64_t>(whole)));
        const auto* const named = index < 0 ? nullptr : enumerator(index, whole);
        return literal(named != nullptr ? json_string(named->name()->string_view()) : std::to_string(whole));
    }

    /// Null for a value from a later version.
    [[nodiscard]] const reflection::EnumVal* enumerator(int index, std::int64_t number) const {
        return schema_.enums()->Get(index)->values()->LookupByKey(number);
    }

    void separate() {
        if (!out_.ends_with('{') && !out_.ends_with('[')) out_ += ',';
    }

    void key(std::string_view name) {
        separate();
        out_.append(1, '"').append(name).append("\":");
    }

    bool literal(std::string_view text) {
        out_ += text;
        return true;
    }

    flat::Reader reader_;
    const reflection::Schema& schema_;
    std::string out_;
};

/// Empty unless the frame is a compressed chunk that opens.
Frame content_of(std::span<const std::uint8_t> frame) {
    auto message = decode(frame);
    auto* const chunk = message ? std::get_if<Delta>(&*message) : nullptr;
    if (chunk == nullptr || chunk->compressed.empty()) return {};
    auto content = decompress(std::move(*chunk));
    return content ? encode(std::move(*content)) : Frame{};
}

}  // namespace

Result<std::string> frame_json(std::span<const std::uint8_t> frame) {
    const Frame content = content_of(frame);
    auto json = frame_json(content.empty() ? frame : content.bytes(), wire_schema());
    if (json && !content.empty()) json->insert(1, R"("compressed":true,)");
    return json;
}

Result<std::string> frame_json(std::span<const std::uint8_t> frame, const reflection::Schema& schema) {
    return FrameSpeller{frame, schema}.spell();
}

std::span<const std::uint8_t> take_frame(std::span<const std::uint8_t>& frames) {
    constexpr std::size_t prefix_bytes = sizeof(std::uint32_t);
    const std::size_t body = frames.size() < prefix_bytes ? 0 : boost::endian::load_little_u32(frames.data());
    const auto frame = frames.first(std::min(frames.size(), prefix_bytes + body));
    frames = frames.subspan(frame.size());
    return frame;
}

}  // namespace diorama::protocol
