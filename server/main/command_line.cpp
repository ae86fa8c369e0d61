#include "server/main/command_line.hpp"

#include <CLI/CLI.hpp>
#include <diorama/limits.hpp>
#include <map>

#include "protocol/support.hpp"
#include "server/main/config_file.hpp"
#include "server/main/held_store.hpp"
#include "server/main/store_commands.hpp"
#include "server/render/renderer.hpp"
#include "server/testkit/fault_plan.hpp"

namespace diorama::server {
namespace {

constexpr unsigned threads_max = 1024;
constexpr std::chrono::days time_max{36'500};

constexpr auto footer =
    "Each option can also be set in the environment, as DIORAMA_LOG_LEVEL=debug, or in the config file, as\n"
    "log-level = \"debug\". Flags come first, then the environment, then the file.";

/// Options that ServerOptions holds in another form.
struct Extras {
    std::string config;
    bool auth = false;
    bool no_auth = false;
    bool in_memory = false;
    bool no_render = false;
    bool no_software_render = false;
};

/// Unlike CLI::Range, it refuses NaN.
CLI::Validator between(double least, double most) {
    const auto check = [=](const std::string& text) {
        double value = 0;
        if (CLI::detail::lexical_cast(text, value) && value >= least && value <= most) return std::string{};
        return fmt::format("must be from {} to {}, not {}", least, most, quote(text));
    };
    return {check, ""};
}

/// Alone, CLI11 would take -5 for a huge size.
CLI::Validator size_with_unit() {
    const auto read = [](std::string& text) {
        if (text.find_first_of("-.") == std::string::npos) return CLI::AsSizeValue{true}(text);
        return fmt::format("must be a whole number with an optional unit, such as 500MiB, not {}", quote(text));
    };
    return {read, ""};
}

template <class Unit, class Duration>
void add_time(CLI::App& app, const char* name, Duration& time, const char* unit, const char* help) {
    using Amount = std::chrono::duration<double, typename Unit::period>;
    const auto store = [&time](double amount) { time = std::chrono::round<Duration>(Amount{amount}); };
    app.add_option_function<double>(name, store, help)
        ->type_name(unit)
        ->check(between(0, Amount{time_max}.count()))
        ->default_str(fmt::format("{:g}", Amount{time}.count()));
}

void add_network_options(CLI::App& app, ServerOptions& server) {
    app.option_defaults()->group("Network");
    app.add_option("--listen", server.listen, "Beyond loopback, tokens are needed; port 0 picks a free one")
        ->type_name("HOST:PORT");
    app.add_option("--unix-socket", server.unix_socket, "Listen here as well")->type_name("PATH");
    const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* type, const char* help) {
        app.add_option(name, list, help)->type_name(type)->delimiter(',')->take_all()->default_str("");
    };
    add_list("--allow-origin", server.allowed_origins, "ORIGIN", "Let in web pages from, say, http://localhost:3000");
    add_list("--allow-host", server.allowed_hosts, "NAME", "Accept this Host header, as a proxy may send it");
    app.add_option("--max-connections", server.connections_max, "Refuse connections beyond this many")
        ->check(between(1, 1e7));
}

void add_access_options(CLI::App& app, ServerOptions& server, Extras& extras) {
    app.option_defaults()->group("Access");
    app.add_flag("--auth", extras.auth, "Need tokens even on loopback");
    app.add_flag("--no-auth", extras.no_auth, "On loopback, need none even if the store has some");
    app.add_option("--admin-token-file", server.admin_token_file,
                   "Where a first start writes the admin token; by default, admin-token in the store's folder")
        ->type_name("FILE");
}

void add_tls_options(CLI::App& app, TlsOptions& tls) {
    app.option_defaults()->group("TLS");
    app.add_option("--tls-cert", tls.cert_file, "A PEM certificate, then its issuers; reloaded when it changes")
        ->type_name("FILE");
    app.add_option("--tls-key", tls.key_file, "Its PEM private key")->type_name("FILE");
    static const std::map<std::string, PlainText> places{
        {"nowhere", PlainText::nowhere}, {"loopback", PlainText::loopback}, {"anywhere", PlainText::anywhere}};
    const auto store = [&tls](const std::string& place) { tls.plain_text = places.at(place); };
    app.add_option_function<std::string>("--plain-text", store, "From where a client may do without the certificate")
        ->check(CLI::IsMember(places))
        ->default_str("loopback");
}

void add_client_limits(CLI::App& app, ClientLimits& client) {
    app.option_defaults()->group("Limits on one client");
    app.add_option("--max-connections-per-address", client.connections, "From one address beyond loopback")
        ->check(between(1, 1e7));
    app.add_option("--max-message-rate", client.messages_per_s, "Frames or requests a second; faster ones wait")
        ->type_name("HZ")
        ->check(between(1, 1e9));
    const auto add_size = [&](const char* name, auto& size, std::size_t most, const char* help) {
        app.add_option(name, size, help)
            ->transform(size_with_unit())
            ->check(between(limits::kibibyte, static_cast<double>(most)))
            ->type_name("SIZE");
    };
    add_size("--max-byte-rate", client.bytes_per_s, limits::mebibyte * limits::mebibyte, "Bytes a second, likewise");
    add_size("--max-message-size", client.message_bytes, limits::message_bytes, "Refuse a larger frame or HTTP body");
    add_time<std::chrono::seconds>(app, "--handshake-timeout", client.handshake_time, "SECONDS",
                                   "Drop a connection that takes longer over TLS, or over its hello");
}

void add_scene_options(CLI::App& app, ServerOptions& server) {
    app.option_defaults()->group("Scenes");
    app.add_option("--threads", server.threads, "Threads for scenes; 0 is one for each processor")
        ->check(between(0, threads_max));
    app.add_option("--tick-rate", server.tick_rate, "For new scenes with no rate of their own")
        ->type_name("HZ")
        ->check(between(limits::tick_rate_hz_min, limits::tick_rate_hz));
}

void add_store_options(CLI::App& app, ServerOptions& server, Extras& extras) {
    app.option_defaults()->group("Store");
    app.add_option("--data", server.data, "The store's folder, created if need be")
        ->type_name("DIR")
        ->check([](const std::string& folder) {
            if (looks_like_url(folder)) return "takes a folder; a database's URL goes in --store";
            if (folder.starts_with("~/")) return "begins with a ~ that no shell has expanded; give the whole path";
            return folder.empty() ? "must not be empty" : "";
        });
    app.add_flag("--in-memory", extras.in_memory, "Store nothing: every scene ends with the daemon");
    add_time<std::chrono::seconds>(app, "--idle-unload", server.idle_time, "SECONDS",
                                   "Unload a stored scene that nobody has used for this long");
    add_time<std::chrono::days>(app, "--retention-days", server.retention_age, "DAYS", "Drop history older than this");
    app.add_option("--retention-bytes", server.retention_bytes,
                   "Drop a scene's oldest history beyond this, such as 500MiB")
        ->transform(size_with_unit())
        ->type_name("SIZE");
    add_time<std::chrono::seconds>(app, "--asset-grace", server.asset_grace, "SECONDS",
                                   "Keep an asset that nothing refers to for this long");
}

void add_cluster_options(CLI::App& app, ServerOptions& server) {
    app.option_defaults()->group("Cluster");
    ClusterOptions& cluster = server.cluster;
    app.add_option("--store", server.store, "A postgresql:// database to share with other daemons, in place of --data")
        ->type_name("URL")
        ->check([](const std::string& url) { return url.empty() ? "must not be empty" : ""; });
    app.add_option("--advertise", cluster.advertise, "Where the others reach this daemon; by default, where it listens")
        ->type_name("URL");
    add_time<std::chrono::seconds>(app, "--lease", cluster.lease, "SECONDS",
                                   "How long a daemon keeps its scenes without reaching the database");
    static const std::map<std::string, ClusterRole> roles{
        {"owner", ClusterRole::owner}, {"relay", ClusterRole::relay}, {"render", ClusterRole::render}};
    const auto store = [&cluster](const std::string& role) { cluster.role = roles.at(role); };
    app.add_option_function<std::string>("--role", store, "Own scenes, or follow them for viewers or for frames")
        ->check(CLI::IsMember(roles))
        ->default_str("owner");
    app.add_option("--cluster-ca-file", cluster.ca_file, "The PEM certificates to trust in other daemons")
        ->type_name("FILE");
}

void add_render_options(CLI::App& app, ServerOptions& server, Extras& extras) {
    app.option_defaults()->group("Frames");
    app.add_option("--render-device", server.render_device, "An index, or part of a name, from `dioramad devices`")
        ->type_name("DEVICE");
    app.add_flag("--no-software-render", extras.no_software_render, "With no GPU, refuse frames");
    app.add_flag("--no-render", extras.no_render, "Refuse every frame, and never start EGL");
}

void add_test_options(CLI::App& app, Invocation& invocation) {
    app.option_defaults()->group("Tests");
    ServerOptions& server = invocation.server;
    app.add_flag("--manual-clock", server.manual_clock, "Give every new scene a manual clock, whatever it asks for");
    app.add_flag("--stop-with-stdin", invocation.stop_with_stdin, "Stop when stdin ends");
    app.add_option("--faults", server.faults,
                   "all, none, or some of delay,stall,disconnect,split,resync; each may have =CHANCE")
        ->type_name("LIST")
        ->delimiter(',')
        ->join(',')
        ->check([](const std::string& list) {
            const auto plan = FaultPlan::parse(list, 0);
            return plan ? std::string{} : plan.error().message;
        });
    app.add_option("--fault-seed", server.fault_seed, "Decides which frames they strike");
    app.add_option("--trace", server.trace, "Append every frame as a line of JSON; - is stderr")->type_name("FILE");
}

Status print_render_devices() {
    DIORAMA_LET(devices, list_render_devices());
    for (const auto& device : devices) {
        fmt::print("{}  {}  {}\n", device.index, device.software ? "software" : "hardware", device.name);
    }
    return {};
}

void add_devices_command(CLI::App& app, Invocation& invocation) {
    app.add_subcommand("devices", "List the devices that can draw frames")
        ->group("Commands")
        ->footer("")
        ->callback([&invocation] { invocation.offline = print_render_devices; });
}

void add_store_commands(CLI::App& app, Invocation& invocation) {
    constexpr auto which_store = "--data DIR names the store's folder, or --store URL a cluster's database.";
    const auto add = [&](const char* name, auto* run, const char* help, const char* file_help) {
        const auto file = std::make_shared<std::string>();
        auto* command = app.add_subcommand(name, help)->group("Commands")->callback([&invocation, run, file] {
            invocation.offline = [&invocation, run, file] { return run(invocation.server, *file); };
        });
        command->footer(which_store);
        return command->add_option("FILE", *file, file_help);
    };
    add("backup", run_backup, "Copy the store to one file, even while a daemon uses it", "A new file")->required();
    add("restore", run_restore, "Fill an empty folder or database from a backup", "The backup")->required();
    add("verify", run_verify, "Check and replay all that the store holds", "A backup to check instead");
    app.add_subcommand("admin-token", "Add an admin token to a cluster, or to a folder not in use, and print it")
        ->group("Commands")
        ->footer(which_store)
        ->callback(
            [&invocation] { invocation.offline = [&invocation] { return run_admin_token(invocation.server); }; });
    app.require_subcommand(0, 1);
}

void add_move_command(CLI::App& app, Invocation& invocation) {
    struct Move {
        std::string scene;
        std::string from;
        std::string to;
    };
    const auto move = std::make_shared<Move>();
    auto* command = app.add_subcommand("move", "Move a scene, with its history and assets, to another store");
    command->group("Commands")->footer("A STORE is a folder that no daemon is using, or a postgresql:// URL.");
    command->add_option("SCENE", move->scene, "Its name")->required();
    command->add_option("--from", move->from, "Where it is")->type_name("STORE")->required();
    command->add_option("--to", move->to, "Where it goes")->type_name("STORE")->required();
    command->callback(
        [&invocation, move] { invocation.offline = [move] { return run_move(move->scene, move->from, move->to); }; });
}

void add_log_options(CLI::App& app, LogOptions& log) {
    app.option_defaults()->group("Log");
    app.add_option("--log-level", log.level, "The least that is logged")
        ->check(CLI::IsMember({"trace", "debug", "info", "warn", "error", "off"}));
    app.add_option("--log-format", log.format, "Lines of text, or of JSON, on stderr")
        ->check(CLI::IsMember({"text", "json"}));
}

/// Gives an option a value from `source`, unless a stronger source has given it one.
void fall_back(CLI::Option& option, const std::vector<std::string>& values, std::string_view source) {
    if (option.count() > 0 || values.empty()) return;
    try {
        if (values.size() > 1 && option.get_items_expected_max() <= 1) {
            throw CLI::ValidationError{option.get_name(), "takes one value; put one with spaces in quotes"};
        }
        option.add_result(values)->run_callback();
    } catch (const CLI::ParseError& error) {
        throw CLI::ValidationError{std::string{source}, error.what()};
    }
}

// CLI11 can read both of these itself, but lets the file win over the environment.

void read_environment(CLI::App& app) {
    for (auto* option : app.get_options()) {
        if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
        auto name = "DIORAMA_" + option->get_single_name();
        for (auto& letter : name) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
        const char* value = std::getenv(name.c_str());
        if (value != nullptr && *value != '\0') fall_back(*option, {value}, name);
    }
}

void read_config(CLI::App& app, const std::string& path) {
    const auto entries = read_config_file(path);
    if (!entries) throw CLI::ConfigError{entries.error().message};
    for (const auto& [key, values, place] : *entries) {
        auto* option = app.get_option_no_throw("--" + key);
        if (option == nullptr || !option->get_configurable()) {
            throw CLI::ConfigError{fmt::format("{}: unknown key {}", place, quote(key))};
        }
        fall_back(*option, values, place);
    }
}

/// CLI11 repeats the words that it does not know, and one of them may be a database's URL, with a password.
std::string describe_misuse(const CLI::App* app, const CLI::Error& error) {
    auto text = CLI::FailureMessage::simple(app, error);
    constexpr std::string_view scheme_end = "://";
    for (auto at = text.find(scheme_end); at != std::string::npos; at = text.find(scheme_end, at)) {
        at += scheme_end.size();
        const auto rest = text.substr(at, text.find_first_of(" \n", at) - at);
        if (rest.find_first_of("@?") != std::string::npos) text.replace(at, rest.size(), "...");
    }
    return text;
}

}  // namespace

void read_command_line(int argc, const char* const* argv, Invocation& invocation) {
    Extras extras;
    CLI::App app{"Serves Diorama scenes over TCP, WebSocket and HTTP.", "dioramad"};
    app.footer(footer);
    app.failure_message(describe_misuse);
    app.set_version_flag("--version", "dioramad " DIORAMA_VERSION);
    app.option_defaults()->always_capture_default()->take_last();
    app.add_option("--config", extras.config, "A file of key = value lines")->type_name("FILE")->configurable(false);
    add_network_options(app, invocation.server);
    add_access_options(app, invocation.server, extras);
    add_tls_options(app, invocation.server.tls);
    add_client_limits(app, invocation.server.per_client);
    add_scene_options(app, invocation.server);
    add_store_options(app, invocation.server, extras);
    add_cluster_options(app, invocation.server);
    add_render_options(app, invocation.server, extras);
    add_log_options(app, invocation.log);
    add_test_options(app, invocation);
    app.fallthrough();  // A subcommand takes the options above after its name too.
    add_store_commands(app, invocation);
    add_move_command(app, invocation);
    add_devices_command(app, invocation);

    try {
        app.parse(argc, argv);
        read_environment(app);
        if (!extras.config.empty()) read_config(app, extras.config);
        if (extras.auth && extras.no_auth) throw CLI::ExcludesError{"--auth", "--no-auth"};
        if (extras.in_memory && !invocation.server.store.empty()) throw CLI::ExcludesError{"--in-memory", "--store"};
    } catch (const CLI::ParseError& error) {
        invocation.exit_status = app.exit(error) == 0 ? 0 : exit_misused;
    }
    if (extras.auth) invocation.server.auth = Auth::always;
    if (extras.no_auth) invocation.server.auth = Auth::never;
    if (extras.in_memory) invocation.server.data.clear();
    invocation.server.render = !extras.no_render;
    invocation.server.software_render = !extras.no_software_render;
}

}  // namespace diorama::server
