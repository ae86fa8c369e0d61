// Runs a Core over the Network on a thread of its own, and lets other threads reach it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/cpp/core.hpp"
#include "client/cpp/listeners.hpp"
#include "client/cpp/transport/frame_splitter.hpp"
#include "client/cpp/transport/network.hpp"

namespace diorama::client {

/// Two locks, taken in this order. The replica's covers the replica and the listeners, and is held while users' code
/// runs. The core's never is, so that submitting does not wait for a reader or a listener.
class Driver final : private Network::Events {
public:
    /// `on_update` is told of every delta, the first included, with its frames.
    static Result<std::shared_ptr<Driver>> connect(ClientOptions options,
                                                   const std::function<void(const Update&)>& on_update = {});
    static Client client_of(std::shared_ptr<Driver> driver) { return Client{std::move(driver)}; }
    static Driver& of(Client& client) { return *client.driver_; }
    static std::shared_ptr<Driver> shared(Client& client) { return client.driver_; }

    Driver(std::vector<Address> addresses, ClientOptions options, bool keep_frames);

    /// The replica's lock, which a thread may take again.
    void lock();
    void unlock();
    /// Takes that lock once the replica shows the batches submitted so far. Give the result to end_reading().
    Lens begin_reading(Lens lens);
    void end_reading(Lens outer);
    [[nodiscard]] const Replica& replica() const { return core_.replica(); }
    Listeners& listeners() { return listeners_; }

    template <class Function>
    auto inspect(Function function) {
        const std::lock_guard lock{core_mutex_};
        return function(std::as_const(core_));
    }

    /// Whatever `function` gave the core to send is then sent.
    template <class Function>
    auto change(Function function) {
        const std::lock_guard lock{core_mutex_};
        network_.wake();
        return function(core_);
    }

    /// The same, once the core has room for a batch, or else at the deadline.
    template <class Function>
    auto change_with_room(Instant deadline, Function function) {
        std::unique_lock lock{core_mutex_};
        progress_.wait_until(lock, deadline, [&] { return !!core_.outbox().room(); });
        network_.wake();
        return function(core_);
    }

    /// When a blocking call that starts now gives up. Fails with `conflict` on a thread that must not block.
    [[nodiscard]] Result<Instant> deadline() const;
    /// Returns false if the deadline came first. `ready` is checked after each round of notices.
    bool wait(Instant deadline, const std::function<bool(const Core&)>& ready);
    [[nodiscard]] Error timed_out(std::string_view consequence);

    /// Unless it is called from users' code that the Driver is running, no listener or callback runs after it.
    void close();

private:
    /// Tries only the first address. The rest are for reconnecting.
    static Result<std::shared_ptr<Driver>> start(const std::vector<Address>& addresses, const ClientOptions& options,
                                                 const std::function<void(const Update&)>& on_update);

    void on_wake() override;
    void on_open() override;
    void on_bytes(std::span<const std::uint8_t> bytes) override;
    void on_lost(const Error& cause) override;

    void run_core(const std::function<void(Instant now)>& event);
    void deliver(const std::vector<Notice>& notices);
    void act();
    [[nodiscard]] bool locked_by_caller() const { return replica_holder_ == std::this_thread::get_id(); }

    std::chrono::milliseconds timeout_;
    bool optimistic_;
    bool interpolates_;

    std::mutex replica_mutex_;
    std::atomic<std::thread::id> replica_holder_;
    std::size_t replica_holds_ = 0;
    Listeners listeners_;

    std::mutex core_mutex_;
    std::condition_variable progress_;
    Core core_;
    bool ended_ = false;

    FrameSplitter splitter_;
    Network network_;
    std::once_flag thread_released_;
    std::thread thread_;
};

}  // namespace diorama::client
