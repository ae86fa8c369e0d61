#include "protocol/codec/json_document.hpp"

#include <nlohmann/json.hpp>

#include "protocol/codec/json_text.hpp"
#include "protocol/codec/validate.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// nlohmann's sentence, without its own position and without the user's raw bytes.
std::string_view problem_of(const Json::parse_error& error) {
    std::string_view text = error.what();
    text = text.substr(0, text.find("; last read"));
    const auto dash = text.find(" - ");
    return dash == std::string_view::npos ? text : text.substr(dash + 3);
}

Status parse_embedded(std::string_view text, Json& parsed) {
    DIORAMA_TRY(check_json_depth(text));
    // The text may be pasted into other JSON, where a byte order mark cannot stand.
    if (text.starts_with('\xEF')) return invalid("is not JSON: it starts with a byte order mark");
    auto status = parse_json(text, text, parsed);
    if (status) return {};
    return invalid("is not JSON: " + status.error().message);
}

}  // namespace

Status parse_json(std::string_view value, std::string_view text, Json& parsed) {
    // nlohmann takes a NUL for the end of the text, and ignores the rest.
    if (const auto nul = value.find('\0'); nul != std::string_view::npos) {
        return malformed_at(text, value.substr(nul), "unexpected NUL byte");
    }
    try {
        parsed = Json::parse(value.begin(), value.end());
        return {};
    } catch (const Json::parse_error& error) {
        const auto offset = std::min(std::max<std::size_t>(error.byte, 1) - 1, value.size());
        return malformed_at(text, value.substr(offset), problem_of(error));
    } catch (const Json::out_of_range&) {
        return overflow_in(value);
    }
}

Status check_json(std::string_view text) {
    Json parsed;
    return parse_embedded(text, parsed);
}

Result<std::string> canonical_json(std::string_view text) {
    Json parsed;
    DIORAMA_TRY(parse_embedded(text, parsed));
    return parsed.dump();
}

}  // namespace diorama::protocol
