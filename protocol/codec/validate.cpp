#include "protocol/codec/validate.hpp"

#include <algorithm>
#include <diorama/limits.hpp>

#include "protocol/codec/command_descriptions.hpp"
#include "protocol/codec/json_document.hpp"
#include "protocol/codec/json_shape.hpp"
#include "protocol/codec/json_text.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// It has no branch, for the sake of bulk commands.
template <FloatTuple T>
bool all_finite(const std::vector<T>& values) {
    constexpr std::uint32_t exponent = 0x7f80'0000;
    constexpr std::uint32_t exponent_step = 0x0080'0000;
    // Only an exponent of all ones carries into the top bit.
    std::uint32_t sums = 0;
    for (const T& value : values) {
#pragma GCC unroll 4
        for (const std::uint32_t bits : std::bit_cast<std::array<std::uint32_t, sizeof(T) / sizeof(float)>>(value)) {
            sums |= (bits & exponent) + exponent_step;
        }
    }
    return sums >> 31U == 0;
}

/// Every command passes through here, so a check returns a plain bool, and an error is built only on the way out.
class Validator {
public:
    Status run(const Command& command) && {
        if (check(command)) return {};
        return std::move(*error_);
    }

private:
    static bool check(std::integral auto /*any*/) { return true; }

    bool check(std::floating_point auto number) {
        return fits_float(number) || fail("must be finite, and within the range of a 32-bit float");
    }

    template <class Enum>
        requires std::is_enum_v<Enum>
    bool check(Enum value) {
        if constexpr (NamedEnum<Enum>) return has_name(value) || fail("is not a value that this version knows");
        return true;
    }

    bool check(const FloatTuple auto& value) {
        return std::ranges::all_of(to_floats(value), [this](float number) { return check(number); });
    }

    bool check(const std::string& text) { return text.empty() || is_utf8(text) || fail("must be UTF-8"); }
    bool check(const JsonText& json) { return json.text.empty() || passes(check_json(json.text)); }

    bool check(const Metadata& metadata) {
        return std::ranges::all_of(metadata.entries, [this](const MetadataEntry& entry) {
            return (check(entry.key) && check(entry.json)) || fail_in(path_step(entry.key));
        });
    }

    template <class Id>
    bool check(const Ref<Id>& ref) {
        return check(ref.name);
    }

    template <class T>
    bool check(const std::optional<T>& value) {
        return !value || check(*value);
    }

    template <class T>
    bool check(const Nullable<T>& nullable) {
        return check(nullable.value);
    }

    template <class T>
    bool check(const Shared<T>& value) {
        return value.empty() || check(*value);
    }

    template <class T>
    bool check(const std::vector<T>& values) {
        if constexpr (FloatTuple<T>) {
            if (all_finite(values)) return true;
        }
        for (std::size_t index = 0; index < values.size(); ++index) {
            if (!check(values[index])) return fail_at(index);
        }
        return true;
    }

    template <class... Alternatives>
    bool check(const std::variant<Alternatives...>& value) {
        const auto check_alternative = [this]<class T>(const T& alternative) {
            if constexpr (Described<T>) {
                return check(alternative);
            } else {
                fail("is missing, or is not one that this version knows");
                return fail_in(tag_key<std::variant<Alternatives...>>);
            }
        };
        return std::visit(check_alternative, value);
    }

    // Only these two can hold themselves, so they bound the recursion.
    bool check(const Action& action) { return check_nested(action, action_depth_, limits::action_depth, "actions"); }
    bool check(const op::AddTimer& timer) { return check_nested(timer, timer_depth_, limits::timer_depth, "timers"); }

    template <Described T>
    bool check(const T& value) {
        return check_members(value);
    }

    template <class T>
    bool check_members(const T& value) {
        return !any_member<T>([&](auto member) {
            const auto& field = value.*member.pointer;
            if (check(field)) return false;
            if constexpr (!Flattened<std::remove_cvref_t<decltype(field)>>) fail_in(member.name);
            return true;
        });
    }

    bool check_nested(const auto& value, std::size_t& depth, std::size_t limit, std::string_view what) {
        if (++depth > limit) return passes(check_limit(depth, limit, fmt::format("levels of nested {}", what)));
        const bool passed = check_members(value);
        --depth;
        return passed;
    }

    bool passes(Status status) {
        if (status) return true;
        error_ = std::move(status).error();
        return false;
    }

    [[gnu::cold]] bool fail(const char* problem) { return passes(invalid(problem)); }
    [[gnu::cold]] bool fail_in(std::string_view field) { return passes(std::move(*error_).in_field(field)); }
    [[gnu::cold]] bool fail_at(std::size_t index) { return fail_in(path_step(index)); }

    std::size_t action_depth_ = 0;
    std::size_t timer_depth_ = 0;
    std::optional<Error> error_;
};

}  // namespace

Status validate(const Command& command) { return Validator{}.run(command); }

}  // namespace diorama::protocol
