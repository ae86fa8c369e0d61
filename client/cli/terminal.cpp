#include "client/cli/terminal.hpp"

#include <unistd.h>

#include <atomic>
#include <boost/locale/utf.hpp>
#include <csignal>
#include <cstdio>
#include <thread>

#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

namespace utf = boost::locale::utf;

std::atomic<bool> interrupted = false;

void on_interrupt(int signal) {
    interrupted = true;
    std::signal(signal, SIG_DFL);  // A second Ctrl-C ends the program at once.
}

bool steers(utf::code_point character) {
    const bool control = character < 0x20 || (character >= 0x7f && character <= 0x9f);
    const bool bidirectional =
        (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    return control || bidirectional;
}

void write_line(std::FILE* stream, std::string_view line) {
    std::fwrite(line.data(), 1, line.size(), stream);
    std::fputc('\n', stream);
}

}  // namespace

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    for (const auto* at = text.begin(); at != text.end();) {
        const auto* const start = at;
        const auto character = utf::utf_traits<char>::decode(at, text.end());
        if (character == utf::illegal || character == utf::incomplete) {
            shown += "\uFFFD";
            at = start + 1;
        } else if (steers(character)) {
            shown += fmt::format("\\u{:04x}", character);
        } else {
            shown.append(start, at);
        }
    }
    return shown;
}

void print_text(std::string_view line) { write_line(stdout, printable(line)); }

void print_json(std::string_view json) {
    static const bool on_terminal = isatty(STDOUT_FILENO) != 0;
    while (json.ends_with('\n')) json.remove_suffix(1);
    on_terminal ? print_text(json) : write_line(stdout, json);
}

void print_note(std::string_view line) {
    std::fflush(stdout);  // In a log that takes both streams, a note follows what it is about.
    write_line(stderr, printable(line));
}

Status flush_output() {
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return {};
    return Error{Errc::unavailable, "cannot write to standard output"};
}

void catch_interrupts() {
    std::signal(SIGINT, on_interrupt);
    std::signal(SIGTERM, on_interrupt);
}

bool was_interrupted() { return interrupted; }

Status run_until_interrupted(std::string_view note, std::optional<double> seconds,
                             const std::function<Status()>& health) {
    using Clock = std::chrono::steady_clock;
    catch_interrupts();
    print_note(note);

    const auto started = Clock::now();
    while (!interrupted && !(seconds && Clock::now() - started >= std::chrono::duration<double>{*seconds})) {
        DIORAMA_TRY(health());
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
    return {};
}

}  // namespace diorama::cli
