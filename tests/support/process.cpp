#include "tests/support/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace diorama::testing {
namespace {

struct Pipe {
    Pipe() {
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error{errno, std::generic_category(), "pipe"};
        from = ends[0];
        to = ends[1];
    }

    int from;
    int to;
};

Arguments variables_with(const Environment& added) {
    Arguments variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string variable = *entry;
        const auto name = variable.substr(0, variable.find('='));
        if (!name.starts_with("DIORAMA_") && !added.contains(name)) variables.push_back(variable);
    }
    for (const auto& [name, value] : added) variables.push_back(fmt::format("{}={}", name, value));
    return variables;
}

std::vector<char*> pointers_to(Arguments& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (auto& string : strings) pointers.push_back(string.data());
    pointers.push_back(nullptr);
    return pointers;
}

int spawn(Arguments words, Arguments variables, const std::array<int, 3>& streams) {
    const auto argv = pointers_to(words);
    const auto envp = pointers_to(variables);
    const bool on_main_thread = ::gettid() == ::getpid();
    const int pid = ::fork();
    if (pid < 0) throw std::system_error{errno, std::generic_category(), "fork"};
    if (pid > 0) return pid;

    // A crashed test leaves no child behind. The signal follows the spawning thread, so only the main one asks for it.
    if (on_main_thread) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGPIPE, SIG_DFL);
    for (int stream = 0; stream < 3; ++stream) ::dup2(streams[stream], stream);
    ::execvpe(argv[0], argv.data(), envp.data());
    ::_exit(127);
}

}  // namespace

Process::Process(const std::string& program, const Arguments& arguments, const Environment& environment) {
    std::signal(SIGPIPE, SIG_IGN);
    Arguments words{program};
    words.insert(words.end(), arguments.begin(), arguments.end());
    const Pipe in;
    const Pipe out;
    const Pipe err;
    pid_ = spawn(std::move(words), variables_with(environment), {in.from, out.to, err.to});
    for (const int childs_end : {in.from, out.to, err.to}) ::close(childs_end);
    input_ = in.to;
    out_.reader = std::thread{[this, out] { gather(out.from, out_); }};
    err_.reader = std::thread{[this, err] { gather(err.from, err_); }};
}

Process::~Process() {
    close_input();
    if (running()) {
        ::kill(pid_, SIGKILL);
        ::waitpid(pid_, nullptr, 0);
    }
    out_.reader.join();
    err_.reader.join();
}

void Process::gather(int pipe, Capture& capture) {
    std::array<char, 65'536> buffer{};
    for (bool open = true; open;) {
        const auto count = ::read(pipe, buffer.data(), buffer.size());
        open = count > 0 || (count < 0 && errno == EINTR);
        const std::scoped_lock lock{mutex_};
        if (count > 0) capture.text.append(buffer.data(), count);
        capture.ended = !open;
        arrived_.notify_all();
    }
    ::close(pipe);
}

void Process::write(std::string_view text) const {
    while (!text.empty()) {
        const auto count = ::write(input_, text.data(), text.size());
        if (count < 0 && errno != EINTR) return;
        if (count > 0) text.remove_prefix(count);
    }
}

void Process::close_input() {
    if (input_ >= 0) ::close(input_);
    input_ = -1;
}

std::optional<std::string> Process::read_line(Duration timeout) {
    std::unique_lock lock{mutex_};
    auto end = std::string::npos;
    arrived_.wait_for(lock, timeout, [&] {
        end = out_.text.find('\n', next_line_);
        return end != std::string::npos || out_.ended;
    });
    if (end == std::string::npos) return std::nullopt;
    auto line = out_.text.substr(next_line_, end - next_line_);
    next_line_ = end + 1;
    return line;
}

std::string Process::out() const {
    const std::scoped_lock lock{mutex_};
    return out_.text;
}

std::string Process::err() const {
    const std::scoped_lock lock{mutex_};
    return err_.text;
}

void Process::signal(int number) {
    if (running()) ::kill(pid_, number);
}

bool Process::running() {
    int status = 0;
    if (!status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return !status_;
}

int Process::wait(Duration timeout) {
    if (!wait_until([&] { return !running(); }, timeout)) {
        throw std::runtime_error{fmt::format("process {} did not end; its stderr:\n{}", pid_, err())};
    }
    std::unique_lock lock{mutex_};
    arrived_.wait_for(lock, timeout, [&] { return out_.ended && err_.ended; });
    return status_.value_or(-1);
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
