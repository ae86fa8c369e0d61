// History as JSON, and the bodies of the requests that ask for it.
#pragma once

#include <functional>

#include "protocol/codec/json_document.hpp"
#include "server/history/history.hpp"

namespace diorama::server {

/// As RFC 3339 has it.
std::string time_text(std::int64_t time_us);

std::string to_json(const HistoryPage& page);
std::string to_json(const Version& version);
std::string to_json(const std::vector<Version>& versions);

/// Digits are a revision, and anything else is a version's name.
Result<RevisionRef> parse_revision(const std::string& text);

/// Calls `read` with each member of a small JSON object, until it fails. An empty body has none.
Status read_members(std::string_view text,
                    const std::function<Status(const std::string&, const protocol::Json&)>& read);

struct HistoryRequest {
    std::optional<RevisionRef> revision{};
    /// Of a fork.
    std::optional<std::string> name{};
};

/// {"revision", "name"}. An empty body has neither.
Result<HistoryRequest> parse_history_request(std::string_view text);

}  // namespace diorama::server
