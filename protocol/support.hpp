// Small tools that every layer uses.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <diorama/result.hpp>
#include <string_view>

/// Returns the error of a failed Result or Status from the enclosing function.
#define DIORAMA_TRY(...)                                                         \
    do {                                                                         \
        if (auto tried = (__VA_ARGS__); !tried) return std::move(tried).error(); \
    } while (false)

/// Declares `name` as the value of a Result, or returns its error from the enclosing function.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared
#define DIORAMA_LET(name, ...)                                   \
    auto name##_result = (__VA_ARGS__);                          \
    if (!name##_result) return std::move(name##_result).error(); \
    auto& name = *name##_result
// NOLINTEND(bugprone-macro-parentheses)

/// A broken invariant stops the program, in release builds too. Bad input must never reach one.
#define DIORAMA_ASSERT(condition) ((condition) ? void() : ::diorama::assertion_failed(#condition, __FILE__, __LINE__))

namespace diorama {

using Instant = std::chrono::steady_clock::time_point;

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

template <class... Args>
Error make_error(Errc code, fmt::format_string<Args...> format, Args&&... args) {
    return {code, fmt::format(format, std::forward<Args>(args)...)};
}

inline Error invalid(std::string message) { return {Errc::invalid_argument, std::move(message)}; }

/// An invalid_argument in `field`. The problem reads on from the field's name: "must not be zero".
Error invalid_field(std::string_view field, std::string_view problem);

/// Fails with limit_exceeded if `count` is over `limit`. `what` is a plural: "entities on a node".
Status check_limit(std::size_t count, std::size_t limit, std::string_view what);

/// A user's text, fit for a message or a log: quoted, escaped and shortened.
std::string quote(std::string_view text);

bool is_utf8(std::string_view text);

template <class... Handlers>
struct Overloaded : Handlers... {
    using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace diorama
