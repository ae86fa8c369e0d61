#include "server/main/logging.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <diorama/json.hpp>

namespace diorama::server {
namespace {

class JsonMessage final : public spdlog::custom_flag_formatter {
public:
    void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/, spdlog::memory_buf_t& out) override {
        out.append(json_string({entry.payload.data(), entry.payload.size()}));
    }

    [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
        return std::make_unique<JsonMessage>();
    }
};

constexpr auto text_pattern = "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v";
constexpr auto json_pattern = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%j})";

}  // namespace

void start_logging(const LogOptions& options) {
    auto formatter = std::make_unique<spdlog::pattern_formatter>(text_pattern, spdlog::pattern_time_type::utc);
    if (options.format == "json") formatter->add_flag<JsonMessage>('j').set_pattern(json_pattern);
    auto logger = spdlog::stderr_color_mt("dioramad");
    logger->set_formatter(std::move(formatter));
    logger->set_level(spdlog::level::from_str(options.level));
    spdlog::set_default_logger(std::move(logger));
}

}  // namespace diorama::server
