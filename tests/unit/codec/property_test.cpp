// Seeded tests over random messages, and over damaged ones.
#include <schemas/wire_generated.h>

#include <boost/mp11/algorithm.hpp>
#include <catch2/catch.hpp>
#include <cstdlib>
#include <diorama/json.hpp>
#include <random>

#include "protocol/codec/command_descriptions.hpp"
#include "protocol/codec/message_descriptions.hpp"
#include "protocol/codec/validate.hpp"
#include "protocol/codec/wire.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

unsigned rounds(unsigned usual) { return std::getenv("DIORAMA_LONG_TESTS") ? 50 * usual : usual; }

/// Makes values that both spellings can hold, and damages their encodings.
class Dice {
public:
    explicit Dice(unsigned seed) : random_{seed} {}

    template <class T>
    T make() {
        T value{};
        fill(value);
        return value;
    }

    template <class Bytes>
    void damage(Bytes& bytes, std::string_view telling_bytes) {
        for (auto count = 1 + below(3); count > 0; --count) {
            const auto byte = below(2) == 0 ? below(256) : static_cast<std::uint8_t>(pick(telling_bytes));
            bytes[below(bytes.size())] = static_cast<typename Bytes::value_type>(byte);
        }
    }

private:
    std::size_t below(std::size_t end) { return random_() % end; }
    template <class Choices>
    typename Choices::value_type pick(const Choices& choices) {
        return choices[below(choices.size())];
    }

    void fill(bool& value) { value = below(2) == 0; }
    void fill(std::string& text) {
        text = pick(std::array{"a", "/arm/hand", "é\"\\\n}", "a name too long to be inline"});
    }
    void fill(JsonText& json) { json.text = pick(std::array{"null", "1.5", R"({"a":["]"]})"}); }
    void fill(Metadata& metadata) { metadata.entries = {{"", make<JsonText>()}, {"key", make<JsonText>()}}; }

    template <Scalar T>
    void fill(T& value) {
        if constexpr (NamedEnum<T>) {
            value = static_cast<T>(below(enum_names<T>.size()));
        } else if constexpr (std::is_floating_point_v<T>) {
            value = (static_cast<T>(below(41)) - 20) / 7;
        } else {
            value = static_cast<T>(below(4) == 0 ? 0 : random_());
        }
    }

    template <FloatTuple T>
    void fill(T& value) {
        Floats<T> floats;
        for (auto& number : floats) fill(number);
        value = from_floats<T>(floats);
    }

    template <class Id>
    void fill(Ref<Id>& ref) {
        ref = make<bool>() ? Ref<Id>{make<Id>()} : Ref<Id>{make<std::string>()};
    }

    template <class T>
    void fill(std::optional<T>& value) {
        if (make<bool>()) fill(value.emplace());
    }

    template <class T>
    void fill(Shared<T>& value) {
        if (make<bool>()) value = make<T>();
    }

    template <class T>
    void fill(std::vector<T>& values) {
        values.resize(++depth_ > 4 ? 0 : below(3));
        for (auto& value : values) fill(value);
        --depth_;
    }

    template <class... Alternatives>
    void fill(std::variant<std::monostate, Alternatives...>& value) {
        constexpr auto count = sizeof...(Alternatives);
        boost::mp11::mp_with_index<count>(below(count), [&](auto index) { fill(value.template emplace<index + 1>()); });
    }

    template <Described T>
    void fill(T& value) {
        for_each_member<T>([&](auto member) { fill(value.*member.pointer); });
    }

    std::mt19937_64 random_;
    int depth_ = 0;
};

template <class T>
bool same(const T& left, const T& right) {
    if constexpr (is_instance<T, std::optional>) {
        return left && right ? same(*left, *right) : !left && !right;
    } else if constexpr (is_instance<T, std::vector>) {
        if (left.size() != right.size()) return false;
        for (std::size_t index = 0; index < left.size(); ++index) {
            if (!same(left[index], right[index])) return false;
        }
        return true;
    } else if constexpr (is_instance<T, std::variant>) {
        const auto same_as_right = [&]<class Held>(const Held& held) { return same(held, std::get<Held>(right)); };
        return left.index() == right.index() && std::visit(same_as_right, left);
    } else if constexpr (Described<T>) {
        return !any_member<T>([&](auto member) { return !same(left.*member.pointer, right.*member.pointer); });
    } else {
        return left == right;
    }
}

bool generated_verifier_passes(std::span<const std::uint8_t> frame) {
    flatbuffers::Verifier verifier{frame.data(), frame.size()};
    return fb::VerifySizePrefixedFrameBuffer(verifier);
}

/// Half are batches, which have the most shapes.
Message random_message(Dice& dice) {
    return dice.make<bool>() ? dice.make<Message>() : Submit{.commands = {dice.make<Command>()}};
}

}  // namespace

TEST_CASE("any message survives the wire") {
    for (unsigned seed = 0; seed < rounds(3000); ++seed) {
        CAPTURE(seed);
        Dice dice{seed};
        const auto message = random_message(dice);
        const auto frame = encode(message);
        REQUIRE(generated_verifier_passes(frame.bytes()));
        REQUIRE(same(decode(frame.bytes()).value(), message));
    }
}

TEST_CASE("a batch with thousands of different shapes survives the wire") {
    Dice dice{1};
    Submit submit;
    for (int count = 0; count < 2000; ++count) submit.commands.emplace_back(dice.make<op::Set>());
    CHECK(same(std::get<Submit>(decode(encode(submit).bytes()).value()), submit));
}

TEST_CASE("any command survives JSON") {
    for (unsigned seed = 0; seed < rounds(2000); ++seed) {
        const auto command = Dice{seed}.make<Command>();
        const auto text = to_json(command);
        CAPTURE(seed, text);
        REQUIRE(validate(command));
        REQUIRE(same(parse_batch(text).value(), Batch{command}));
    }
}

TEST_CASE("a damaged frame is accepted only if the generated verifier accepts it") {
    using namespace std::string_view_literals;
    for (unsigned seed = 0; seed < rounds(10'000); ++seed) {
        CAPTURE(seed);
        Dice dice{seed};
        const auto frame = encode(random_message(dice));
        std::vector bytes(frame.bytes().begin(), frame.bytes().end());
        dice.damage(bytes, "\0\1\2\4\x08\x0C\x10\x7F\x80\xFF"sv);

        const auto message = decode(bytes);
        // We are the stricter: it does not check the offsets inside a vector.
        if (!message) continue;
        REQUIRE(generated_verifier_passes(bytes));
        const auto* submit = std::get_if<Submit>(&*message);
        if (!submit) continue;
        for (const auto& command : submit->commands) {
            if (validate(command)) REQUIRE(is_utf8(to_json(command)));
        }
    }
}

TEST_CASE("damaged JSON gives valid commands or an error that can be shown") {
    for (unsigned seed = 0; seed < rounds(5000); ++seed) {
        Dice dice{seed};
        auto text = to_json(dice.make<Command>()) + "\n";
        text = dice.make<bool>() ? fmt::format("{0}{0}", text) : fmt::format("[{0},{0}]", text);
        dice.damage(text, R"({}[]",:\e9-)");
        CAPTURE(seed, text);

        if (const auto batch = parse_batch(text)) {
            for (const auto& command : *batch) REQUIRE(validate(command));
        } else {
            REQUIRE(is_utf8(batch.error().message));
            REQUIRE((line_of(batch.error(), text) == 0) == (batch.error().code == Errc::malformed));
        }
        REQUIRE(line_of({.command = 1, .field = "action.actions[1].value"}, text) <= text.size());
    }
}

}  // namespace diorama::protocol
