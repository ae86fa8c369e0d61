// Commands, replies and scene values as JSON, driven by their descriptions.
#include <charconv>
#include <cmath>
#include <diorama/json.hpp>

#include "protocol/codec/collab_json.hpp"
#include "protocol/codec/command_descriptions.hpp"
#include "protocol/codec/json_shape.hpp"
#include "protocol/codec/json_values.hpp"

namespace diorama::protocol {
namespace {

template <class Number>
void append_number(std::string& out, Number value) {
    std::array<char, 32> digits;
    out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

template <class Float>
void append_float(std::string& out, Float value) {
    if (!std::isfinite(value)) {
        out += "null";
    } else if (value == 0) {
        out += '0';
    } else {
        append_number(out, value);
    }
}

bool has_one_child(const Action& action) {
    using enum ActionType;
    const auto type = action.type;
    return action.actions.size() == 1 && (type == repeat || type == repeat_forever || type == speed || type == ease);
}

/// What becomes of a member that is an empty string or array.
enum class Empty : std::uint8_t { omit, keep };

class JsonWriter {
public:
    explicit JsonWriter(std::string& out, Empty empty = Empty::omit) : out_{out}, empty_{empty} {}

    template <class T>
    void member(std::string_view key, const T& value) {
        separate();
        out_.append(1, '"').append(key).append("\":");
        write(value);
    }

    void write(bool value) { out_ += value ? "true" : "false"; }
    void write(float value) { append_json(out_, value); }
    void write(double value) { append_json(out_, value); }
    void write(std::integral auto value) { append_number(out_, value); }
    void write(const std::string& text) { out_ += json_string(text); }
    void write(std::string_view own_name) { out_.append(1, '"').append(own_name).append(1, '"'); }
    void write(const JsonText& json) { out_ += json.text.empty() ? std::string_view{"null"} : json.text; }

    template <class Enum>
        requires std::is_enum_v<Enum>
    void write(Enum value) {
        if constexpr (NamedEnum<Enum>) {
            write(enum_name(value));
        } else {
            write(raw(value));
        }
    }

    void write(const FloatTuple auto& value) { write_array(to_floats(value)); }

    template <class T>
    void write(const std::vector<T>& values) {
        write_array(values);
    }

    template <class T>
    void write(const std::optional<T>& value) {
        if (value) return write(*value);
        out_ += "null";
    }

    template <class T>
    void write(const Nullable<T>& nullable) {
        write(nullable.value);
    }

    template <class T>
    void write(const Shared<T>& value) {
        write(*value);
    }

    template <class Id>
    void write(const Ref<Id>& ref) {
        ref.id ? write(*ref.id) : write(ref.name);
    }

    void write(const Metadata& metadata) {
        out_ += '{';
        for (const auto& entry : metadata.entries) {
            separate();
            write(entry.key);
            out_ += ':';
            write(entry.json);
        }
        out_ += '}';
    }

    template <Described T>
    void write(const T& value) {
        out_ += '{';
        members(value);
        out_ += '}';
    }

private:
    void separate() {
        if (!out_.ends_with('{') && !out_.ends_with('[')) out_ += ',';
    }

    void write_array(const auto& values) {
        out_ += '[';
        for (const auto& value : values) {
            separate();
            write(value);
        }
        out_ += ']';
    }

    template <class T>
    [[nodiscard]] bool is_absent(const T& value) const {
        if constexpr (is_instance<T, std::optional>) {
            return !value;
        } else if constexpr (std::is_same_v<T, JsonText>) {
            return value.text.empty();
        } else if constexpr (requires { value.empty(); }) {
            return value.empty() && empty_ == Empty::omit;
        } else {
            return false;
        }
    }

    template <class Owner, class T>
    void field(const Owner& /*owner*/, std::string_view key, const T& value) {
        if constexpr (Flattened<T>) {
            members(value);
        } else if (!is_absent(value)) {
            member(key, value);
        }
    }

    void field(const Action& owner, std::string_view key, const std::vector<Action>& children) {
        if (has_one_child(owner)) return member("action", children.front());
        if (!children.empty()) member(key, children);
    }

    /// Even an empty list is written. With none, the reader would take the fields from the value's keys.
    void field(const op::SetEntity& /*owner*/, std::string_view key, const std::vector<std::string>& fields) {
        member(key, fields);
    }

    template <Described T>
    void members(const T& value) {
        for_each_member<T>([&](auto described) { field(value, described.name, value.*described.pointer); });
    }

    template <class... Alternatives>
    void members(const std::variant<Alternatives...>& value) {
        std::visit(
            [&]<class T>(const T& alternative) {
                if constexpr (Described<T>) {
                    member(tag_key<std::variant<Alternatives...>>, T::json_name);
                    members(alternative);
                }
            },
            value);
    }

    std::string& out_;
    Empty empty_;
};

std::string written(const auto& value, Empty empty) {
    std::string out;
    JsonWriter{out, empty}.write(value);
    return out;
}

}  // namespace

void append_json(std::string& out, float value) { append_float(out, value); }
void append_json(std::string& out, double value) { append_float(out, value); }
void append_json(std::string& out, const Vec3& value) { JsonWriter{out}.write(value); }
void append_json(std::string& out, const Quat& value) { JsonWriter{out}.write(value); }
void append_json(std::string& out, const Mat4& value) { JsonWriter{out}.write(value); }
void append_json(std::string& out, const Metadata& value) { JsonWriter{out}.write(value); }
void append_json(std::string& out, const Entities& value) { JsonWriter{out}.write(value.items); }
void append_json(std::string& out, const SceneClock& value) { JsonWriter{out}.write(value); }

void append_json_members(std::string& out, const Attributes& attributes) {
    static constexpr Attributes defaults;
    JsonWriter writer{out};
    for_each_member<Attributes>([&](auto member) {
        const auto& value = attributes.*member.pointer;
        constexpr bool always = std::string_view{member.name} == "visible";
        if (always || value != defaults.*member.pointer) writer.member(member.name, value);
    });
}

}  // namespace diorama::protocol

namespace diorama {

std::string to_json(const Command& command) { return protocol::written(command, protocol::Empty::omit); }
std::string to_json(const Error& error) { return protocol::written(error, protocol::Empty::omit); }
std::string to_json(const Receipt& receipt) { return protocol::written(receipt, protocol::Empty::keep); }
std::string to_json(const Event& event) { return protocol::written(event, protocol::Empty::keep); }
std::string to_json(const Participant& participant) { return protocol::written(participant, protocol::Empty::keep); }
std::string to_json(const Lock& lock) { return protocol::written(lock, protocol::Empty::keep); }
std::string to_json(const SceneInfo& scene) { return protocol::written(scene, protocol::Empty::keep); }

}  // namespace diorama
