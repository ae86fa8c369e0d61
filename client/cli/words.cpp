#include "client/cli/words.hpp"

#include <charconv>
#include <cmath>
#include <diorama/json.hpp>
#include <set>

#include "protocol/codec/json_document.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

constexpr std::string_view metadata_prefix = "metadata.";

bool is_json(std::string_view text) { return !text.empty() && protocol::check_json(text); }

Result<std::string> json_or_text(std::string_view key, std::string_view value) {
    if (!value.starts_with('{') && !value.starts_with('['))
        return is_json(value) ? std::string{value} : json_string(value);
    if (auto checked = protocol::check_json(value); !checked) return std::move(checked).error().in_field(key);
    return std::string{value};
}

/// "1,-.5,2" as a JSON array, and "-.5" as a JSON number.
std::optional<std::string> numbers_as_json(std::string_view text) {
    std::string json;
    for (const auto* at = text.begin();; ++at) {
        while (at != text.end() && *at == ' ') ++at;
        double number = 0;
        const auto [end, error] = std::from_chars(at, text.end(), number);
        if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
        json += fmt::format("{}", number);
        at = end;
        if (at == text.end()) break;
        if (*at != ',') return std::nullopt;
        json += ',';
    }
    return json.find(',') == std::string::npos ? json : fmt::format("[{}]", json);
}

Result<std::string> value_as_json(std::string_view key, std::string_view value) {
    if (key == "name") return json_string(value);
    // Metadata has no type to go by, and "007" there is more likely text than a number.
    if (!is_json(value) && !key.starts_with(metadata_prefix)) {
        if (auto numbers = numbers_as_json(value)) return std::move(*numbers);
    }
    return json_or_text(key, value);
}

/// Each member has a comma before it.
Result<std::string> members_as_json(const Words& pairs) {
    std::set<std::string_view> keys;
    std::string members;
    std::string metadata;
    for (const std::string_view pair : pairs) {
        auto key = pair.substr(0, pair.find('='));
        if (key == pair || !is_utf8(pair)) return invalid(fmt::format("{} is not KEY=VALUE in UTF-8", quote(pair)));
        if (key == "op" || key == "node" || key == "type") return invalid_field(key, "cannot be set here");
        if (!keys.insert(key).second) return invalid_field(key, "is given twice");
        DIORAMA_LET(value, value_as_json(key, pair.substr(key.size() + 1)));
        const bool in_metadata = key.starts_with(metadata_prefix);
        if (in_metadata) key.remove_prefix(metadata_prefix.size());
        (in_metadata ? metadata : members) += fmt::format(",{}:{}", json_string(key), value);
    }
    if (!metadata.empty() && keys.contains("metadata"))
        return invalid_field("metadata", "is given both whole and by key");
    return metadata.empty() ? members : fmt::format(R"({},"metadata":{{{}}})", members, metadata.substr(1));
}

/// Going through JSON gives words the same fields and messages as files.
template <class Op>
Result<Op> parse_as(const std::string& members) {
    auto batch = parse_batch(fmt::format(R"([{{"op":"{}","node":0{}}}])", Op::json_name, members));
    if (batch) return std::get<Op>(std::move(batch->front().op));
    auto error = std::move(batch).error();
    error.command.reset();
    return error;
}

}  // namespace

template <class Id>
Ref<Id> to_ref(const std::string& word) {
    std::uint64_t id = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
    return error == std::errc{} && end == word.data() + word.size() ? Ref<Id>{Id{id}} : Ref<Id>{word};
}

template NodeRef to_ref(const std::string& word);
template ClipRef to_ref(const std::string& word);

std::vector<NodeRef> to_refs(const Words& words) {
    std::vector<NodeRef> refs;
    refs.reserve(words.size());
    for (const auto& word : words) refs.push_back(to_ref(word));
    return refs;
}

Result<Properties> to_properties(const Words& pairs) {
    DIORAMA_LET(members, members_as_json(pairs));
    DIORAMA_LET(set, parse_as<op::Set>(members));
    return std::move(set.properties);
}

Result<Action> to_action(const std::string& action, const Words& pairs) {
    std::string json = action;
    if (action.starts_with('{')) {
        if (auto checked = protocol::check_json(action); !checked) return std::move(checked).error().in_field("action");
        if (!pairs.empty()) return invalid("an action in JSON takes no KEY=VALUE");
    } else {
        DIORAMA_LET(members, members_as_json(pairs));
        json = fmt::format(R"({{"type":{}{}}})", json_string(action), members);
    }
    DIORAMA_LET(run, parse_as<op::RunAction>(R"(,"action":)" + json));
    return std::move(run.action);
}

Result<JsonText> to_event_data(const std::string& word) {
    if (word.empty()) return JsonText{};
    DIORAMA_LET(json, json_or_text("data", word));
    return JsonText{std::move(json)};
}

}  // namespace diorama::cli
