// Child processes.
#pragma once

#include <array>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/wait.hpp"

namespace diorama::testing {

using Arguments = std::vector<std::string>;
/// Added to this process's environment, from which every DIORAMA_* variable is dropped.
using Environment = std::map<std::string, std::string>;

/// A running program. Its output is gathered as it comes, so it never blocks on a pipe. The destructor kills it.
class Process {
public:
    Process(const std::string& program, const Arguments& arguments, const Environment& environment = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    /// Writes to its stdin. What a program no longer reads is dropped.
    void write(std::string_view text) const;
    void close_input();

    /// The next line of stdout, without its newline. Nothing at the end of the output, or after `timeout`.
    std::optional<std::string> read_line(Duration timeout = patience);
    /// All of stdout so far, and all of stderr.
    [[nodiscard]] std::string out() const;
    [[nodiscard]] std::string err() const;

    [[nodiscard]] int pid() const { return pid_; }
    void signal(int number);
    [[nodiscard]] bool running();
    /// The exit status, or 128 plus the number of the signal that ended it. Throws after `timeout`.
    int wait(Duration timeout = patience);

private:
    struct Capture {
        std::string text;
        bool ended = false;
        std::thread reader;
    };

    void gather(int pipe, Capture& capture);

    int pid_ = -1;
    int input_ = -1;
    std::optional<int> status_;

    mutable std::mutex mutex_;
    std::condition_variable arrived_;
    Capture out_;
    Capture err_;
    std::size_t next_line_ = 0;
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
