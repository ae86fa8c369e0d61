#include "server/history/history_json.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <charconv>
#include <diorama/json.hpp>
#include <diorama/limits.hpp>
#include <nlohmann/json.hpp>

#include "protocol/codec/json_text.hpp"
#include "protocol/support.hpp"

namespace diorama::server {
namespace {

constexpr std::size_t request_bytes_max = 16 * limits::kibibyte;

template <class T>
std::string list_json(const std::vector<T>& items, const auto& spell) {
    std::string out = "[";
    for (const auto& item : items) out += (&item == items.data() ? "" : ",") + spell(item);
    return out += ']';
}

std::string entry_json(const HistoryEntry& entry) {
    return fmt::format(
        R"({{"revision":{},"time":"{}","author":{},"kind":"{}","summary":{},"node_count":{},"nodes":{},"fields":{}}})",
        raw(entry.revision), time_text(entry.time_us), json_string(entry.author),
        entry.kind == RecordKind::motion ? "motion" : "batch", json_string(entry.summary), entry.node_count,
        list_json(entry.nodes, [](NodeId node) { return std::to_string(raw(node)); }),
        list_json(entry.fields, json_string));
}

Result<RevisionRef> read_revision(const protocol::Json& value) {
    if (value.is_number_unsigned()) return RevisionRef{Revision{value.get<std::uint64_t>()}};
    if (value.is_string()) return parse_revision(value.get<std::string>());
    return invalid_field("revision", "must be a whole number from 0, or the name of a version");
}

Status read_member(HistoryRequest& request, const std::string& key, const protocol::Json& value) {
    if (key == "revision") {
        DIORAMA_LET(revision, read_revision(value));
        request.revision = std::move(revision);
    } else if (key == "name") {
        if (!value.is_string()) return invalid_field("name", "must be a string");
        request.name = value.get<std::string>();
    } else {
        return invalid(fmt::format("unknown field {}", quote(key)));
    }
    return {};
}

}  // namespace

std::string time_text(std::int64_t time_us) {
    const std::chrono::microseconds time{time_us};
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}Z", fmt::gmtime(seconds.count()), (time - seconds).count());
}

std::string to_json(const HistoryPage& page) {
    return fmt::format(R"({{"entries":{},"more":{}}})", list_json(page.entries, entry_json), page.more);
}

std::string to_json(const Version& version) {
    return fmt::format(R"({{"name":{},"revision":{},"time":"{}"}})", json_string(version.name), raw(version.revision),
                       time_text(version.time_us));
}

std::string to_json(const std::vector<Version>& versions) {
    return fmt::format(R"({{"versions":{}}})", list_json(versions, [](const Version& each) { return to_json(each); }));
}

Result<RevisionRef> parse_revision(const std::string& text) {
    if (text.find_first_not_of("0123456789") != std::string::npos) return RevisionRef{text};
    std::uint64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{}) {
        return RevisionRef{Revision{number}};
    }
    return invalid(fmt::format("{} is neither a revision nor the name of a version", quote(text)));
}

Status read_members(std::string_view text,
                    const std::function<Status(const std::string&, const protocol::Json&)>& read) {
    // The limit on size bounds the depth too.
    DIORAMA_TRY(check_limit(text.size(), request_bytes_max, "bytes in this request"));
    text = protocol::without_byte_order_mark(text);
    if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return {};

    protocol::Json body;
    DIORAMA_TRY(protocol::parse_json(text, text, body));
    if (!body.is_object()) return Error{Errc::malformed, "the body must be a JSON object"};
    for (const auto& member : body.items()) DIORAMA_TRY(read(member.key(), member.value()));
    return {};
}

Result<HistoryRequest> parse_history_request(std::string_view text) {
    HistoryRequest request;
    DIORAMA_TRY(read_members(text, std::bind_front(read_member, std::ref(request))));
    return request;
}

}  // namespace diorama::server
