#include <fmt/format.h>

#include <cstdlib>
#include <diorama/testkit.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "client/cpp/refusal.hpp"
#include "client/process/child_process.hpp"
#include "protocol/support.hpp"

namespace diorama::testkit {
namespace {

using Json = nlohmann::json;

std::string find_daemon(const DaemonOptions& options) {
    if (!options.program.empty()) return options.program;
    if (const char* named = std::getenv("DIORAMA_DAEMON"); named != nullptr && *named != '\0') return named;
    std::error_code ignored;
    const auto beside = std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("dioramad");
    return std::filesystem::is_regular_file(beside, ignored) ? beside.string() : "dioramad";
}

Result<std::unique_ptr<process::ChildProcess>> launch(const DaemonOptions& options) {
    std::vector<std::string> words{find_daemon(options),
                                   "--listen=127.0.0.1:0",
                                   "--in-memory",
                                   "--stop-with-stdin",
                                   fmt::format("--faults={}", options.faults.empty() ? "none" : options.faults),
                                   fmt::format("--fault-seed={}", options.fault_seed)};
    if (options.manual_clock) words.emplace_back("--manual-clock");
    if (!options.trace.empty()) words.push_back("--trace=" + options.trace);
    words.insert(words.end(), options.arguments.begin(), options.arguments.end());
    try {
        return std::make_unique<process::ChildProcess>(process::Launch{std::move(words)});
    } catch (const std::system_error& failure) {
        return make_error(Errc::unavailable, "{}. Put dioramad on the PATH, or name it in DIORAMA_DAEMON",
                          failure.what());
    }
}

std::string route_of(std::string_view scene, std::string_view rest = {}) {
    return fmt::format("/v1/scenes/{}{}", client::url_encoded(scene), rest);
}

/// Gives `read` the JSON of an answer.
template <class T>
Result<T> read_answer(const Result<std::string>& body, T (*read)(const Json&)) {
    if (!body) return body.error();
    try {
        return read(Json::parse(*body));
    } catch (const Json::exception&) {
        return make_error(Errc::malformed, "the daemon answered {}", quote(*body));
    }
}

Revision revision_in(const Json& answer) { return Revision{answer.at("revision").get<std::uint64_t>()}; }
HashedView hash_in(const Json& answer) { return {revision_in(answer), answer.at("hash").get<std::string>()}; }

FaultCounts counts_in(const Json& answer) {
    const auto count = [&](const char* fault) { return answer.at("fired").at(fault).get<std::uint64_t>(); };
    return {count("delay"), count("stall"), count("disconnect"), count("split"), count("resync")};
}

}  // namespace

Result<Daemon> Daemon::start(const DaemonOptions& options) {
    DIORAMA_LET(process, launch(options));
    Daemon daemon{std::move(process), options.timeout};
    constexpr std::string_view ready = "listening on ";
    const std::string line = daemon.process_->read_line(options.timeout).value_or("");
    if (line.starts_with(ready)) {
        daemon.url_ = line.substr(ready.size());
        return daemon;
    }
    if (daemon.process_->out_ended()) daemon.process_->wait(options.timeout);  // For the last of its log.
    const std::string said = line + daemon.log();
    return make_error(Errc::unavailable, "the daemon did not start: {}", said.empty() ? "it gave no reason" : said);
}

Daemon::Daemon(std::unique_ptr<process::ChildProcess> process, std::chrono::milliseconds timeout)
    : process_{std::move(process)}, timeout_{timeout} {}
Daemon::Daemon(Daemon&& other) noexcept = default;
Daemon& Daemon::operator=(Daemon&& other) noexcept = default;
Daemon::~Daemon() = default;

int Daemon::pid() const { return process_->pid(); }
std::string Daemon::log() const { return process_->err(); }

Status Daemon::stop() {
    process_->close_input();
    const auto status = process_->wait(timeout_);
    if (!status) return make_error(Errc::timed_out, "the daemon did not stop: {}", log());
    if (*status != 0) return make_error(Errc::unavailable, "the daemon ended with status {}: {}", *status, log());
    return {};
}

Result<Client> Daemon::connect(std::string scene, ClientOptions options) const {
    options.server = url_;
    options.scene = std::move(scene);
    if (!options.create && !options.scene.empty()) options.create = SceneSettings{};
    return Client::connect(std::move(options));
}

Result<std::string> Daemon::request(std::string method, std::string target, std::string body) const {
    DIORAMA_LET(address, client::parse_address(url_));
    DIORAMA_LET(reply, client::fetch(address, {std::move(method), std::move(target), std::move(body)}, timeout_));
    if (reply.status / 100 != 2) return client::read_refusal(reply);
    return std::move(reply.body);
}

Status Daemon::order(std::string method, std::string target) const {
    DIORAMA_TRY(request(std::move(method), std::move(target)));
    return {};
}

Result<Revision> Daemon::apply(std::string_view scene, std::string commands) const {
    auto receipt = request("POST", route_of(scene, "/commands"), commands);
    if (!receipt && receipt.error().code == Errc::not_found && !request("GET", route_of(scene))) {
        DIORAMA_TRY(order("PUT", route_of(scene)));
        receipt = request("POST", route_of(scene, "/commands"), std::move(commands));
    }
    return read_answer(receipt, revision_in);
}

Result<Revision> Daemon::step(std::string_view scene, double dt, std::uint32_t ticks) const {
    const auto body = fmt::format(R"({{"dt":{},"ticks":{}}})", dt, ticks);
    return read_answer(request("POST", route_of(scene, "/step"), body), revision_in);
}

Result<HashedView> Daemon::hash(std::string_view scene, const std::vector<NodeId>& roots) const {
    std::string query = "/hash?roots=";
    for (const NodeId root : roots) query += fmt::format("{},", raw(root));
    return read_answer(request("GET", route_of(scene, query)), hash_in);
}

Status Daemon::set_faults(std::string_view faults, std::uint64_t seed) const {
    return order("PUT", fmt::format("/v1/faults?faults={}&seed={}", client::url_encoded(faults), seed));
}

Status Daemon::stall(Stall which) const {
    return order("POST", which == Stall::from_server ? "/v1/faults/stall?from=server" : "/v1/faults/stall");
}

Status Daemon::release() const { return order("DELETE", "/v1/faults/stall"); }
Status Daemon::disconnect() const { return order("POST", "/v1/faults/disconnect"); }
Status Daemon::resync() const { return order("POST", "/v1/faults/resync"); }
Result<FaultCounts> Daemon::fired() const { return read_answer(request("GET", "/v1/faults"), counts_in); }

}  // namespace diorama::testkit
