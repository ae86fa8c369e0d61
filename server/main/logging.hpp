// The daemon's log, on stderr.
#pragma once

#include <string>

namespace diorama::server {

struct LogOptions {
    /// One of spdlog's level names.
    std::string level = "info";
    /// "text", or "json" for one object a line.
    std::string format = "text";
};

/// Replaces spdlog's default logger.
void start_logging(const LogOptions& options);

}  // namespace diorama::server
