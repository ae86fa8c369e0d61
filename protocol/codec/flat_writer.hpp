// The writing half of flat.hpp. The templates only list fields; Writer does the rest, so that they compile quickly.
#pragma once

#include <boost/mp11/list.hpp>
#include <cstring>
#include <memory>
#include <span>
#include <unordered_map>

#include "protocol/codec/flat_layout.hpp"
#include "protocol/frame.hpp"

namespace diorama::protocol::flat {

/// Where a string, vector or table was written.
using Offset = std::uint32_t;

/// A field that is present: `size` bytes to copy, or else a `target` to point at.
struct Field {
    const void* bytes;
    Offset target;
    Slot slot;
    std::uint16_t size;
    std::uint8_t alignment;
    std::uint8_t union_tag;
};

class Writer {
public:
    Writer();
    ~Writer();

    Offset string(std::string_view text);
    Offset inline_vector(const void* elements, std::size_t count, std::size_t size, std::size_t alignment);
    Offset offset_vector(std::span<const Offset> elements);
    Offset table(std::span<const Field> fields);
    Frame finish(Offset root, const char* identifier);

private:
    struct State;
    std::unique_ptr<State> state_;
};

template <class T>
const T& default_of() {
    static const T value{};
    return value;
}

/// Compares bits, so that -0 arrives as -0.
template <class T>
bool is_default(const T& value, const T& fallback) {
    if constexpr (Inline<T>) {
        return std::memcmp(&value, &fallback, sizeof(T)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
    } else if constexpr (is_instance<T, std::optional>) {
        return !value;
    } else if constexpr (is_instance<T, std::variant>) {
        return value.index() == 0;
    } else if constexpr (std::is_same_v<T, JsonText>) {
        return value.text.empty();
    } else if constexpr (Described<T>) {
        return !any_member<T>(
            [&](auto member) { return !is_default(value.*member.pointer, fallback.*member.pointer); });
    } else {
        return value.empty();
    }
}

/// Writes a string, a vector or a table.
template <class T>
Offset write(Writer& writer, const T& value);

template <class T>
Field write_field(Writer& writer, Slot slot, const T& value) {
    if constexpr (is_instance<T, std::optional>) {
        return write_field(writer, slot, *value);
    } else if constexpr (Inline<T>) {
        return {.bytes = &value, .slot = slot, .size = sizeof(T), .alignment = alignof(T)};
    } else if constexpr (is_instance<T, std::variant>) {
        const auto target = std::visit([&](const auto& alternative) { return write(writer, alternative); }, value);
        return {.target = target, .slot = slot, .union_tag = static_cast<std::uint8_t>(value.index())};
    } else {
        return {.target = write(writer, value), .slot = slot};
    }
}

template <Described T>
Offset write_table(Writer& writer, const T& value) {
    const auto& defaults = default_of<T>();
    std::array<Field, boost::mp11::mp_size<Members<T>>::value> fields;
    std::size_t count = 0;
    Slot slot = 0;
    for_each_member<T>([&](auto member) {
        const auto& field = value.*member.pointer;
        if (!is_default(field, defaults.*member.pointer)) fields[count++] = write_field(writer, slot, field);
        slot += slots_of<std::remove_cvref_t<decltype(field)>>;
    });
    return writer.table({fields.data(), count});
}

template <class T>
Offset write_vector(Writer& writer, const std::vector<T>& values) {
    if constexpr (Inline<T>) {
        return writer.inline_vector(values.data(), values.size(), sizeof(T), alignof(T));
    } else {
        std::vector<Offset> offsets;
        offsets.reserve(values.size());
        if constexpr (is_instance<T, Shared>) {
            std::unordered_map<const void*, Offset> written;
            for (const auto& value : values) {
                const auto [entry, is_new] = written.try_emplace(&*value);
                if (is_new) entry->second = write(writer, value);
                offsets.push_back(entry->second);
            }
        } else {
            for (const auto& value : values) offsets.push_back(write(writer, value));
        }
        return writer.offset_vector(offsets);
    }
}

template <class T>
Offset write(Writer& writer, const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
        return writer.string(value);
    } else if constexpr (std::is_same_v<T, JsonText>) {
        return writer.string(value.text);
    } else if constexpr (is_instance<T, std::vector>) {
        return write_vector(writer, value);
    } else if constexpr (is_instance<T, Shared>) {
        return write(writer, *value);
    } else if constexpr (std::is_same_v<T, std::monostate>) {
        return writer.table({});
    } else if constexpr (is_instance<T, std::variant>) {
        if (value.index() == 0) return writer.table({});
        return writer.table(std::array{write_field(writer, 0, value)});
    } else {
        return write_table(writer, value);
    }
}

}  // namespace diorama::protocol::flat
