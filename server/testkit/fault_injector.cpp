#include "server/testkit/fault_injector.hpp"

#include <fmt/format.h>

#include <diorama/limits.hpp>
#include <future>
#include <utility>

namespace diorama::server {

/// The network's end of a FaultyConnection.
class FaultInjector::Handler final : public FrameHandler {
public:
    Handler(FaultInjector& injector, std::uint64_t number, std::shared_ptr<FaultyConnection> connection)
        : injector_{injector}, number_{number}, connection_{std::move(connection)} {}
    Handler(const Handler&) = delete;
    Handler& operator=(const Handler&) = delete;

    ~Handler() override {
        post([&injector = injector_, number = number_](FaultyConnection& connection) {
            connection.end();
            injector.connections_.erase(number);
        });
    }

    /// The session cannot say, since the Hello may not have reached it yet.
    [[nodiscard]] std::size_t frame_bytes_max() const override {
        return greeted_ ? limits::message_bytes : limits::hello_bytes;
    }

    void on_frame(std::span<const std::uint8_t> frame, InputTicket ticket) override {
        greeted_ = true;
        const auto copy = std::make_shared<const std::vector<std::uint8_t>>(frame.begin(), frame.end());
        post([copy, ticket = std::move(ticket)](FaultyConnection& connection) {
            connection.receive({copy, *copy}, ticket);
        });
    }

    void on_fault(const Error& error) override {
        post([error](FaultyConnection& connection) { connection.on_fault(error); });
    }

    Cuts on_write(const protocol::Frame& frame) override { return connection_->take_cuts(frame); }

private:
    void post(std::function<void(FaultyConnection&)> job) {
        injector_.weather_.thread.post([connection = connection_, job = std::move(job)] { job(*connection); });
    }

    FaultInjector& injector_;
    std::uint64_t number_;
    std::shared_ptr<FaultyConnection> connection_;
    bool greeted_ = false;
};

std::unique_ptr<FrameHandler> FaultInjector::connect(std::uint64_t number, std::shared_ptr<Link> wire,
                                                     const StartSession& start) {
    auto connection = std::make_shared<FaultyConnection>(weather_, number, std::move(wire));
    connection->serve(start(connection));
    weather_.thread.post([this, number, connection] { connections_[number] = connection; });
    return std::make_unique<Handler>(*this, number, std::move(connection));
}

void FaultInjector::stop() {
    // Each handler has posted the end of its session, and jobs run in order.
    std::promise<void> drained;
    weather_.thread.post([&drained] { drained.set_value(); });
    drained.get_future().wait();
    weather_.thread.stop();
}

void FaultInjector::add_routes(Router& router) {
    constexpr Need admin = need::all_scenes(Role::admin);
    add_route(router, {"GET", "/v1/faults", admin}, [](const Call&) { return Status{}; });
    add_route(router, {"PUT", "/v1/faults", admin, {"faults", "seed"}}, std::bind_front(&FaultInjector::replan, this));
    add_route(router, {"POST", "/v1/faults/disconnect", admin},
              [this](const Call&) { return for_all(&FaultyConnection::disconnect); });
    add_route(router, {"POST", "/v1/faults/resync", admin},
              [this](const Call&) { return for_all(&FaultyConnection::resync); });
    add_route(router, {"POST", "/v1/faults/stall", admin, {"from"}}, std::bind_front(&FaultInjector::stall, this));
    add_route(router, {"DELETE", "/v1/faults/stall", admin}, [this](const Call&) {
        weather_.held = Held::nobody;
        return for_all(&FaultyConnection::pump);
    });
}

void FaultInjector::add_route(Router& router, Route route, std::function<Status(const Call&)> act) {
    router.add(std::move(route), [this, act = std::move(act)](const SharedCall& call) -> Status {
        weather_.thread.post([this, act, call] {
            const Status done = act(*call);
            done ? call->reply(json_response(report())) : call->reply(done.error());
        });
        return {};
    });
}

Status FaultInjector::replan(const Call& call) {
    DIORAMA_LET(seed, call.number("seed"));
    DIORAMA_LET(plan, FaultPlan::parse(call.value("faults").value_or("none"), seed.value_or(0)));
    weather_.plan = plan;
    return for_all(&FaultyConnection::restart_count);
}

Status FaultInjector::stall(const Call& call) {
    const std::string from = call.value("from").value_or("both");
    if (from != "both" && from != "server") return invalid_field("from", "must be both or server, not " + quote(from));
    weather_.held = from == "both" ? Held::both : Held::server;
    ++weather_.fired.at(raw(Fault::stall));
    return for_all(&FaultyConnection::pump);
}

Status FaultInjector::for_all(void (FaultyConnection::*act)()) {
    for (const auto& [number, connection] : connections_) std::invoke(act, *connection);
    return {};
}

std::string FaultInjector::report() const {
    std::vector<std::string> counts;
    counts.reserve(all_faults.size());
    for (const Fault fault : all_faults) {
        counts.push_back(fmt::format(R"("{}":{})", to_string(fault), weather_.fired.at(raw(fault))));
    }
    return fmt::format(R"({{"faults":"{}","seed":{},"fired":{{{}}}}})", weather_.plan.list(), weather_.plan.seed(),
                       fmt::join(counts, ","));
}

}  // namespace diorama::server
