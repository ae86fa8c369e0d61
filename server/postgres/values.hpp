// Statements and rows, in PostgreSQL's binary form.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

struct pg_result;

namespace diorama::server::postgres {

/// Every number is a bigint. An unsigned one is stored as the signed number that has the same bits.
template <class T>
concept Number = (std::is_integral_v<T> || std::is_enum_v<T>) && !std::is_same_v<T, bool>;

/// As the catalogue pg_type numbers them.
enum class Type : std::uint16_t {
    inferred = 0,
    boolean = 16,
    bytea = 17,
    bigint = 20,
    text = 25,
    bytea_array = 1001,
    text_array = 1009,
    bigint_array = 1016,
};

struct Parameter {
    Type type = Type::inferred;
    std::string bytes{};
};

/// Many values as one parameter, so that one statement can write many rows.
class Array {
public:
    /// Of bigint, text or bytea.
    explicit Array(Type element);

    void add(Number auto value) { add_number(static_cast<std::int64_t>(value)); }
    void add(std::string_view value);
    void add(const std::vector<std::uint8_t>& value);

    [[nodiscard]] Parameter finish() &&;

private:
    void add_number(std::int64_t value);

    Type element_;
    std::uint32_t count_ = 0;
    std::string bytes_;
};

Array array_of(Type element, const auto& values) {
    Array array{element};
    for (const auto& value : values) array.add(value);
    return array;
}

/// `sql` must be a constant: statements are prepared once, and found again by its address.
class Query {
public:
    template <class... Values>
    explicit Query(const char* sql, Values&&... values) : sql_{sql} {
        (bind(std::forward<Values>(values)), ...);
    }

    [[nodiscard]] const char* sql() const { return sql_; }
    [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }

private:
    void bind(Number auto value) { bind_number(static_cast<std::int64_t>(value)); }
    void bind(std::same_as<bool> auto value) { parameters_.push_back({Type::boolean, {value ? '\1' : '\0'}}); }
    /// Text or bytea, whichever the statement wants.
    void bind(std::string_view value) { parameters_.push_back({Type::inferred, std::string{value}}); }
    void bind(const std::vector<std::uint8_t>& value);
    void bind(Array&& values) { parameters_.push_back(std::move(values).finish()); }
    void bind_number(std::int64_t value);

    const char* sql_;
    std::vector<Parameter> parameters_;
};

/// It must not outlive its Rows. NULL reads as 0 or as empty.
class Row {
public:
    Row(const pg_result* result, int index) : result_{result}, index_{index} {}

    /// Reads columns, in order from the first.
    void read(auto&... values) const { read_from(0, values...); }
    void read_from(int column, auto&... values) const { (get(column++, values), ...); }

private:
    [[nodiscard]] std::string_view bytes(int column) const;
    [[nodiscard]] std::uint64_t number(int column) const;

    void get(int column, bool& value) const { value = number(column) != 0; }
    void get(int column, std::string& value) const { value = bytes(column); }
    void get(int column, std::vector<std::uint8_t>& value) const;
    template <Number T>
    void get(int column, T& value) const {
        value = static_cast<T>(number(column));
    }

    const pg_result* result_;
    int index_;
};

/// What one statement answered.
class Rows {
public:
    /// Takes `result` over.
    explicit Rows(pg_result* result) : result_{result} {}

    [[nodiscard]] const pg_result* result() const { return result_.get(); }
    [[nodiscard]] int size() const;
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] Row operator[](int index) const { return {result_.get(), index}; }

    /// `read` makes a T of each row.
    template <class T>
    [[nodiscard]] std::vector<T> map(T (*read)(const Row&)) const {
        std::vector<T> values;
        values.reserve(size());
        for (int index = 0; index < size(); ++index) values.push_back(read((*this)[index]));
        return values;
    }

private:
    struct Clear {
        void operator()(pg_result* result) const;
    };

    std::unique_ptr<pg_result, Clear> result_;
};

template <class T>
T first_column(const Row& row) {
    T value{};
    row.read(value);
    return value;
}

}  // namespace diorama::server::postgres
