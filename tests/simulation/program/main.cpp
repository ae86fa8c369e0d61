// Runs seeds of the simulation, or replays one.

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <span>

#include "tests/simulation/simulation.hpp"

namespace diorama::simulation {
namespace {

constexpr std::string_view usage = R"(Usage: simulate [--seed FIRST] [--count SEEDS] [--trace] [--lying-disk]

  --seed        The first seed. By default, 1
  --count       How many seeds to run. By default, 1. With more, it ends by listing what happened
  --trace       Prints every batch, frame, revision, record and fault
  --lying-disk  The disk drops commits that it has acknowledged, which the checks must notice
)";

struct Request {
    Options options;
    std::uint64_t count = 1;
};

bool read_number(std::string_view text, std::uint64_t& number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end();
}

std::optional<Request> read_request(std::span<char*> words) {
    Request request;
    for (std::size_t index = 1; index < words.size(); ++index) {
        const std::string_view word = words[index];
        if (word == "--trace") {
            request.options.trace = [](std::string_view line) { fmt::print("{}\n", line); };
        } else if (word == "--lying-disk") {
            request.options.lying_disk = true;
        } else if ((word != "--seed" && word != "--count") || ++index == words.size() ||
                   !read_number(words[index], word == "--seed" ? request.options.seed : request.count)) {
            return std::nullopt;
        }
    }
    return request;
}

/// Made before each run, since a signal's handler can do no more than write it.
std::string_view last_words;

void say_last_words(int signal) {
    [[maybe_unused]] const auto written = write(STDOUT_FILENO, last_words.data(), last_words.size());
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

int run(const Request& request) {
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    for (const int signal : {SIGABRT, SIGSEGV, SIGFPE}) std::signal(signal, say_last_words);
    Tally tally;
    std::uint64_t failures = 0;
    for (Options options = request.options; options.seed - request.options.seed < request.count; ++options.seed) {
        const std::string crashed = fmt::format("seed {} crashed\nreplay: {}\n", options.seed, replay_command(options));
        last_words = crashed;
        const Outcome outcome = simulate(options);
        last_words = {};
        tally.add(outcome.tally);
        if (!outcome.failure) continue;
        fmt::print("seed {} failed {}\nreplay: {}\n", options.seed, *outcome.failure, replay_command(options));
        ++failures;
    }
    if (request.count > 1) {
        for (const auto& [name, count] : tally.rows()) fmt::print("{:12} {}\n", count, name);
    }
    fmt::print("{} of {} seeds failed\n", failures, request.count);
    const bool covered = request.count < covering_seeds || tally.never().empty();
    if (!covered) fmt::print("this never happened: {}\n", tally.never().front());
    return failures == 0 && covered ? 0 : 1;
}

}  // namespace
}  // namespace diorama::simulation

// NOLINTNEXTLINE(bugprone-exception-escape): the abort that follows names the seed
int main(int count, char** words) {
    using namespace diorama::simulation;
    const auto request = read_request({words, static_cast<std::size_t>(count)});
    if (request) return run(*request);
    fmt::print(stderr, "{}", usage);
    return 2;
}
