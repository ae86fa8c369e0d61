// Reads the command line, runs its command, and chooses the exit code.
#include <fmt/format.h>

#include <diorama/json.hpp>
#include <iostream>

#include "client/cli/command_line.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/codec/descriptions.hpp"

namespace diorama::cli {
namespace {

constexpr const char* overview = R"(Examples:
  diorama create lab /arm position=0,1,0
  diorama set lab arm scale=2,2,2 metadata.owner=ada
  diorama tree lab

A NODE is an id, a path such as /arm/hand, or a name that exactly one node has.
A REV is a revision number, or the name of a version.

Exit codes: 0 done, 1 refused, 2 bad usage, 3 the server cannot be reached.)";

}  // namespace

CommandLine::CommandLine() {
    app_.footer(overview)->require_subcommand(0, 1)->fallthrough();
    app_.get_formatter()->column_width(26);
    add_global_options();
    add_scene_commands();
    add_reading_commands();
    add_writing_commands();
    add_collaboration_commands();
    add_clock_commands();
    add_motion_commands();
    add_model_commands();
    add_render_command();
    add_asset_commands();
    add_history_commands();
    add_recording_commands();
    add_bench_command();
    add_testing_commands();
    add_token_commands();
    add_cluster_commands();
}

ExitCode CommandLine::run(int argc, char** argv) {
    try {
        app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
        app_.exit(help);
        return ExitCode::success;
    } catch (const CLI::ExtrasError& mistake) {
        return bad_usage(stray_word().value_or(mistake.what()));
    } catch (const CLI::RequiredError& mistake) {
        return bad_usage(stray_word().value_or(mistake.what()));
    } catch (const CLI::ParseError& mistake) {
        return bad_usage(mistake.what());
    }
    if (run_ == nullptr) {
        std::cerr << app_.help();
        return ExitCode::usage;
    }
    if (const auto addresses = client::parse_addresses(options_.server); !addresses) {
        return bad_usage(addresses.error().message);
    }
    if (const auto settled = settle_token(options_); !settled) return bad_usage(settled.error().message);
    Context context{options_};
    auto outcome = run_(context, arguments_);
    if (outcome) outcome = flush_output();
    if (outcome) return ExitCode::success;
    const ExitCode code = context.fail(outcome.error());
    if (!options_.json) explain_obstacle(outcome.error());
    if (code == ExitCode::refused) context.remove_new_scene();
    return code;
}

/// From `diorama` itself to the innermost.
std::vector<const CLI::App*> CommandLine::chosen_commands() const {
    std::vector<const CLI::App*> chosen{&app_};
    while (!chosen.back()->get_subcommands().empty()) chosen.push_back(chosen.back()->get_subcommands().front());
    return chosen;
}

/// Names only the first, since those after it are out of place because of it, and one may be a token.
std::optional<std::string> CommandLine::stray_word() const {
    auto words = app_.remaining(true);
    std::erase(words, "--");
    if (words.empty()) return std::nullopt;
    const std::string& first = words.front();
    if (first.starts_with('-')) return "there is no option " + quote(first.substr(0, first.find('=')));

    const CLI::App* const innermost = chosen_commands().back();
    if (innermost == &app_) return "there is no command " + quote(first);
    Words choices;
    for (const CLI::App* choice : innermost->get_subcommands({})) {
        if (!choice->get_name().empty()) choices.push_back(choice->get_name());
    }
    if (choices.empty()) return quote(first) + " was not expected";
    return fmt::format("{} is not one of {}", quote(first), fmt::join(choices, ", "));
}

ExitCode CommandLine::bad_usage(const std::string& mistake) const {
    // A mistake can end the parsing before the flag has reached `options_`.
    if (app_.count("--json") > 0) {
        print_note(fmt::format(R"({{"error":{}}})", to_json(invalid(mistake))));
        return ExitCode::usage;
    }
    Words names;
    for (const CLI::App* chosen : chosen_commands()) names.push_back(chosen->get_name());
    print_note("diorama: " + mistake);
    print_note(fmt::format("Run `{} --help` for the usage.", fmt::join(names, " ")));
    return ExitCode::usage;
}

void CommandLine::add_global_options() {
    app_.set_version_flag("--version", "diorama " DIORAMA_VERSION);
    app_.add_option(
            "--server", options_.server,
            "http://HOST:PORT, the same with https, ws or wss, or unix:PATH. For a cluster, several with commas")
        ->envname("DIORAMA_SERVER")
        ->type_name("URL")
        ->capture_default_str();
    if (const char* login = std::getenv("USER")) options_.user = login;
    app_.add_option("--user", options_.user, "The author of your changes. By default, $USER")->envname("DIORAMA_USER");
    word(&app_, "--token", options_.token, "For a server that needs one. DIORAMA_TOKEN keeps it out of `ps`");
    word(&app_, "--token-file", options_.token_file, "A file that holds the token. Or DIORAMA_TOKEN_FILE")
        ->type_name("FILE")
        ->excludes("--token");
    app_.add_option("--ca-file", options_.ca_file, "The PEM certificates to trust, in place of the system's")
        ->envname("DIORAMA_CA_FILE")
        ->type_name("FILE");
    app_.add_flag("--json", options_.json, "Print results and errors as JSON");
    seconds(&app_, "--timeout", options_.timeout_s, "Seconds to wait for an answer")->capture_default_str();
    const auto set_encoding = [this](const std::string& name) {
        options_.encoding = protocol::enum_from_name<Encoding>(name).value_or(options_.encoding);
    };
    app_.add_option_function<std::string>("--encoding", set_encoding,
                                          "How deltas carry poses. By default packed, which is exact")
        ->envname("DIORAMA_ENCODING")
        ->check(CLI::IsMember({"plain", "packed", "quantised"}));
}

}  // namespace diorama::cli

int main(int argc, char** argv) try {
    return diorama::raw(diorama::cli::CommandLine{}.run(argc, argv));
} catch (const std::exception& exception) {
    std::cerr << "diorama: " << exception.what() << '\n';
    return diorama::raw(diorama::cli::ExitCode::refused);
}
