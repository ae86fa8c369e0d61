// A child process, with pipes for its three streams.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace diorama::process {

struct Launch {
    /// The program, which is looked for on the PATH unless it has a slash, and then its arguments.
    std::vector<std::string> words;
    /// Added to this process's environment, from which every DIORAMA_* variable is dropped.
    std::map<std::string, std::string> environment{};
    /// Whatever the child starts is killed with it.
    bool own_group = false;
    /// Beyond this, stdout counts as ended, and stderr loses its start.
    std::size_t output_bytes_max = SIZE_MAX;
};

/// Its output is gathered as it comes, so it never blocks on a pipe. The destructor kills it.
class ChildProcess {
public:
    using Duration = std::chrono::milliseconds;

    /// Throws std::system_error if the program cannot be run.
    explicit ChildProcess(Launch launch);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    /// Writes to its stdin. What a program no longer reads is dropped.
    void write(std::string_view text) const;
    void close_input() { input_.close(); }

    /// The next line of stdout, without its newline. Nothing at the end of the output, or after `timeout`.
    std::optional<std::string> read_line(Duration timeout);
    /// All of stdout so far, and all of stderr.
    [[nodiscard]] std::string out() const;
    [[nodiscard]] std::string err() const;
    /// What read_line() has not given.
    [[nodiscard]] std::string unread() const;
    [[nodiscard]] bool out_ended() const;

    [[nodiscard]] int pid() const { return pid_; }
    void signal(int number);
    [[nodiscard]] bool running();
    /// The exit status, or 128 plus the number of the signal that ended it. Nothing if it runs on after `timeout`.
    std::optional<int> wait(Duration timeout);

private:
    class Descriptor {
    public:
        Descriptor() = default;
        Descriptor(const Descriptor&) = delete;
        Descriptor& operator=(const Descriptor&) = delete;
        ~Descriptor() { close(); }

        static void connect(Descriptor& reading, Descriptor& writing);
        [[nodiscard]] int number() const { return number_; }
        void close();

    private:
        int number_ = -1;
    };

    struct Capture {
        Descriptor pipe;
        std::string text;
        bool ended = false;
    };

    void spawn(Launch& launch);
    void gather();
    void read_into(Capture& capture);

    bool own_group_;
    std::size_t output_bytes_max_;
    int pid_ = -1;
    std::optional<int> status_;
    Descriptor input_;
    /// Closing the second ends the gathering, even if a grandchild keeps the pipes open.
    std::array<Descriptor, 2> stop_;

    mutable std::mutex mutex_;
    std::condition_variable arrived_;
    Capture out_;
    Capture err_;
    std::size_t next_line_ = 0;
    std::thread gatherer_;
};

}  // namespace diorama::process
