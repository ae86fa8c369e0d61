#include "server/postgres/values.hpp"

#include <libpq-fe.h>

#include "protocol/support.hpp"

namespace diorama::server::postgres {
namespace {

/// Its dimensions, whether it has NULLs, the elements' type, their count, and the first index.
constexpr std::size_t array_header_bytes = 5 * sizeof(std::uint32_t);

void append_big_endian(std::string& bytes, std::uint64_t value, std::size_t width) {
    while (width-- > 0) bytes.push_back(static_cast<char>(value >> (8 * width)));
}

std::string_view as_text(const std::vector<std::uint8_t>& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Type array_type(Type element) {
    if (element == Type::bigint) return Type::bigint_array;
    return element == Type::text ? Type::text_array : Type::bytea_array;
}

}  // namespace

Array::Array(Type element) : element_{element}, bytes_(array_header_bytes, '\0') {}

void Array::add_number(std::int64_t value) {
    DIORAMA_ASSERT(element_ == Type::bigint);
    append_big_endian(bytes_, sizeof value, sizeof(std::uint32_t));
    append_big_endian(bytes_, static_cast<std::uint64_t>(value), sizeof value);
    ++count_;
}

void Array::add(std::string_view value) {
    append_big_endian(bytes_, value.size(), sizeof(std::uint32_t));
    bytes_ += value;
    ++count_;
}

void Array::add(const std::vector<std::uint8_t>& value) { add(as_text(value)); }

Parameter Array::finish() && {
    std::string header;
    for (const std::uint32_t word : {1U, 0U, static_cast<std::uint32_t>(element_), count_, 1U}) {
        append_big_endian(header, word, sizeof word);
    }
    bytes_.replace(0, array_header_bytes, header);
    return {array_type(element_), std::move(bytes_)};
}

void Query::bind(const std::vector<std::uint8_t>& value) {
    parameters_.push_back({Type::bytea, std::string{as_text(value)}});
}

void Query::bind_number(std::int64_t value) {
    auto& parameter = parameters_.emplace_back(Parameter{Type::bigint});
    append_big_endian(parameter.bytes, static_cast<std::uint64_t>(value), sizeof value);
}

std::string_view Row::bytes(int column) const {
    return {PQgetvalue(result_, index_, column), static_cast<std::size_t>(PQgetlength(result_, index_, column))};
}

std::uint64_t Row::number(int column) const {
    std::uint64_t value = 0;
    for (const char byte : bytes(column)) value = (value << 8U) | static_cast<std::uint8_t>(byte);
    return value;
}

void Row::get(int column, std::vector<std::uint8_t>& value) const {
    const auto text = bytes(column);
    const auto* first = reinterpret_cast<const std::uint8_t*>(text.data());
    value.assign(first, first + text.size());
}

int Rows::size() const { return PQntuples(result_.get()); }

void Rows::Clear::operator()(pg_result* result) const { PQclear(result); }

}  // namespace diorama::server::postgres
