// A real store whose operations can be made to fail, or to wait.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "server/store/store.hpp"

namespace diorama::server {

enum class Fault : std::uint8_t {
    none,
    before,  ///< The operation fails, and has no effect.
    after,   ///< It has its effect, and then fails.
};

class FaultyStore final : public store::Store {
public:
    /// Asked about every operation, one at a time. A read has no writes.
    using Plan = std::function<Fault(std::span<const store::Write> writes)>;
    static constexpr std::string_view cause = "the disk is on fire";

    explicit FaultyStore(std::shared_ptr<store::Store> inner) : inner_{std::move(inner)} {}

    void plan(Plan plan);
    /// While it is stalled, commits wait.
    void stall(bool stalled);
    [[nodiscard]] std::size_t stalled_commits() const;
    /// A read that the plan is not asked about.
    [[nodiscard]] std::unique_ptr<store::Snapshot> peek() const { return inner_->read().value(); }

    Result<std::unique_ptr<store::Snapshot>> read() override;
    Status commit(std::span<const store::Write> writes) override;
    store::SharedStore* shared() override { return inner_->shared(); }

private:
    class FaultySnapshot;

    Fault next_fault(std::span<const store::Write> writes = {});

    std::shared_ptr<store::Store> inner_;
    mutable std::mutex mutex_;
    std::condition_variable freed_;
    Plan plan_;
    bool stalled_ = false;
    std::size_t stalled_commits_ = 0;
};

}  // namespace diorama::server
