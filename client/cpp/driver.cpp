#include "client/cpp/driver.hpp"

#include <algorithm>

#include "client/cpp/interpolator.hpp"

namespace diorama::client {
namespace {

using Clock = std::chrono::steady_clock;

bool is_on_this_machine(const Address& address) {
    const auto& host = address.host;
    const bool loopback_v4 = host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos;
    return address.kind == Address::Kind::unix_socket || host == "localhost" || host == "::1" || loopback_v4;
}

Status check_showing(const ClientOptions& options) {
    if (options.optimistic && !options.subscribe) return invalid_field("optimistic", "needs a subscription");
    if (options.interpolate && !options.subscribe) return invalid_field("interpolate", "needs a subscription");
    const double delay_s = options.interpolation_delay ? options.interpolation_delay->count() : 0;
    if (delay_s >= 0 && delay_s <= Interpolator::longest_delay.count()) return {};
    return invalid_field("interpolation_delay",
                         fmt::format("must be from 0 to {} s", Interpolator::longest_delay.count()));
}

}  // namespace

Driver::Driver(std::vector<Address> addresses, ClientOptions options, bool keep_frames)
    // A year stands for "no timeout", and cannot overflow the clock.
    : timeout_{std::min<std::chrono::milliseconds>(options.timeout, std::chrono::years{1})},
      optimistic_{options.optimistic},
      interpolates_{options.interpolate},
      core_{std::move(options), keep_frames},
      network_{std::move(addresses), *this} {}

Result<std::shared_ptr<Driver>> Driver::connect(ClientOptions options,
                                                const std::function<void(const Update&)>& on_update) {
    DIORAMA_LET(addresses, parse_addresses(options.server, options.ca_file));
    DIORAMA_TRY(check_showing(options));
    if (!options.compress) options.compress = !std::ranges::all_of(addresses, is_on_this_machine);
    DIORAMA_TRY(check_limit(options.user.size(), limits::user_name_bytes, "bytes in a user name"));
    DIORAMA_TRY(check_limit(options.scene.size(), limits::scene_name_bytes, "bytes in a scene name"));
    std::vector<Error> failures;
    while (failures.size() < addresses.size()) {
        auto driver = start(addresses, options, on_update);
        if (driver || !may_try_another(driver.error())) return driver;
        failures.push_back(std::move(driver).error());
        std::ranges::rotate(addresses, addresses.begin() + 1);
    }
    return none_served(failures);
}

Result<std::shared_ptr<Driver>> Driver::start(const std::vector<Address>& addresses, const ClientOptions& options,
                                              const std::function<void(const Update&)>& on_update) {
    auto driver = std::make_shared<Driver>(addresses, options, on_update != nullptr);
    if (on_update) driver->listeners_.updates.add(driver->listeners_.new_id(), on_update);
    driver->network_.wake();
    // The thread shares the Driver, so that a listener may destroy its Client.
    driver->thread_ = std::thread{[driver] { driver->network_.run(); }};

    const bool answered = driver->wait(Clock::now() + driver->timeout_, [](const Core& core) {
        return core.status().state != ConnectionState::connecting || core.status().reason;
    });
    auto outcome = driver->inspect([](const Core& core) { return core.usable(); });
    if (!answered) outcome = make_error(Errc::unavailable, "{} did not answer in time", addresses[0].to_string());
    if (outcome) return driver;
    driver->close();
    return std::move(outcome).error();
}

void Driver::lock() {
    if (!locked_by_caller()) {
        replica_mutex_.lock();
        replica_holder_ = std::this_thread::get_id();
    }
    ++replica_holds_;
}

void Driver::unlock() {
    if (--replica_holds_ > 0) return;
    replica_holder_ = std::thread::id{};
    replica_mutex_.unlock();
}

Lens Driver::begin_reading(Lens lens) {
    // The client's own thread shows them, so that it is the one to tell listeners.
    if (optimistic_ && !lens.confirmed && !locked_by_caller()) {
        std::unique_lock core_lock{core_mutex_};
        progress_.wait(core_lock, [this, made = core_.edits_made()] { return ended_ || core_.edits_shown() >= made; });
    }
    lock();
    if (!optimistic_ && !interpolates_) return {};
    const std::lock_guard core_lock{core_mutex_};
    return core_.look_through(lens);
}

void Driver::end_reading(Lens outer) {
    if (optimistic_ || interpolates_) {
        const std::lock_guard core_lock{core_mutex_};
        core_.look_through(outer);
    }
    unlock();
}

Result<Instant> Driver::deadline() const {
    if (!locked_by_caller()) return Clock::now() + timeout_;
    return Error{Errc::conflict,
                 "a blocking call inside a listener, a callback or read() would wait for ever; use submit() there"};
}

bool Driver::wait(Instant deadline, const std::function<bool(const Core&)>& ready) {
    std::unique_lock lock{core_mutex_};
    return progress_.wait_until(lock, deadline, [&] { return ready(core_); });
}

Error Driver::timed_out(std::string_view consequence) {
    const auto cause = inspect([](const Core& core) { return core.status().reason; });
    return make_error(Errc::timed_out, "no answer in {} s{}{}", std::chrono::duration<double>{timeout_}.count(),
                      consequence, cause ? fmt::format(" ({})", cause->message) : "");
}

void Driver::close() {
    change([](Core& core) { core.close({Errc::unavailable, "the client was closed"}); });
    if (!locked_by_caller()) {
        std::unique_lock lock{core_mutex_};
        progress_.wait(lock, [&] { return ended_; });
    }
    std::call_once(thread_released_, [&] { locked_by_caller() ? thread_.detach() : thread_.join(); });
}

void Driver::on_wake() {
    run_core([&](Instant now) { core_.advance(now); });
    act();
}

void Driver::on_open() {
    splitter_ = {};
    run_core([&](Instant now) { core_.on_connected(now); });
    act();
}

void Driver::on_lost(const Error& cause) {
    run_core([&](Instant now) { core_.on_disconnected(cause, now); });
    act();
}

void Driver::on_bytes(std::span<const std::uint8_t> bytes) {
    splitter_.append(bytes);
    auto frame = splitter_.next();
    const auto whole = [&] { return frame && !frame->empty(); };
    while (whole()) {
        run_core([&](Instant now) {
            do {
                core_.on_frame(*frame, now);
                frame = splitter_.next();
            } while (whole() && core_.notices_can_wait());
        });
    }
    if (!frame) {
        network_.close();
        on_lost(frame.error());
        return;
    }
    run_core([&](Instant now) { core_.on_heard(now); });
    act();
}

void Driver::run_core(const std::function<void(Instant)>& event) {
    const std::lock_guard replica_lock{*this};
    std::unique_lock core_lock{core_mutex_};
    core_.report_changes(!listeners_.changes.empty());
    event(Clock::now());
    const auto notices = core_.take_notices();
    core_lock.unlock();
    deliver(notices);
}

void Driver::deliver(const std::vector<Notice>& notices) {
    const Overloaded visitor{
        [](const Completion& completion) { call_contained(completion); },
        [&](const Update& update) { listeners_.tell(replica().tree(), update); },
        [&](const std::shared_ptr<const SceneRoster>& roster) { listeners_.tell(*roster); },
        [&](const ConnectionStatus& status) {
            listeners_.tell(status);
            // A daemon that gave up waiting for another is itself well, and the next address may be the other's.
            if (status.reason && status.reason->code == Errc::timed_out) network_.stay();
            // This is the last notice of all.
            if (status.state != ConnectionState::closed) return;
            network_.stop();
            const std::lock_guard lock{core_mutex_};
            ended_ = true;
        },
    };
    for (const auto& notice : notices) std::visit(visitor, notice);
}

void Driver::act() {
    {
        const std::lock_guard lock{core_mutex_};
        if (core_.take_hang_up()) network_.close();
        if (core_.take_dial()) network_.open();
        network_.send(core_.take_frames(Clock::now()));
        if (const auto time = core_.next_wake()) network_.wake_by(*time);
    }
    progress_.notify_all();
}

}  // namespace diorama::client
