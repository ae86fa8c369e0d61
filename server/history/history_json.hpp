// History as JSON, and the bodies of the requests that ask for it.
#pragma once

#include "server/history/history.hpp"

namespace diorama::server {

std::string to_json(const HistoryPage& page);
std::string to_json(const Version& version);
std::string to_json(const std::vector<Version>& versions);

/// Digits are a revision, and anything else is a version's name.
Result<RevisionRef> parse_revision(const std::string& text);

struct HistoryRequest {
    std::optional<RevisionRef> revision{};
    /// Of a fork.
    std::optional<std::string> name{};
};

/// {"revision", "name"}. An empty body has neither.
Result<HistoryRequest> parse_history_request(std::string_view text);

}  // namespace diorama::server
