// The keeper's round of all scenes, which comes once an hour.
#include <catch2/catch.hpp>
#include <utility>

#include "tests/support/wait.hpp"
#include "tests/unit/store/rig.hpp"

namespace diorama::server {
namespace {

/// The real runtime, except that a job which is due in the far future waits for ring() instead.
class AlarmRuntime final : public Runtime {
public:
    std::unique_ptr<Executor> start(Duty duty, unsigned threads) override {
        return std::make_unique<Threads>(*this, system().start(duty, threads));
    }
    void wait(std::condition_variable& signal, std::unique_lock<std::mutex>& lock) override {
        system().wait(signal, lock);
    }
    Instant now() override { return system().now(); }
    std::int64_t time_us() override { return system().time_us(); }
    std::uint64_t new_id() override { return system().new_id(); }

    /// Returns false if no job was waiting.
    bool ring() {
        const std::scoped_lock lock{mutex_};
        if (!alarm_) return false;
        std::exchange(alarm_, nullptr)();
        return true;
    }

private:
    class Threads final : public Executor {
    public:
        Threads(AlarmRuntime& runtime, std::unique_ptr<Executor> real) : runtime_{runtime}, real_{std::move(real)} {}

        void post(std::function<void()> job) override { real_->post(std::move(job)); }
        void post_at(Instant time, std::function<void()> job) override {
            if (time - runtime_.now() < std::chrono::minutes{30}) return real_->post_at(time, std::move(job));
            const std::scoped_lock lock{runtime_.mutex_};
            runtime_.alarm_ = [this, job = std::move(job)] { post(job); };
        }
        Spreader spreader() override { return real_->spreader(); }
        void stop() override { real_->stop(); }

    private:
        AlarmRuntime& runtime_;
        std::unique_ptr<Executor> real_;
    };

    std::mutex mutex_;
    std::function<void()> alarm_;
};

}  // namespace

TEST_CASE("old history goes from scenes that nobody opens, round after round") {
    AlarmRuntime runtime;
    Rig rig;
    for (const char* name : {"lab", "yard"}) {
        const auto scene = rig.create(name);
        for (int round = 0; round < 2; ++round) {
            scene->apply(R"([{"op": "create"}])");
            rig.checkpoint(*scene);
        }
    }
    rig.options.retention.age = {};
    rig.options.runtime = &runtime;
    rig.restart();
    const auto checkpoints = [&](const char* name) { return rig.entries(name, store::Series::checkpoints).size(); };
    REQUIRE(checkpoints("lab") + checkpoints("yard") == 4);

    REQUIRE(runtime.ring());
    CHECK(testing::wait_until([&] { return checkpoints("lab") == 1 && checkpoints("yard") == 1; }));
    CHECK(testing::wait_until([&] { return runtime.ring(); }));
    CHECK(rig.open("yard")->authority.scene().state().node_count == 2);
}

}  // namespace diorama::server
