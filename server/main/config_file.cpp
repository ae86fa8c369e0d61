#include "server/main/config_file.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "protocol/codec/json_text.hpp"
#include "protocol/support.hpp"

namespace diorama::server {
namespace {

/// CLI11 would also cut a line at a # inside quotes.
Result<std::string> without_comment(std::string line) {
    if (protocol::is_utf16(line)) return invalid("the file is UTF-16; save it as UTF-8");
    boost::algorithm::trim(line);
    if (line.find('\r') != std::string::npos) return invalid("lines must end in LF or CRLF, and not in CR alone");
    char open_quote = 0;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (open_quote == 0 && line[at] == '#') return boost::algorithm::trim_copy(line.substr(0, at));
        if (line[at] == open_quote) {
            open_quote = 0;
        } else if (open_quote == 0 && (line[at] == '"' || line[at] == '\'')) {
            open_quote = line[at];
        }
    }
    if (open_quote != 0) return invalid("a quote is not closed");
    return line;
}

bool has_open_list(std::string_view statement) {
    const auto equals = statement.find('=');
    if (equals == std::string_view::npos) return false;
    const auto value = statement.find_first_not_of(" \t", equals + 1);
    return value != std::string_view::npos && statement[value] == '[' && !statement.ends_with(']');
}

Result<ConfigEntry> entry_of(const std::string& statement, const std::vector<ConfigEntry>& earlier) {
    if (statement.starts_with('[')) return invalid("the file has no sections; remove this line");
    std::istringstream text{statement};
    auto items = CLI::ConfigTOML{}.comment('\n')->from_config(text);
    if (items.empty() || statement.find('=') == std::string::npos) return invalid("a line must be key = value");

    ConfigEntry entry{items.front().fullname(), std::move(items.front().inputs), {}};
    std::ranges::replace(entry.key, '_', '-');
    if (std::ranges::count(earlier, entry.key, &ConfigEntry::key) > 0) {
        return invalid(fmt::format("{} is given twice", quote(entry.key)));
    }
    // A list may end with a comma.
    if (statement.ends_with(']')) std::erase(entry.values, "");
    return entry;
}

}  // namespace

Result<std::vector<ConfigEntry>> read_config_file(const std::string& path) {
    std::ifstream file{path};
    if (!file || std::filesystem::is_directory(path)) return invalid("cannot read the config file " + quote(path));

    std::vector<ConfigEntry> entries;
    std::string statement;
    std::string place;
    const auto mistake = [&](std::string_view problem) { return invalid(fmt::format("{}: {}", place, problem)); };
    std::size_t number = 0;
    for (std::string line; std::getline(file, line);) {
        if (++number == 1) line = std::string{protocol::without_byte_order_mark(line)};
        if (statement.empty()) place = fmt::format("{}:{}", path, number);
        const auto text = without_comment(line);
        if (!text) return mistake(text.error().message);
        statement += *text;
        if (statement.empty() || has_open_list(statement)) continue;

        auto entry = entry_of(statement, entries);
        if (!entry) return mistake(entry.error().message);
        entry->place = place;
        entries.push_back(std::move(*entry));
        statement.clear();
    }
    if (!statement.empty()) return mistake("a list is not closed; put text that begins with [ in quotes");
    return entries;
}

}  // namespace diorama::server
