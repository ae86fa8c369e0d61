#include "protocol/codec/json_text.hpp"

#include <algorithm>
#include <charconv>
#include <diorama/limits.hpp>

#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

constexpr std::string_view space = " \t\r\n";

void skip(std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// Takes `character` and the space after it, if it comes next.
bool take(std::string_view& text, char character) {
    if (!text.starts_with(character)) return false;
    text.remove_prefix(1);
    skip(text, space);
    return true;
}

/// The index of the quote that closes the string opened at `at`, or else of the end.
std::size_t closing_quote(std::string_view text, std::size_t at) {
    for (++at; at < text.size() && text[at] != '"'; ++at) {
        if (text[at] == '\\') ++at;
    }
    return std::min(at, text.size());
}

struct Value {
    std::string_view text;
    std::size_t depth = 0;
    bool closed = true;
};

Value first_value(std::string_view text) {
    if (text.starts_with('"')) return {text.substr(0, closing_quote(text, 0) + 1)};
    if (!text.starts_with('{') && !text.starts_with('[')) return {text.substr(0, text.find_first_of(",]} \t\r\n", 1))};

    std::size_t depth = 0;
    std::size_t deepest = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '"') {
            at = closing_quote(text, at);
        } else if (text[at] == '{' || text[at] == '[') {
            deepest = std::max(deepest, ++depth);
        } else if ((text[at] == '}' || text[at] == ']') && --depth == 0) {
            return {text.substr(0, at + 1), deepest};
        }
    }
    return {text, deepest, false};
}

/// Takes the next value and the space after it.
Value take_value(std::string_view& text) {
    const auto value = first_value(text);
    text.remove_prefix(value.text.size());
    skip(text, space);
    return value;
}

Status check_depth(const Value& value) { return check_limit(value.depth, limits::json_depth, "levels of JSON"); }

/// Walks the members of an object or the elements of an array. It finds none in anything else.
class Children {
public:
    explicit Children(std::string_view parent) : rest_{parent}, in_object_{take(rest_, '{')} {
        if (!in_object_ && !take(rest_, '[')) rest_ = {};
    }

    bool next() {
        if (rest_.empty() || rest_.starts_with('}') || rest_.starts_with(']')) return false;
        start_ = rest_;
        if (in_object_) {
            key_ = take_value(rest_).text;
            take(rest_, ':');
        }
        value_ = take_value(rest_).text;
        take(rest_, ',');
        ++count_;
        return true;
    }

    [[nodiscard]] std::string_view start() const { return start_; }
    [[nodiscard]] std::string_view value() const { return value_; }
    [[nodiscard]] std::string step() const {
        return in_object_ ? path_step(key_.substr(1, key_.size() - 2)) : path_step(count_ - 1);
    }

private:
    std::string_view rest_;
    bool in_object_;
    std::string_view start_;
    std::string_view key_;
    std::string_view value_;
    std::size_t count_ = 0;
};

std::string_view before(std::string_view part, std::string_view text) { return {text.begin(), part.begin()}; }

std::size_t line_at(std::string_view text, std::string_view part) {
    return 1 + static_cast<std::size_t>(std::ranges::count(before(part, text), '\n'));
}

bool overflows(std::string_view value) {
    double number = 0;
    const auto result = std::from_chars(value.data(), value.data() + value.size(), number);
    const bool is_tiny = value.find("e-") != std::string_view::npos || value.find("E-") != std::string_view::npos;
    return result.ec == std::errc::result_out_of_range && !is_tiny;
}

/// The recursion is as deep as the JSON, which has been checked.
Status check_overflow(std::string_view value) {
    for (Children child{value}; child.next();) {
        if (auto checked = check_overflow(child.value()); !checked) {
            return std::move(checked).error().in_field(child.step());
        }
    }
    const bool is_parent = value.starts_with('{') || value.starts_with('[');
    if (!is_parent && overflows(value)) return invalid("the number is too large");
    return {};
}

/// Takes "name" or "[3]" from the front of a field's path.
std::string_view take_step(std::string_view& path) {
    const auto step = path.substr(0, path.find_first_of(".[", 1));
    path.remove_prefix(step.size());
    skip(path, ".");
    return step;
}

/// The text from where the field at `path` starts. A step that the text does not spell is passed over.
std::string_view find_field(std::string_view value, std::string_view path) {
    auto start = value;
    while (!path.empty()) {
        const auto step = take_step(path);
        for (Children child{value}; child.next();) {
            if (const auto name = child.step(); name == step || (name == "action" && step == "actions")) {
                start = child.start();
                value = child.value();
                break;
            }
        }
    }
    return start;
}

class Splitter {
public:
    explicit Splitter(std::string_view text) : text_{text}, rest_{trim_json(text)} {}

    Result<std::vector<std::string_view>> split(BatchSyntax syntax) && {
        if (take(rest_, '[')) {
            DIORAMA_TRY(take_elements());
        } else if (syntax == BatchSyntax::array) {
            return expected("a JSON array of commands");
        } else {
            while (!rest_.empty()) DIORAMA_TRY(take_command());
        }
        return std::move(commands_);
    }

private:
    Status take_elements() {
        if (!rest_.starts_with(']')) {
            do {
                DIORAMA_TRY(take_command());
            } while (take(rest_, ','));
        }
        if (unclosed_) return {};  // The parser can tell better where that command went wrong.
        if (!take(rest_, ']')) return expected("',' or ']' after a command");
        if (!rest_.empty()) return expected("nothing after the array of commands");
        return {};
    }

    Status take_command() {
        if (!rest_.starts_with('{')) return expected("a command, which is a JSON object");
        const auto command = take_value(rest_);
        if (auto checked = check_depth(command); !checked) {
            return std::move(checked).error().in_command(commands_.size());
        }
        commands_.push_back(command.text);
        unclosed_ = !command.closed;
        return check_limit(commands_.size(), limits::batch_commands, "commands in a batch");
    }

    [[nodiscard]] Error expected(std::string_view what) const {
        return malformed_at(text_, rest_, fmt::format("expected {}", what));
    }

    std::string_view text_;
    std::string_view rest_;
    std::vector<std::string_view> commands_;
    bool unclosed_ = false;
};

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    return text;
}

std::string_view trim_json(std::string_view text) {
    text = without_byte_order_mark(text);
    skip(text, space);
    return text.substr(0, text.find_last_not_of(space) + 1);
}

bool is_utf16(std::string_view text) {
    return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.substr(0, 2).find('\0') < 2;
}

Status check_json_depth(std::string_view text) { return check_depth(first_value(trim_json(text))); }

Result<std::vector<std::string_view>> split_batch(std::string_view text, BatchSyntax syntax) {
    return Splitter{text}.split(syntax);
}

Error malformed_at(std::string_view text, std::string_view part, std::string_view problem) {
    if (is_utf16(text)) problem = "the text is UTF-16; save it as UTF-8";
    const auto earlier = before(part, text);
    const auto line_start = earlier.rfind('\n') + 1;  // npos + 1 is 0.
    const auto column = earlier.size() - line_start + 1;
    return make_error(Errc::malformed, "line {}, column {}: {}", line_at(text, part), column, problem);
}

Error overflow_in(std::string_view value) {
    auto checked = check_overflow(trim_json(value));
    return checked ? invalid("a number is too large") : std::move(checked).error();
}

std::string path_step(std::string_view key) {
    constexpr std::size_t plain_bytes = 64;
    constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const bool is_plain = !key.empty() && key.size() <= plain_bytes && key.find_first_not_of(plain) == key.npos;
    return is_plain ? std::string{key} : quote(key);
}

std::string path_step(std::size_t index) { return fmt::format("[{}]", index); }

}  // namespace diorama::protocol

std::size_t diorama::line_of(const Error& error, std::string_view text) {
    using namespace protocol;
    if (!error.command) return 0;
    auto rest = trim_json(text);
    take(rest, '[');
    for (std::size_t index = 0; index < *error.command && !rest.empty(); ++index) {
        take_value(rest);
        take(rest, ',');
    }
    return rest.starts_with('{') ? line_at(text, find_field(first_value(rest).text, error.field)) : 0;
}
