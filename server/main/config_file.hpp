// The daemon's config file: `key = value` lines in TOML's style.
#pragma once

#include <diorama/result.hpp>
#include <string>
#include <vector>

namespace diorama::server {

struct ConfigEntry {
    /// As its flag is spelled, without the two dashes.
    std::string key;
    std::vector<std::string> values;
    /// FILE:LINE
    std::string place;
};

/// No key comes twice. An error names the line, and never repeats a value, which may hold a password.
Result<std::vector<ConfigEntry>> read_config_file(const std::string& path);

}  // namespace diorama::server
