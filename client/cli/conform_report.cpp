#include "client/cli/conform_report.hpp"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <diorama/json.hpp>

#include "client/cli/terminal.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

std::string_view kind_of(const conform::Failure& failure) {
    constexpr std::array<std::string_view, 4> names{"differs", "hangs", "exits", "garbage"};
    return names.at(raw(failure.kind));
}

std::string shell_word(const std::string& word) {
    const auto is_safe = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view{"_-+=.,:/@"}.find(static_cast<char>(letter)) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_safe)) return word;
    return '\'' + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + '\'';
}

std::string replay_command(const conform::Outcome& outcome, const conform::Options& options) {
    std::string command = "diorama conform --only " + outcome.scenario;
    if (!options.daemon.empty()) command += " --daemon " + shell_word(options.daemon);
    if (options.timeout_s != conform::Options{}.timeout_s) command += fmt::format(" --timeout {}", options.timeout_s);
    command += " --";
    for (const std::string& word : options.command) command += ' ' + shell_word(word);
    return command;
}

std::vector<std::string> failure_lines(const conform::Failure& failure, const conform::Outcome& outcome,
                                       const conform::Options& options) {
    std::vector<std::string> lines;
    const auto add = [&](std::string_view label, std::string_view text) {
        if (!text.empty()) lines.push_back(fmt::format("  {:<9} {}", label, text));
    };
    add("step", fmt::format("{}: {}", failure.step, failure.action));
    add("revision", std::to_string(failure.revision));
    if (const auto& difference = failure.difference) {
        add("node", difference->node);
        add("field", difference->field);
        add("expected", difference->expected);
        add("found", difference->found);
    } else {
        add(kind_of(failure), failure.message);
    }
    if (failure.step > 0) add("rule", outcome.rule);
    for (const auto line : absl::StrSplit(outcome.client_log, '\n')) add("stderr", {line.data(), line.size()});
    add("replay", replay_command(outcome, options));
    return lines;
}

/// One line, for an attribute or an element. XML has no spelling at all for most control characters.
std::string xml_text(const std::string& text) {
    return absl::StrReplaceAll(printable(is_utf8(text) ? text : json_string(text)), {{"&", "&amp;"},
                                                                                     {"<", "&lt;"},
                                                                                     {">", "&gt;"},
                                                                                     {"\"", "&quot;"},
                                                                                     {"\xEF\xBF\xBE", "\\ufffe"},
                                                                                     {"\xEF\xBF\xBF", "\\uffff"}});
}

std::string junit_case(const conform::Outcome& outcome, const conform::Options& options) {
    auto xml = fmt::format(R"(    <testcase classname="conform" name="{}" time="{:.3f}">)", xml_text(outcome.scenario),
                           outcome.time.count());
    if (const auto& failure = outcome.failure) {
        xml += fmt::format(R"(<failure type="{}" message="{}">)", kind_of(*failure), xml_text(failure->message));
        for (const auto& line : failure_lines(*failure, outcome, options)) xml += xml_text(line) + '\n';
        xml += "</failure>";
    } else if (!outcome.skipped.empty()) {
        xml += fmt::format(R"(<skipped message="{}"/>)", xml_text(outcome.skipped));
    }
    return xml + "</testcase>\n";
}

}  // namespace

Tally::Tally(const std::vector<conform::Outcome>& outcomes) {
    for (const auto& outcome : outcomes) {
        ++(outcome.failure ? failed : outcome.skipped.empty() ? passed : skipped);
        seconds += outcome.time.count();
    }
}

std::vector<std::string> outcome_lines(const conform::Outcome& outcome, const conform::Options& options) {
    if (outcome.failure) {
        auto lines = failure_lines(*outcome.failure, outcome, options);
        lines.insert(lines.begin(), "FAIL  " + outcome.scenario);
        return lines;
    }
    if (!outcome.skipped.empty()) return {fmt::format("skip  {:<14} {}", outcome.scenario, outcome.skipped)};
    return {fmt::format("ok    {:<14} {} steps", outcome.scenario, outcome.steps)};
}

std::string outcome_json(const conform::Outcome& outcome, const conform::Options& options) {
    auto json = R"({"scenario":)" + json_string(outcome.scenario);
    const auto add = [&](std::string_view key, std::string_view text) {
        json += fmt::format(R"(,"{}":{})", key, json_string(text));
    };
    if (const auto& failure = outcome.failure) {
        add("result", kind_of(*failure));
        json += fmt::format(R"(,"step":{},"revision":{})", failure->step, failure->revision);
        add("action", failure->action);
        add("message", failure->message);
        if (const auto& difference = failure->difference) {
            add("node", difference->node);
            add("field", difference->field);
            add("expected", difference->expected);
            add("found", difference->found);
        }
        add("stderr", outcome.client_log);
        add("replay", replay_command(outcome, options));
    } else if (outcome.skipped.empty()) {
        add("result", "passed");
    } else {
        add("result", "skipped");
        add("message", outcome.skipped);
    }
    return json + '}';
}

std::string junit_xml(const std::vector<conform::Outcome>& outcomes, const conform::Options& options) {
    const Tally tally{outcomes};
    std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
    xml += fmt::format(
        R"(  <testsuite name="diorama conform" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3f}">)",
        outcomes.size(), tally.failed, tally.skipped, tally.seconds);
    xml += '\n';
    for (const auto& outcome : outcomes) xml += junit_case(outcome, options);
    return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace diorama::cli
