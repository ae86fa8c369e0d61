// Child processes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/process/child_process.hpp"
#include "tests/support/wait.hpp"

namespace diorama::testing {

using Arguments = std::vector<std::string>;
/// Added to this process's environment, from which every DIORAMA_* variable is dropped.
using Environment = std::map<std::string, std::string>;

/// A running program, with a test's patience.
class Process : public process::ChildProcess {
public:
    Process(const std::string& program, const Arguments& arguments, const Environment& environment = {});

    std::optional<std::string> read_line(Duration timeout = patience) { return ChildProcess::read_line(timeout); }
    /// The exit status, or 128 plus the number of the signal that ended it. Throws after `timeout`.
    int wait(Duration timeout = patience);
};

struct Finished {
    int status = 0;
    std::string out;
    std::string err;
};

/// Runs a program to its end, with `input` as its stdin.
Finished run(const std::string& program, const Arguments& arguments, std::string_view input = {},
             const Environment& environment = {});

/// The path of one of the project's built programs, such as "dioramad".
std::string program_path(std::string_view name);

}  // namespace diorama::testing
