/// Errors are values: a stable code for programs, and a sentence for people.
///
///     if (auto receipt = scene.apply(batch)) use(receipt->revision);
///     else std::cerr << receipt.error().to_string();
///
/// A short program can call value(), which throws ResultError instead.
#pragma once

#include <cstdint>
#include <diorama/types.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace diorama {

enum class Errc : std::uint8_t {
    malformed,           ///< Not JSON, not a frame, or not a batch.
    invalid_argument,    ///< An unknown op or field, or a wrong type or value.
    not_found,           ///< No such scene, node, entity, clip, timer or revision.
    ambiguous_name,      ///< The name or path fits several things.
    cycle,               ///< A node would become its own ancestor.
    singular_transform,  ///< The command needs the inverse of a frame that has none.
    limit_exceeded,      ///< See limits.hpp.
    conflict,            ///< The request does not fit the present state.
    locked,              ///< Someone else holds it.
    unauthorized,        ///< The caller is not known.
    forbidden,           ///< The caller may not do that.
    unsupported,         ///< This version cannot do that.
    expired,             ///< The server no longer remembers what became of the batch.
    unavailable,         ///< The server or its store cannot be reached now.
    timed_out,           ///< No answer came in time.
    damaged,             ///< Stored data failed its check.
};

/// The code as it is spelled in JSON.
std::string_view to_string(Errc code);

/// Someone else's change or lock, which stood in the way.
struct Obstacle {
    NodeId node{};
    /// Such as "position", "parent" or "metadata.owner". Empty for a lock, or for the node as a whole.
    std::string property{};
    JsonText value{};     ///< The property's present value.
    std::string user{};   ///< Who wrote it, or holds the lock.
    Revision revision{};  ///< When it was written.

    bool operator==(const Obstacle&) const = default;
};

struct Error {
    Errc code = Errc::malformed;
    std::string message{};
    /// The refused command's index in its batch.
    std::optional<std::uint32_t> command{};
    /// The field at fault, such as "entity.material.color".
    std::string field{};
    /// With `locked`, and with the `conflict` of an op::Expect.
    Shared<Obstacle> obstacle{};

    /// Marks the error as lying inside the field `name`.
    [[nodiscard]] Error in_field(std::string_view name) &&;
    [[nodiscard]] Error in_command(std::size_t index) &&;

    /// The code, the command and the message, on one line.
    [[nodiscard]] std::string to_string() const;

    bool operator==(const Error&) const = default;
};

class ResultError : public std::runtime_error {
public:
    explicit ResultError(Error error) : std::runtime_error{error.to_string()}, error_{std::move(error)} {}
    [[nodiscard]] const Error& error() const { return error_; }

private:
    Error error_;
};

/// A value, or the reason that there is none.
template <class T>
class [[nodiscard]] Result {
public:
    Result(T value) : state_{std::in_place_index<0>, std::move(value)} {}
    Result(Error error) : state_{std::in_place_index<1>, std::move(error)} {}

    explicit operator bool() const { return state_.index() == 0; }

    /// These throw ResultError if there is no value.
    T& value() & { return checked(*this); }
    const T& value() const& { return checked(*this); }  // NOLINT(modernize-use-nodiscard): may be called to throw
    T value() && { return std::move(checked(*this)); }
    T& operator*() { return value(); }
    const T& operator*() const { return value(); }
    T* operator->() { return &value(); }
    const T* operator->() const { return &value(); }

    [[nodiscard]] const Error& error() const& { return std::get<1>(state_); }
    [[nodiscard]] Error error() && { return std::move(std::get<1>(state_)); }

private:
    static auto& checked(auto& self) {
        if (!self) throw ResultError{self.error()};
        return *std::get_if<0>(&self.state_);
    }

    std::variant<T, Error> state_;
};

/// Success, or the reason for failure.
class [[nodiscard]] Status {
public:
    Status() = default;
    Status(Error error) : state_{std::move(error)} {}

    explicit operator bool() const { return state_.index() == 0; }

    /// Throws ResultError on failure.
    void value() const {
        if (!*this) throw ResultError{error()};
    }

    [[nodiscard]] const Error& error() const& { return std::get<1>(state_); }
    [[nodiscard]] Error error() && { return std::move(std::get<1>(state_)); }

private:
    std::variant<std::monostate, Error> state_;
};

}  // namespace diorama
