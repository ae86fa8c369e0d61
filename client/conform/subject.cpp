#include "client/conform/subject.hpp"

#include <cstring>
#include <diorama/json.hpp>
#include <diorama/limits.hpp>

#include "protocol/codec/json_text.hpp"
#include "protocol/support.hpp"

namespace diorama::conform {
namespace {

using std::chrono::milliseconds;

/// In one scenario. An honest client prints under a tenth of it.
constexpr std::size_t printed_bytes_max = 64 * limits::mebibyte;
constexpr std::size_t shown_log_bytes = 2 * limits::kibibyte;

process::Launch launch_of(const Options& options, const std::string& server) {
    return {.words = options.command,
            .environment = {{"DIORAMA_SERVER", server}, {"DIORAMA_SCENE", std::string{scene_name}}},
            .own_group = true,
            .output_bytes_max = printed_bytes_max};
}

std::string ending_of(int status) {
    constexpr int signalled = 128;
    const char* const signal = status > signalled ? sigabbrev_np(status - signalled) : nullptr;
    return signal != nullptr ? fmt::format("was ended by SIG{}", signal) : fmt::format("exited with status {}", status);
}

}  // namespace

Subject::Subject(const Options& options, const std::string& server)
    : timeout_s_{options.timeout_s},
      timeout_{std::chrono::ceil<milliseconds>(std::chrono::duration<double>{options.timeout_s})},
      process_{launch_of(options, server)} {}

std::variant<Json, Failure> Subject::ask(const std::string& line) {
    process_.write(line + '\n');
    return hear(fmt::format("its answer to `{}`", line));
}

std::variant<Json, Failure> Subject::hear(std::string_view what) {
    const Instant deadline = Instant::clock::now() + timeout_;
    for (auto left = timeout_; left.count() > 0;
         left = std::chrono::ceil<milliseconds>(deadline - Instant::clock::now())) {
        const auto line = process_.read_line(left);
        if (!line) break;
        const std::string_view text = protocol::trim_json(*line);
        if (text.empty()) continue;
        Json answer = protocol::check_json_depth(text) ? Json::parse(text, nullptr, false) : Json{};
        if (answer.is_object()) return answer;
        return Failure{Failure::Kind::garbage, fmt::format("{} is not a JSON object: {}", what, quote(text))};
    }
    return explain_silence(what);
}

Failure Subject::explain_silence(std::string_view what) {
    using enum Failure::Kind;
    if (process_.out().size() > printed_bytes_max) {
        return {garbage, fmt::format("the client printed over {} MiB", printed_bytes_max / limits::mebibyte)};
    }
    if (process_.out_ended() || !process_.running()) {
        const auto status = process_.wait(timeout_);
        return {exits, fmt::format("the client {} before {}", status ? ending_of(*status) : "closed its stdout", what)};
    }
    const std::string begun{protocol::trim_json(process_.unread())};
    return {hangs, fmt::format("{} did not come in {} s. {}", what, timeout_s_,
                               begun.empty() ? "Does it flush stdout?" : "No newline followed " + quote(begun))};
}

std::optional<Failure> Subject::dismiss() {
    using enum Failure::Kind;
    process_.close_input();
    const auto status = process_.wait(timeout_);
    if (!status) return Failure{hangs, fmt::format("the client still ran {} s after the end of its input", timeout_s_)};
    if (*status != 0) return Failure{exits, fmt::format("the client {} at the end of its input", ending_of(*status))};
    const std::string extra{protocol::trim_json(process_.unread())};
    if (extra.empty()) return std::nullopt;
    return Failure{garbage, "the client printed what nobody asked for: " + quote(extra)};
}

std::string Subject::log() const {
    std::string log = process_.err();
    if (log.size() > shown_log_bytes) log.replace(0, log.size() - shown_log_bytes, "...");
    return Json::parse(json_string(log)).get<std::string>();
}

}  // namespace diorama::conform
