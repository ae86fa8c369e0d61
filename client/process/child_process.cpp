#include "client/process/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <utility>

namespace diorama::process {
namespace {

using Clock = std::chrono::steady_clock;
using Strings = std::vector<std::string>;

[[noreturn]] void throw_cause(int cause, const std::string& what) {
    throw std::system_error{cause, std::generic_category(), what};
}

Strings variables_with(const std::map<std::string, std::string>& added) {
    Strings variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string variable = *entry;
        const auto name = variable.substr(0, variable.find('='));
        if (!name.starts_with("DIORAMA_") && !added.contains(name)) variables.push_back(variable);
    }
    for (const auto& [name, value] : added) variables.emplace_back(name).append("=").append(value);
    return variables;
}

std::vector<char*> pointers_to(Strings& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (auto& string : strings) pointers.push_back(string.data());
    pointers.push_back(nullptr);
    return pointers;
}

/// While it lives, a write to a closed pipe only fails. The process's own handling of SIGPIPE is left alone.
class QuietPipes {
public:
    QuietPipes() {
        sigemptyset(&broken_pipe_);
        sigaddset(&broken_pipe_, SIGPIPE);
        pthread_sigmask(SIG_BLOCK, &broken_pipe_, &before_);
    }
    QuietPipes(const QuietPipes&) = delete;
    QuietPipes& operator=(const QuietPipes&) = delete;

    ~QuietPipes() {
        constexpr timespec at_once{};
        sigtimedwait(&broken_pipe_, nullptr, &at_once);
        pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }

private:
    sigset_t broken_pipe_{};
    sigset_t before_{};
};

}  // namespace

void ChildProcess::Descriptor::connect(Descriptor& reading, Descriptor& writing) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_cause(errno, "cannot make a pipe");
    reading.number_ = ends[0];
    writing.number_ = ends[1];
}

void ChildProcess::Descriptor::close() {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
}

ChildProcess::ChildProcess(Launch launch) : own_group_{launch.own_group}, output_bytes_max_{launch.output_bytes_max} {
    Descriptor::connect(stop_[0], stop_[1]);
    spawn(launch);
    gatherer_ = std::thread{[this] { gather(); }};
}

void ChildProcess::spawn(Launch& launch) {
    std::array<Descriptor, 3> streams;
    Descriptor::connect(streams[0], input_);
    Descriptor::connect(out_.pipe, streams[1]);
    Descriptor::connect(err_.pipe, streams[2]);
    // A successful exec closes it, and a failed one sends its errno.
    std::array<Descriptor, 2> outcome;
    Descriptor::connect(outcome[0], outcome[1]);

    auto variables = variables_with(launch.environment);
    const auto argv = pointers_to(launch.words);
    const auto envp = pointers_to(variables);
    const bool on_main_thread = ::gettid() == ::getpid();
    pid_ = ::fork();
    if (pid_ < 0) throw_cause(errno, "cannot start a process");
    int cause = 0;
    if (pid_ == 0) {
        // A crash leaves no child behind. The signal follows the spawning thread, so only the main one asks for it.
        if (on_main_thread) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (own_group_) ::setpgid(0, 0);
        std::signal(SIGPIPE, SIG_DFL);
        for (int stream = 0; stream < 3; ++stream) ::dup2(streams[stream].number(), stream);
        ::execvpe(argv[0], argv.data(), envp.data());
        cause = errno;
        ::_exit(::write(outcome[1].number(), &cause, sizeof(cause)) > 0 ? 1 : 2);
    }
    outcome[1].close();
    if (TEMP_FAILURE_RETRY(::read(outcome[0].number(), &cause, sizeof(cause))) <= 0) return;
    ::waitpid(pid_, nullptr, 0);
    throw_cause(cause, "cannot run " + launch.words.front());
}

ChildProcess::~ChildProcess() {
    // It is reaped only here, so until now its number cannot have passed to another process.
    ::kill(own_group_ ? -pid_ : pid_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
    stop_[1].close();
    gatherer_.join();
}

void ChildProcess::gather() {
    while (!out_.ended || !err_.ended) {
        const auto watch = [](const Descriptor& pipe) { return pollfd{pipe.number(), POLLIN, 0}; };
        std::array pipes{watch(out_.pipe), watch(err_.pipe), watch(stop_[0])};
        if (TEMP_FAILURE_RETRY(::poll(pipes.data(), pipes.size(), -1)) < 0 || pipes[2].revents != 0) return;
        if (pipes[0].revents != 0) read_into(out_);
        if (pipes[1].revents != 0) read_into(err_);
    }
}

void ChildProcess::read_into(Capture& capture) {
    std::array<char, 65'536> buffer{};
    const auto count = TEMP_FAILURE_RETRY(::read(capture.pipe.number(), buffer.data(), buffer.size()));
    const std::scoped_lock lock{mutex_};
    if (count > 0) capture.text.append(buffer.data(), static_cast<std::size_t>(count));
    if (err_.text.size() > output_bytes_max_) err_.text.erase(0, err_.text.size() - output_bytes_max_ / 2);
    capture.ended = count <= 0 || capture.text.size() > output_bytes_max_;
    if (capture.ended) capture.pipe.close();
    arrived_.notify_all();
}

void ChildProcess::write(std::string_view text) const {
    const QuietPipes quiet;
    while (!text.empty()) {
        const auto count = TEMP_FAILURE_RETRY(::write(input_.number(), text.data(), text.size()));
        if (count < 0) return;
        text.remove_prefix(static_cast<std::size_t>(count));
    }
}

std::optional<std::string> ChildProcess::read_line(Duration timeout) {
    std::unique_lock lock{mutex_};
    auto end = std::string::npos;
    arrived_.wait_for(lock, timeout, [&, searched = next_line_]() mutable {
        end = out_.text.find('\n', std::exchange(searched, out_.text.size()));
        return end != std::string::npos || out_.ended;
    });
    if (end == std::string::npos) return std::nullopt;
    auto line = out_.text.substr(next_line_, end - next_line_);
    next_line_ = end + 1;
    return line;
}

std::string ChildProcess::out() const {
    const std::scoped_lock lock{mutex_};
    return out_.text;
}

std::string ChildProcess::err() const {
    const std::scoped_lock lock{mutex_};
    return err_.text;
}

std::string ChildProcess::unread() const {
    const std::scoped_lock lock{mutex_};
    return out_.text.substr(next_line_);
}

bool ChildProcess::out_ended() const {
    const std::scoped_lock lock{mutex_};
    return out_.ended;
}

void ChildProcess::signal(int number) {
    if (running()) ::kill(pid_, number);
}

bool ChildProcess::running() {
    constexpr int signalled = 128;
    siginfo_t ending{};
    if (!status_ && ::waitid(P_PID, pid_, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == pid_) {
        status_ = ending.si_status + (ending.si_code == CLD_EXITED ? 0 : signalled);
    }
    return !status_;
}

std::optional<int> ChildProcess::wait(Duration timeout) {
    const auto deadline = Clock::now() + timeout;
    while (running()) {
        if (Clock::now() > deadline) return std::nullopt;
        std::this_thread::sleep_for(Duration{1});
    }
    if (own_group_) ::kill(-pid_, SIGKILL);
    std::unique_lock lock{mutex_};
    arrived_.wait_for(lock, timeout, [&] { return out_.ended && err_.ended; });
    return status_;
}

}  // namespace diorama::process
