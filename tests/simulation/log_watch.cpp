#include "tests/simulation/log_watch.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "tests/simulation/disk.hpp"

namespace diorama::simulation {
namespace {

class WorldSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
public:
    explicit WorldSink(World& world) : world_{world} {}

private:
    void sink_it_(const spdlog::details::log_msg& message) override {
        const std::string_view text{message.payload.data(), message.payload.size()};
        world_.note("log: {}", text);
        if (message.level >= spdlog::level::err && text.find(disk_fault_text) == std::string_view::npos) {
            world_.fail("the server logged an error that no fault explains: {}", text);
        }
    }
    void flush_() override {}

    World& world_;
};

}  // namespace

LogWatch::LogWatch(World& world) : usual_{spdlog::default_logger()} {
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("simulation", std::make_shared<WorldSink>(world)));
}

LogWatch::~LogWatch() { spdlog::set_default_logger(usual_); }

}  // namespace diorama::simulation
