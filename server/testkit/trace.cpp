#include "server/testkit/trace.hpp"

#include <spdlog/spdlog.h>

#include <diorama/json.hpp>
#include <system_error>
#include <utility>

#include "protocol/trace/frame_json.hpp"

namespace diorama::server {
namespace {

class TracedHandler final : public FrameHandler {
public:
    TracedHandler(Trace& trace, std::uint64_t connection, std::unique_ptr<FrameHandler> inner)
        : trace_{trace}, connection_{connection}, inner_{std::move(inner)} {}
    TracedHandler(const TracedHandler&) = delete;
    TracedHandler& operator=(const TracedHandler&) = delete;
    ~TracedHandler() override { trace_.record_end(connection_); }

    [[nodiscard]] std::size_t frame_bytes_max() const override { return inner_->frame_bytes_max(); }
    void on_fault(const Error& error) override { inner_->on_fault(error); }

    void on_frame(std::span<const std::uint8_t> frame, InputTicket ticket) override {
        trace_.record(connection_, Sender::client, frame);
        inner_->on_frame(frame, std::move(ticket));
    }

    Cuts on_write(const protocol::Frame& frame) override {
        trace_.record(connection_, Sender::server, frame.bytes());
        return inner_->on_write(frame);
    }

private:
    Trace& trace_;
    std::uint64_t connection_;
    std::unique_ptr<FrameHandler> inner_;
};

}  // namespace

Result<std::unique_ptr<Trace>> Trace::open(const std::string& path) {
    std::FILE* const file = path == "-" ? stderr : std::fopen(path.c_str(), "ae");
    if (file != nullptr) return std::make_unique<Trace>(file);
    const auto cause = std::generic_category().message(errno);
    return invalid(fmt::format("cannot write the trace to {}: {}", quote(path), cause));
}

Trace::~Trace() {
    if (file_ != stderr) std::fclose(file_);
}

std::unique_ptr<FrameHandler> Trace::watch(std::uint64_t connection, std::unique_ptr<FrameHandler> handler) {
    return std::make_unique<TracedHandler>(*this, connection, std::move(handler));
}

void Trace::record(std::uint64_t connection, Sender sender, std::span<const std::uint8_t> frame) {
    // Nothing of a broken frame is shown, since nobody can tell which of its bytes are secret.
    const auto json = protocol::frame_json(frame);
    const auto content = json ? json->substr(1, json->size() - 2) : R"("error":)" + json_string(json.error().message);
    write(connection, fmt::format(R"("from":"{}","bytes":{}{}{})", sender == Sender::client ? "client" : "server",
                                  frame.size(), content.empty() ? "" : ",", content));
}

void Trace::record(std::uint64_t connection, Fault fault) {
    write(connection, fmt::format(R"("fault":"{}")", to_string(fault)));
}

void Trace::record_end(std::uint64_t connection) { write(connection, R"("closed":true)"); }

void Trace::write(std::uint64_t connection, std::string_view members) {
    const std::scoped_lock lock{mutex_};
    const std::chrono::duration<double> time = Instant::clock::now() - start_;
    const auto line = fmt::format("{{\"time\":{:.4f},\"connection\":{},{}}}\n", time.count(), connection, members);
    if (std::fwrite(line.data(), 1, line.size(), file_) == line.size() && std::fflush(file_) == 0) return;
    if (!std::exchange(failed_, true))
        spdlog::error("the trace lost a line: {}", std::generic_category().message(errno));
}

}  // namespace diorama::server
