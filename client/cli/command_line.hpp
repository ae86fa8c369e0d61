// The command line of `diorama`. CLI11 is slow to compile, so only main.cpp and commands.cpp include this.
#pragma once

#include <CLI/CLI.hpp>
#include <cmath>

#include "client/cli/commands.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {

inline CLI::Validator rule(std::string problem, bool (*holds)(const std::string&)) {
    return {[problem = std::move(problem), holds](const std::string& word) {
                return holds(word) ? std::string{} : fmt::format("{} {}", quote(word), problem);
            },
            ""};
}

/// NaN if it is not a number.
inline double number_in(const std::string& word) {
    double number = 0;
    return CLI::detail::lexical_cast(word, number) ? number : std::nan("");
}

class CommandLine {
public:
    CommandLine();
    ExitCode run(int argc, char** argv);

private:
    // main.cpp
    [[nodiscard]] std::vector<const CLI::App*> chosen_commands() const;
    [[nodiscard]] std::optional<std::string> stray_word() const;
    [[nodiscard]] ExitCode bad_usage(const std::string& mistake) const;
    void add_global_options();

    // commands.cpp
    void add_scene_commands();
    void add_reading_commands();
    void add_writing_commands();
    void add_stream_options(CLI::App* to);
    void add_collaboration_commands();
    void add_clock_commands();
    void add_motion_commands();
    void add_model_commands();
    void add_render_command();
    void add_shot_options(CLI::App* to);
    void add_asset_commands();
    void add_history_commands();
    void add_recording_commands();
    void add_bench_command();
    void add_testing_commands();
    void add_token_commands();
    void add_cluster_commands();

    CLI::App* command(CLI::App& parent, const char* name, const char* help, Run run) {
        auto* const added = parent.add_subcommand(name, help)->footer("");
        if (&parent == &app_) added->group(group_);
        // A subcommand is met after its parent, so the innermost one runs.
        added->preparse_callback([this, run](std::size_t) { run_ = run; });
        return added;
    }

    /// A command whose first word is a scene.
    CLI::App* on_scene(CLI::App& parent, const char* name, const char* help, Run run) {
        auto* const added = command(parent, name, help, run);
        word(added, "SCENE", arguments_.scene, "The scene's name")->required();
        return added;
    }

    CLI::App* on_node(CLI::App& parent, const char* name, const char* help, Run run) {
        auto* const added = on_scene(parent, name, help, run);
        word(added, "NODE", arguments_.node, "An id, a path, or a unique name")->required();
        return added;
    }

    CLI::App* family(const char* name, const char* help) {
        return command(app_, name, help, nullptr)->require_subcommand(1);
    }

    template <class Value>
    static CLI::Option* word(CLI::App* to, const char* name, Value& value, const char* help) {
        return to->add_option(name, value, help)->check(rule("is empty", [](auto& text) { return !text.empty(); }));
    }

    template <class Value>
    static CLI::Option* count(CLI::App* to, const char* name, Value& value, const char* help) {
        return to->add_option(name, value, help)->check(rule("is not a whole number", [](auto& text) {
            return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
        }));
    }

    template <class Value>
    static CLI::Option* seconds(CLI::App* to, const char* name, Value& value, const char* help) {
        return to->add_option(name, value, help)->check(rule("is not a number of seconds above 0", [](auto& text) {
            return number_in(text) > 0 && number_in(text) <= 1e9;
        }));
    }

    CLI::Option* pairs(CLI::App* to, const char* name, const char* help) {
        return to->add_option(name, arguments_.pairs, help)
            ->check(rule("is not KEY=VALUE, such as position=1,2,3",
                         [](auto& text) { return text.find('=') != std::string::npos; }));
    }

    CLI::Option* view(CLI::App* to) {
        return word(to, "--view", arguments_.nodes, "Only this node's subtree. May be repeated")
            ->allow_extra_args(false)
            ->type_name("NODE");
    }

    CLI::App app_{"Reads and edits the scenes of a Diorama server.", "diorama"};
    const char* group_ = "";
    GlobalOptions options_;
    Arguments arguments_;
    Run run_ = nullptr;
};

}  // namespace diorama::cli
