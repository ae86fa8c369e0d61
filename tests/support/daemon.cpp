#include "tests/support/daemon.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <utility>

namespace diorama::testing {
namespace {

HttpAnswer accepted(HttpAnswer answer) {
    if (answer.status / 100 != 2) throw std::runtime_error{fmt::format("HTTP {}: {}", answer.status, answer.body)};
    return answer;
}

}  // namespace

Daemon::Daemon(Arguments flags, Environment environment)
    : flags_{std::move(flags)}, environment_{std::move(environment)}, address_{port_.number(), folder_.file("socket")} {
    start();
}

Daemon::~Daemon() {
    if (!should_run_) return;
    try {
        if (const int status = stop(); status != 0) {
            throw std::runtime_error{fmt::format("dioramad stopped with status {}:\n{}", status, log())};
        }
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        // A test that is unwinding has failed already, and has its own report to make.
        if (std::uncaught_exceptions() == 0) std::abort();
    }
}

void Daemon::start() {
    if (should_run_) throw std::logic_error{"dioramad is already running"};
    Arguments arguments{
        "--listen", fmt::format("127.0.0.1:{}", port()), "--unix-socket", address_.unix_socket, "--data", data_dir()};
    arguments.insert(arguments.end(), flags_.begin(), flags_.end());
    process_ = std::make_unique<Process>(program_path("dioramad"), arguments, environment_);

    constexpr std::string_view ready = "listening on http";
    const auto line = process_->read_line().value_or("");
    if (!line.starts_with(ready)) {
        process_->signal(SIGKILL);
        process_->wait();
        throw std::runtime_error{fmt::format("dioramad did not start: {}\n{}", line, log())};
    }
    should_run_ = true;
}

void Daemon::start(Arguments flags) {
    flags_ = std::move(flags);
    start();
}

void Daemon::restart() {
    if (should_run_ && stop() != 0) throw std::runtime_error{"dioramad did not stop cleanly:\n" + log()};
    start();
}

void Daemon::kill() { stop(SIGKILL); }

int Daemon::stop(int signal) {
    if (std::exchange(should_run_, false) && !process_->running()) {
        const int status = process_->wait();
        throw std::runtime_error{fmt::format("dioramad died with status {}:\n{}", status, log())};
    }
    process_->signal(signal);
    return process_->wait();
}

std::string Daemon::url() const { return fmt::format("http://127.0.0.1:{}", port()); }

HttpAnswer Daemon::request(std::string_view method, std::string_view target, std::string_view body,
                           Headers headers) const {
    headers.try_emplace("host", fmt::format("127.0.0.1:{}", port()));
    return http(address_, method, target, body, std::move(headers));
}

void Daemon::create_scene(std::string_view name, std::string_view settings) const {
    accepted(put(fmt::format("/v1/scenes/{}", name), settings));
}

HttpAnswer Daemon::apply(std::string_view scene, std::string_view commands) const {
    return accepted(post(fmt::format("/v1/scenes/{}/commands", scene), commands));
}

Finished Daemon::cli(const Arguments& arguments, std::string_view input) const {
    Arguments all{"--server", url()};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return run(program_path("diorama"), all, input);
}

double Daemon::metric(std::string_view name) const {
    const auto text = accepted(get("/metrics")).body;
    const auto start = fmt::format("\n{} ", name);
    const auto at = text.find(start);
    if (at == std::string::npos) throw std::runtime_error{fmt::format("no metric {} in:\n{}", name, text)};
    return std::stod(text.substr(at + start.size(), 32));
}

std::size_t Daemon::memory_bytes() const {
    std::ifstream figures{fmt::format("/proc/{}/statm", process_->pid())};
    std::size_t mapped_pages = 0;
    std::size_t resident_pages = 0;
    if (!(figures >> mapped_pages >> resident_pages)) throw std::runtime_error{"cannot read the daemon's memory"};
    return resident_pages * ::sysconf(_SC_PAGESIZE);
}

}  // namespace diorama::testing
