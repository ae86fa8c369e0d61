// The reading half of flat.hpp. Each part is checked with flatbuffers::Verifier just before it is read.
//
// A generated verifier will not do. It counts tables but not strings, so a small buffer whose tables all share one long
// vector of strings keeps it busy for hours. Here one budget bounds both time and memory.
#pragma once

#include <boost/mp11/algorithm.hpp>
#include <diorama/result.hpp>
#include <memory>
#include <span>
#include <unordered_map>

#include "protocol/codec/flat_layout.hpp"

namespace diorama::protocol::flat {

/// Counts bytes from the start of the buffer.
using Position = std::uint32_t;
inline constexpr Position nowhere = 0;

/// A call that fails returns false, `nowhere` or nothing, and error() tells why.
class Reader {
public:
    struct Elements {
        Position first = nowhere;
        std::uint32_t count = 0;
    };

    explicit Reader(std::span<const std::uint8_t> bytes);
    ~Reader();

    Position root(const char* identifier);
    /// Where the offset at `at` points.
    Position follow(Position at);

    bool enter_table(Position table);
    void leave_table();
    /// Of a table that has been entered. `nowhere` is no failure here: the field is absent.
    [[nodiscard]] Position field(Position table, Slot slot) const;
    /// Whether a table that has been entered has no fields.
    [[nodiscard]] bool is_empty(Position table) const;

    bool copy(Position at, void* to, std::size_t size, std::size_t alignment);
    bool string(Position at, std::string& to);
    /// Each element has `size` bytes in the buffer, and will take `cost` bytes in memory.
    std::optional<Elements> vector(Position at, std::size_t size, std::size_t cost);
    /// Parts of a buffer can be shared, so a small one can stand for a huge value. The budget refuses that.
    bool spend(std::size_t bytes);

    [[nodiscard]] Error error() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Reads a string, a vector or a table into a default value.
template <class T>
bool read(Reader& reader, Position at, T& value);

template <class T>
bool read_present(Reader& reader, Position at, T& value) {
    if constexpr (is_instance<T, std::optional>) {
        return read_present(reader, at, value.emplace());
    } else if constexpr (std::is_same_v<T, bool>) {
        std::uint8_t byte = 0;
        const bool copied = reader.copy(at, &byte, 1, 1);
        value = byte != 0;
        return copied;
    } else if constexpr (Inline<T>) {
        return reader.copy(at, &value, sizeof(T), alignof(T));
    } else {
        const auto target = reader.follow(at);
        return target != nowhere && read(reader, target, value);
    }
}

template <class T>
bool read_field(Reader& reader, Position table, Slot slot, T& value) {
    const auto at = reader.field(table, slot);
    if (at == nowhere) return true;
    // A table that is present has its own defaults, and not those of the member that holds it.
    if constexpr (Described<T>) value = T{};
    return read_present(reader, at, value);
}

template <class... Alternatives>
bool read_field(Reader& reader, Position table, Slot slot, std::variant<Alternatives...>& value) {
    std::uint8_t tag = 0;
    if (!read_field(reader, table, slot, tag)) return false;
    const auto at = reader.field(table, slot + 1);
    if (at == nowhere) return true;
    const auto target = reader.follow(at);
    if (target == nowhere) return false;
    return boost::mp11::mp_with_index<sizeof...(Alternatives)>(
        tag < sizeof...(Alternatives) ? tag : 0, [&](auto index) {
            if constexpr (index == 0) {
                return true;
            } else {
                return read(reader, target, value.template emplace<index>());
            }
        });
}

template <class T>
bool read_table(Reader& reader, Position table, T& value) {
    if (!reader.enter_table(table)) return false;
    bool failed = false;
    if constexpr (is_instance<T, std::variant>) {
        failed = !read_field(reader, table, 0, value);
    } else {
        Slot next = 0;
        failed = any_member<T>([&](auto member) {
            auto& field = value.*member.pointer;
            const Slot slot = next;
            next += slots_of<std::remove_cvref_t<decltype(field)>>;
            return !read_field(reader, table, slot, field);
        });
    }
    reader.leave_table();
    return !failed;
}

template <class T>
bool read_shared_elements(Reader& reader, Position at, std::vector<Shared<T>>& values) {
    std::unordered_map<Position, const Shared<T>*> seen;
    for (auto& value : values) {
        const auto table = reader.follow(at);
        if (table == nowhere) return false;
        if (const auto [entry, is_new] = seen.try_emplace(table, &value); is_new) {
            if (!read(reader, table, value)) return false;
            if (reader.is_empty(table)) value = {};
        } else {
            value = *entry->second;
        }
        at += sizeof(Position);
    }
    return true;
}

template <class T>
bool read_vector(Reader& reader, Position at, std::vector<T>& values) {
    const auto elements = reader.vector(at, Inline<T> ? sizeof(T) : sizeof(Position), sizeof(T));
    if (!elements) return false;
    values.resize(elements->count);
    at = elements->first;
    if constexpr (Inline<T>) {
        return values.empty() || reader.copy(at, values.data(), values.size() * sizeof(T), 1);
    } else if constexpr (is_instance<T, Shared>) {
        return read_shared_elements(reader, at, values);
    } else {
        for (auto& value : values) {
            if (!read_present(reader, at, value)) return false;
            at += sizeof(Position);
        }
        return true;
    }
}

template <class T>
bool read(Reader& reader, Position at, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
        return reader.string(at, value);
    } else if constexpr (std::is_same_v<T, JsonText>) {
        return reader.string(at, value.text);
    } else if constexpr (is_instance<T, std::vector>) {
        return read_vector(reader, at, value);
    } else if constexpr (is_instance<T, Shared>) {
        typename T::Value inner{};
        if (!reader.spend(sizeof(inner)) || !read(reader, at, inner)) return false;
        value = std::move(inner);
        return true;
    } else {
        return read_table(reader, at, value);
    }
}

}  // namespace diorama::protocol::flat
