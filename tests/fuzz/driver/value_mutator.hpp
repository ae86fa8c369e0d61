// Changes one field of any described value. Changing a FlatBuffer's bytes would hardly ever add one.
#pragma once

#include <boost/mp11/algorithm.hpp>
#include <limits>

#include "protocol/codec/reflection.hpp"
#include "tests/fuzz/driver/dice.hpp"

namespace diorama::fuzz {

inline constexpr std::array telling_numbers{0.0,   -0.0,  1.0, -1.0, 0.5,   2.0,  90.0, 180.0, 1e-3,   1e-7,
                                            1e-20, 1e-44, 1e3, 1e9,  1.1e9, 2e19, 3e38, -3e38, 1e-300, 1e300};
inline constexpr std::array<std::uint64_t, 12> telling_integers{
    255,         1001,        4096,      65'536, 1'000'000'000, INT32_MAX, 1ULL << 31U, UINT32_MAX, (1ULL << 53U) - 1,
    1ULL << 53U, 1ULL << 63U, UINT64_MAX};

class ValueMutator {
public:
    explicit ValueMutator(Dice& dice) : dice_{dice} {}

    void change(bool& value) { value = !value; }
    void change(std::monostate& /*nothing*/) {}
    void change(std::vector<std::uint8_t>& bytes) { mutate_bytes(bytes); }

    void change(std::string& text) {
        static constexpr std::array names{
            "",    "/",    "a",    "b",    "arm",      "hand",   "/arm/hand", "tip",
            "box", "lamp", "bulb", "wave", "position", "parent", "entities",  "material.color"};
        dice_.one_in(4) ? mutate_bytes(text) : void(text = dice_.pick(names));
    }

    void change(JsonText& json) {
        static constexpr std::array values{"", "null", "1e39", "[[]]", R"({"b": -0.0, "a": "\u0000"})"};
        dice_.one_in(2) ? mutate_bytes(json.text) : void(json.text = dice_.pick(values));
    }

    template <std::floating_point T>
    void change(T& number) {
        using Limits = std::numeric_limits<T>;
        static constexpr std::array extremes{Limits::quiet_NaN(), Limits::infinity(), Limits::max(), Limits::lowest()};
        const double telling = dice_.pick(telling_numbers);
        number = dice_.one_in(10) || telling > Limits::max() ? dice_.pick(extremes) : static_cast<T>(telling);
    }

    template <std::integral T>
    void change(T& number) {
        const auto near = static_cast<std::uint64_t>(number) + dice_.below(5) - 2;
        number = static_cast<T>(dice_.one_in(4)   ? dice_.pick(telling_integers)
                                : dice_.one_in(2) ? near
                                                  : dice_.below(16));
    }

    template <class Enum>
        requires std::is_enum_v<Enum>
    void change(Enum& value) {
        auto number = raw(value);
        if constexpr (protocol::NamedEnum<Enum>) {
            number = static_cast<decltype(number)>(dice_.below(protocol::enum_names<Enum>.size() + 1));
        } else {
            change(number);
        }
        value = Enum{number};
    }

    template <protocol::FloatTuple T>
    void change(T& value) {
        auto floats = protocol::to_floats(value);
        float& changed = dice_.pick(floats);
        change(changed);
        if (dice_.one_in(3)) floats.fill(float{changed});
        value = protocol::from_floats<T>(floats);
    }

    template <class Id>
    void change(Ref<Id>& ref) {
        if (!dice_.one_in(8)) ref = {};
        dice_.one_in(2) ? change(ref.id) : change(ref.name);
    }

    template <class T>
    void change(std::optional<T>& value) {
        if (value && dice_.one_in(6)) return value.reset();
        change(value ? *value : value.emplace());
    }

    template <class T>
    void change(Shared<T>& value) {
        T changed = *value;
        change(changed);
        value = std::move(changed);
    }

    template <class T>
    void change(std::vector<T>& values) {
        if (values.empty() || dice_.one_in(10)) return change(values.emplace_back());
        dice_.one_in(6) ? dice_.rearrange(values) : change(dice_.pick(values));
    }

    template <class... Alternatives>
    void change(std::variant<Alternatives...>& value) {
        constexpr std::size_t count = sizeof...(Alternatives);
        const bool replace = value.index() == 0 || dice_.one_in(12);
        boost::mp11::mp_with_index<count>(replace ? dice_.below(count) : value.index(), [&](auto index) {
            change(replace ? value.template emplace<index>() : std::get<index>(value));
        });
    }

    /// A member that holds a list is chosen more often than an empty or a simple one, since it has more to change.
    template <protocol::Described T>
    void change(T& value) {
        std::size_t total = 0;
        protocol::for_each_member<T>([&](auto member) { total += weight(value.*member.pointer); });
        if (total == 0) return;
        std::size_t left = dice_.below(total);
        protocol::any_member<T>([&](auto member) {
            auto& field = value.*member.pointer;
            if (left < weight(field)) return change(field), true;
            left -= weight(field);
            return false;
        });
    }

private:
    template <class T>
    static std::size_t weight(const T& value) {
        if constexpr (protocol::is_instance<T, std::vector>) {
            return value.empty() ? 1 : 12;
        } else if constexpr (protocol::is_instance<T, std::optional>) {
            return value ? 3 : 1;
        } else if constexpr (protocol::Described<T>) {
            std::size_t total = 0;
            protocol::for_each_member<T>([&](auto member) { total += weight(value.*member.pointer); });
            return 1 + total / 2;
        } else {
            return protocol::is_instance<T, std::variant> ? 12 : 1;
        }
    }

    Dice& dice_;
};

}  // namespace diorama::fuzz
