#include "tests/support/process.hpp"

#include <fmt/core.h>

#include <csignal>
#include <stdexcept>

namespace diorama::testing {
namespace {

Arguments command_of(const std::string& program, Arguments arguments) {
    arguments.insert(arguments.begin(), program);
    return arguments;
}

}  // namespace

Process::Process(const std::string& program, const Arguments& arguments, const Environment& environment)
    : ChildProcess{{command_of(program, arguments), environment}} {
    std::signal(SIGPIPE, SIG_IGN);
}

int Process::wait(Duration timeout) {
    if (const auto status = ChildProcess::wait(timeout)) return *status;
    throw std::runtime_error{fmt::format("process {} did not end; its stderr:\n{}", pid(), err())};
}

Finished run(const std::string& program, const Arguments& arguments, std::string_view input,
             const Environment& environment) {
    Process process{program, arguments, environment};
    process.write(input);
    process.close_input();
    const int status = process.wait();
    return {status, process.out(), process.err()};
}

std::string program_path(std::string_view name) { return fmt::format("{}/bin/{}", DIORAMA_BINARY_DIR, name); }

}  // namespace diorama::testing
