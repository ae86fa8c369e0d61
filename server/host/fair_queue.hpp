// Jobs in order of arrival, except that no connection can put many of its own ahead of the others'.
#pragma once

#include <diorama/collab.hpp>
#include <iterator>
#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace diorama::server {

template <class Job>
class FairQueue {
public:
    /// Of one connection's jobs. More than one, so that a busy writer does not pay for a round with each.
    static constexpr std::size_t round_jobs_max = 4;

    /// A connection's jobs keep their order. One from no connection is never held back.
    void push(Job job, std::optional<ConnectionId> from = {}) {
        if (from) {
            Lane& lane = lanes_[*from];
            if (lane.in_round == round_jobs_max) return lane.held.push_back(std::move(job));
            ++lane.in_round;
        }
        round_.push_back(std::move(job));
    }

    std::vector<Job> take_round() {
        auto taken = std::exchange(round_, {});
        for (auto at = lanes_.begin(); at != lanes_.end();) {
            auto& [in_round, held] = at->second;
            for (in_round = 0; in_round < round_jobs_max && !held.empty(); ++in_round, held.pop_front()) {
                round_.push_back(std::move(held.front()));
            }
            at = in_round == 0 ? lanes_.erase(at) : std::next(at);
        }
        return taken;
    }

    [[nodiscard]] bool empty() const { return round_.empty(); }

private:
    struct Lane {
        std::size_t in_round = 0;
        std::list<Job> held{};
    };

    std::vector<Job> round_;
    /// Ordered, so that a simulation takes the same turns whichever numbers its connections get.
    std::map<ConnectionId, Lane> lanes_;
};

}  // namespace diorama::server
