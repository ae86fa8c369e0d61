#include "client/cli/context.hpp"

#include <algorithm>
#include <cstdlib>
#include <diorama/json.hpp>
#include <fstream>

#include "client/cli/terminal.hpp"
#include "client/cpp/refusal.hpp"
#include "protocol/codec/json_text.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

std::string known_scenes(const std::vector<SceneInfo>& scenes) {
    constexpr std::size_t shown = 20;
    if (scenes.empty()) return "The server has no scenes yet";
    std::string names = "The server has";
    for (std::size_t index = 0; index < std::min(shown, scenes.size()); ++index) {
        names += fmt::format("{} {}", index == 0 ? "" : ",", quote(scenes[index].name));
    }
    return scenes.size() > shown ? fmt::format("{} and {} more", names, scenes.size() - shown) : names;
}

std::string from_environment(const char* name) {
    const char* const value = std::getenv(name);
    return value ? value : "";
}

Result<std::string> read_token(const std::string& path) {
    constexpr std::streamsize longest = 1024;
    std::ifstream file{path};
    std::string token;
    file.width(longest);
    file >> token;
    if (const auto bare = protocol::without_byte_order_mark(token); !bare.empty()) return std::string{bare};
    return invalid(fmt::format("cannot read a token from the file {}", quote(path)));
}

}  // namespace

Status settle_token(GlobalOptions& options) {
    if (options.token.empty() && options.token_file.empty()) {
        options.token = from_environment("DIORAMA_TOKEN");
        options.token_file = from_environment("DIORAMA_TOKEN_FILE");
    }
    if (options.token.empty() && !options.token_file.empty()) {
        DIORAMA_LET(token, read_token(options.token_file));
        options.token = std::move(token);
    }
    if (std::ranges::all_of(options.token, [](char letter) { return letter > ' ' && letter <= '~'; })) return {};
    return invalid("the token has a character that no token has");
}

ClientOptions Context::client_options(const std::string& scene, ViewRoots view) const {
    const std::chrono::duration<double> timeout{options_.timeout_s};
    ClientOptions options{.server = options_.server,
                          .scene = scene,
                          .user = options_.user,
                          .view = std::move(view),
                          .timeout = std::chrono::ceil<std::chrono::milliseconds>(timeout),
                          .encoding = options_.encoding,
                          .rate = options_.rate,
                          .compress = options_.compress};
    options.token = options_.token;
    options.ca_file = options_.ca_file;
    return options;
}

Result<Client*> Context::connect(ClientOptions options) {
    const auto scene = options.scene;
    auto client = Client::connect(std::move(options));
    contact_failed_ = !client;
    if (!client) return explain(std::move(client).error(), scene);
    return &client_.emplace(std::move(*client));
}

Result<Client*> Context::subscribe(const std::string& scene, ViewRoots view) {
    return connect(reader_options(scene, std::move(view)));
}

Result<Client*> Context::connect_to_read(const std::string& scene) {
    auto options = reader_options(scene);
    options.subscribe = false;
    return connect(std::move(options));
}

ClientOptions Context::reader_options(const std::string& scene, ViewRoots view) const {
    auto options = client_options(scene, std::move(view));
    options.read_only = true;
    return options;
}

Result<Client*> Context::connect_to_write(const std::string& scene, IfMissing if_missing) {
    auto options = client_options(scene);
    options.subscribe = false;
    if (if_missing == IfMissing::fail) return connect(std::move(options));

    auto existing = Client::connect(options);
    if (existing) return &client_.emplace(std::move(*existing));
    contact_failed_ = true;
    if (existing.error().code != Errc::not_found) return std::move(existing).error();
    options.create = SceneSettings{};
    DIORAMA_LET(client, connect(std::move(options)));
    note(fmt::format("diorama: created the scene {}", quote(scene)));
    new_scene_ = scene;
    return client;
}

void Context::remove_new_scene() {
    if (new_scene_.empty() || !client_ || client_->status().state != ConnectionState::connected) return;
    // A lock keeps anyone from writing between the look and the deletion. One with a user's name would admit that
    // user's other programs, so where a token gives it one, the scene stays.
    auto options = client_options(new_scene_);
    options.user.clear();
    options.subscribe = false;
    auto nobody = Client::connect(std::move(options));
    if (!nobody || !nobody->whoami().user.empty()) return;
    const auto lease = nobody->lock(root_id);
    const auto revision = lease ? nobody->sync() : lease.error();
    if (!revision || *revision != Revision{} || !nobody->delete_scene(new_scene_)) return;
    note(fmt::format("diorama: removed the empty scene {} again", quote(new_scene_)));
}

Result<Recorder> Context::record(const std::string& scene, ViewRoots view, const std::string& file,
                                 IfExists if_exists) {
    // First on its own, so that an absent server is not taken for a file that cannot be written.
    DIORAMA_TRY(connect_to_read(scene));
    return Recorder::start(reader_options(scene, std::move(view)), file, if_exists);
}

Result<std::string> Context::request(client::HttpRequest request) {
    DIORAMA_LET(addresses, client::parse_addresses(options_.server, options_.ca_file));
    request.token = options_.token;
    auto reply = client::fetch_from_any(addresses, request, client_options({}).timeout);
    contact_failed_ = !reply;
    if (!reply) return std::move(reply).error();
    if (reply->status / 100 != 2) return client::read_refusal(*reply);
    return std::move(reply->body);
}

Result<std::string> Context::request(const std::string& scene, client::HttpRequest request) {
    request.target = fmt::format("/v1/scenes/{}/{}", client::url_encoded(scene), request.target);
    auto body = this->request(std::move(request));
    if (!body) return explain(std::move(body).error(), scene);
    return body;
}

Error Context::explain(Error error, const std::string& scene) const {
    // The wire's name for a view, which the user never typed.
    if (const auto prefix = error.field + ": "; error.field == "roots" && error.message.starts_with(prefix)) {
        return {error.code, error.message.substr(prefix.size())};
    }
    if (error.code != Errc::not_found) return error;
    auto client = Client::connect(client_options({}));
    if (!client) return error;
    const auto scenes = client->list_scenes();
    if (!scenes || std::ranges::count(*scenes, scene, &SceneInfo::name) != 0) return error;
    return make_error(Errc::not_found, "there is no scene {}. {}", quote(scene), known_scenes(*scenes));
}

void Context::blame(std::string file, std::size_t line) {
    file_ = std::move(file);
    line_ = line;
}

void Context::print(std::string_view text, std::string_view json) const {
    options_.json ? print_json(json) : print_text(text);
}

void Context::note(std::string_view text) const {
    if (!options_.json) print_note(text);
}

bool Context::unreachable(Errc code) const {
    if (code != Errc::unavailable) return code == Errc::timed_out;
    // A server that is there also refuses with this code, while its store fails.
    return client_ ? client_->status().state != ConnectionState::connected : contact_failed_;
}

ExitCode Context::fail(const Error& error) const {
    if (options_.json) {
        const auto file = file_.empty() ? "" : fmt::format(R"(,"file":{})", json_string(file_));
        const auto line = line_ == 0 ? "" : fmt::format(R"(,"line":{})", line_);
        print_note(fmt::format(R"({{"error":{}{}{}}})", to_json(error), file, line));
    } else {
        const auto place = line_ == 0 ? file_ : fmt::format("{}:{}", file_, line_);
        print_note(fmt::format("diorama: {}{}{}", place, place.empty() ? "" : ": ", error.to_string()));
        if (error.code == Errc::unauthorized && options_.token.empty()) {
            print_note("Give one with --token-file, or in DIORAMA_TOKEN.");
        }
    }
    return unreachable(error.code) ? ExitCode::unreachable : ExitCode::refused;
}

}  // namespace diorama::cli
