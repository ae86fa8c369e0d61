// A bound on something that several threads take shares of.
#pragma once

#include <memory>

#include "server/metrics.hpp"

namespace diorama::server {

/// It counts until its last copy dies, which may be after its Quota.
using Share = std::shared_ptr<const void>;

class Quota {
public:
    /// `gauge` follows the amount in use, and must outlive every share.
    explicit Quota(Gauge* gauge = nullptr) : gauge_{gauge} {}

    /// Null if the amount in use would then be over `limit`.
    [[nodiscard]] Share take(std::size_t amount, std::size_t limit = SIZE_MAX) {
        std::size_t used = *used_;
        do {
            if (used + amount > limit) return nullptr;
        } while (!used_->compare_exchange_weak(used, used + amount));
        if (gauge_ != nullptr) gauge_->add(static_cast<std::int64_t>(amount));
        return {used_.get(), [used = used_, gauge = gauge_, amount](const void* /*used*/) {
                    *used -= amount;
                    if (gauge != nullptr) gauge->add(-static_cast<std::int64_t>(amount));
                }};
    }

private:
    std::shared_ptr<std::atomic<std::size_t>> used_ = std::make_shared<std::atomic<std::size_t>>(0);
    Gauge* gauge_;
};

}  // namespace diorama::server
