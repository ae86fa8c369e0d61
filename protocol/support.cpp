#include "protocol/support.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cstdio>
#include <cstdlib>
#include <diorama/json.hpp>

#include "protocol/codec/descriptions.hpp"

namespace diorama {
namespace {

namespace utf = boost::locale::utf;

/// Moves `at` past one character. Returns false if the bytes there were not UTF-8.
bool skip_character(std::string_view::const_iterator& at, std::string_view::const_iterator end) {
    const auto code_point = utf::utf_traits<char>::decode(at, end);
    return code_point != utf::illegal && code_point != utf::incomplete;
}

}  // namespace

void assertion_failed(const char* condition, const char* file, int line) {
    fmt::print(stderr, "{}:{}: broken invariant: {}\n", file, line, condition);
    std::abort();
}

std::string_view to_string(Errc code) { return protocol::enum_name(code); }

Error Error::in_field(std::string_view name) && {
    if (field.empty()) {
        field = name;
        message = fmt::format("{}: {}", name, message);
    } else {
        // The message starts with the field's path, so both grow at the front.
        const auto outer = fmt::format("{}{}", name, field.front() == '[' ? "" : ".");
        field.insert(0, outer);
        message.insert(0, outer);
    }
    return std::move(*this);
}

Error Error::in_command(std::size_t index) && {
    command = static_cast<std::uint32_t>(index);
    return std::move(*this);
}

std::string Error::to_string() const {
    if (command) return fmt::format("{}: command {}: {}", diorama::to_string(code), *command, message);
    return fmt::format("{}: {}", diorama::to_string(code), message);
}

Error invalid_field(std::string_view field, std::string_view problem) {
    return invalid(std::string{problem}).in_field(field);
}

Status check_limit(std::size_t count, std::size_t limit, std::string_view what) {
    if (count <= limit) return {};
    return make_error(Errc::limit_exceeded, "{} {} is over the limit of {}", count, what, limit);
}

bool is_utf8(std::string_view text) {
    for (const auto* at = text.begin(); at != text.end();) {
        if (!skip_character(at, text.end())) return false;
    }
    return true;
}

std::string json_string(std::string_view text) {
    std::string out{'"'};
    for (const auto* at = text.begin(); at != text.end();) {
        const auto* const start = at;
        const auto byte = static_cast<unsigned char>(*start);
        if (!skip_character(at, text.end())) {
            at = start + 1;
            out += "\uFFFD";
        } else if (byte == '"' || byte == '\\') {
            out += {'\\', *start};
        } else if (byte == '\n') {
            out += "\\n";
        } else if (byte < ' ' || byte == '\x7f') {
            out += fmt::format("\\u{:04x}", byte);
        } else {
            out.append(start, at);
        }
    }
    return out += '"';
}

std::string quote(std::string_view text) {
    constexpr std::size_t shown_bytes = 120;
    return text.size() <= shown_bytes ? json_string(text) : json_string(text.substr(0, shown_bytes)) + "...";
}

}  // namespace diorama
