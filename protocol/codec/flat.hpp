// Writes and reads any described type as a size-prefixed FlatBuffer, with no generated code.
//
//     Frame bytes = write_flat(record, "DREC");
//     Result<Record> again = read_flat<Record>(bytes.bytes(), "DREC");
//
// Members match the schema's fields by position:
//
//     bool, number, enum          a scalar, whose schema default is the member's default value
//     Vec3 and its kin            a struct, as is a described type marked with is_flat_struct
//     other described types       a table
//     std::string, JsonText       a string
//     std::vector<T>              [T]
//     std::optional<T>            T, or absent. A scalar is declared `= null`
//     Shared<T>                   T. Values that a vector shares are written once, and come back shared
//     std::variant<monostate, …>  a union. As a root or in a vector, a table that holds just that union
//
// A member at its default is left out, and an absent field keeps the default. Strings, vectors, optionals and variants
// must default to empty. An unknown alternative reads as monostate. tests/unit/codec/schema_check.hpp checks a type
// against its schema.
#pragma once

#include "protocol/codec/flat_reader.hpp"
#include "protocol/codec/flat_writer.hpp"

namespace diorama::protocol {

/// `identifier` has four characters. The result must stay under 2 GiB.
template <class Root>
Frame write_flat(const Root& root, const char* identifier) {
    flat::Writer writer;
    return writer.finish(flat::write(writer, root), identifier);
}

/// Verifies and reads exactly one buffer, which may lie at any address. Fails with `malformed` or `limit_exceeded`.
template <class Root>
Result<Root> read_flat(std::span<const std::uint8_t> bytes, const char* identifier) {
    flat::Reader reader{bytes};
    Root root{};
    const auto table = reader.root(identifier);
    if (table == flat::nowhere || !flat::read(reader, table, root)) return reader.error();
    return root;
}

}  // namespace diorama::protocol
