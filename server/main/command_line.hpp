// What the daemon was asked to do: flags, over the environment, over a config file.
#pragma once

#include <diorama/server.hpp>
#include <optional>

#include "server/main/logging.hpp"

namespace diorama::server {

inline constexpr int exit_failed = 1;
inline constexpr int exit_misused = 2;

struct Invocation {
    ServerOptions server{.listen = "127.0.0.1:7400", .data = "diorama-data"};
    LogOptions log{};
    bool stop_with_stdin = false;
    /// A subcommand, to run in place of serving.
    std::function<Status()> offline{};
    /// Set if all has been said: help, the version, or a mistake.
    std::optional<int> exit_status{};
};

/// Fills in `invocation`, which its `offline` may refer to.
void read_command_line(int argc, const char* const* argv, Invocation& invocation);

}  // namespace diorama::server
