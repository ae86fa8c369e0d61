// Checked reading of a model's JSON.
//
//     const Field view = accessor["bufferView"].follow("bufferViews");
//     const std::size_t offset = view["byteOffset"].whole(0);
//     if (!document.ok()) return {};
//
// A read that fails records the first error, with its place, and yields a harmless value. So code reads on, and asks
// ok() before it uses a number to reach into memory.
//
// tinygltf is not used, because it hides errors and loses data: it drops a primitive that it cannot parse, takes a
// wrong type for a default, cuts integers to 32 bits, and removes nulls and empty values from extras.
#pragma once

#include <diorama/limits.hpp>
#include <diorama/types.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "protocol/codec/json_document.hpp"
#include "server/gltf/warnings.hpp"

namespace diorama::server::gltf {

class Document;

/// A value of the document, or one that is absent. A null is absent.
class Field {
public:
    explicit operator bool() const { return value_ != nullptr; }
    [[nodiscard]] Document& document() const { return *document_; }

    /// `key` must outlive the result.
    [[nodiscard]] Field operator[](std::string_view key) const;
    [[nodiscard]] Field extension(std::string_view name) const { return (*this)["extensions"][name]; }
    /// Fails if it is absent.
    [[nodiscard]] Field required() const;

    [[nodiscard]] std::size_t size() const;
    /// Absent past the end.
    [[nodiscard]] Field at(std::size_t index) const;
    [[nodiscard]] std::vector<Field> elements() const;
    [[nodiscard]] bool is_object() const;
    [[nodiscard]] std::vector<std::pair<std::string_view, Field>> members() const;

    // Each returns `otherwise` if the value is absent or wrong.
    [[nodiscard]] bool flag(bool otherwise) const;
    [[nodiscard]] std::string_view text(std::string_view otherwise = {}) const;
    /// Finite as a float.
    [[nodiscard]] float number(float otherwise) const;
    /// Below 2^32, so that a product of two cannot overflow.
    [[nodiscard]] std::size_t whole(std::size_t otherwise) const;
    /// The position of the value among `words` or `codes`. By default, 0.
    [[nodiscard]] std::size_t choice(std::span<const std::string_view> words) const;
    [[nodiscard]] std::size_t choice(std::span<const std::size_t> codes) const;

    /// Exactly `count` numbers, or none.
    [[nodiscard]] std::vector<float> numbers(std::size_t count) const;
    template <int Length>
    [[nodiscard]] glm::vec<Length, float> vector(glm::vec<Length, float> otherwise) const {
        int index = 0;
        for (const float value : numbers(Length)) otherwise[index++] = value;
        return otherwise;
    }

    /// The value as an index into `list`. Nothing if it is absent or out of range.
    [[nodiscard]] std::optional<std::size_t> index_in(const Field& list) const;
    /// The entry that the value names, in one of the document's own lists.
    [[nodiscard]] Field follow(std::string_view list) const;

    [[nodiscard]] std::string json() const;
    /// Tells entries apart, for caches.
    [[nodiscard]] const void* identity() const { return value_; }

    /// The problem reads on from the place: "must not be zero".
    void fail(std::string_view problem, Errc code = Errc::invalid_argument) const;
    void fail(const Error& error) const { fail(error.message, error.code); }
    /// Counts memory that this value is about to take. False if that fails, or if anything has.
    [[nodiscard]] bool spend(std::size_t count, std::size_t bytes_each) const;

private:
    friend class Document;
    Field(Document& document, const protocol::Json* value, const protocol::Json* holder, std::string_view key);

    /// False if the value is absent, or if it is not `fitting`, which also fails.
    [[nodiscard]] bool is(bool fitting, std::string_view kind) const;
    [[nodiscard]] std::string place() const;

    Document* document_;
    const protocol::Json* value_;
    /// The nearest value that exists, and the key that is missing from it. Its path is only found for an error.
    const protocol::Json* nearest_;
    std::string_view missing_key_;
};

class Document {
public:
    explicit Document(std::size_t decoded_bytes_max = limits::model_decoded_bytes);
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;
    ~Document();

    Status parse(std::string_view json);
    [[nodiscard]] Field root() { return {*this, root_.get(), nullptr, {}}; }

    [[nodiscard]] bool ok() const { return !error_; }
    [[nodiscard]] Status status() const { return error_ ? Status{*error_} : Status{}; }

    Warnings warnings;

private:
    friend class Field;

    std::unique_ptr<protocol::Json> root_;
    std::optional<Error> error_;
    std::size_t decoded_bytes_max_;
    std::size_t decoded_bytes_ = 0;
};

}  // namespace diorama::server::gltf
