#include "tests/bench/stream/workload/workload.hpp"

#include <fmt/format.h>

#include <glm/gtc/quaternion.hpp>
#include <numeric>
#include <random>

namespace diorama::bench {
namespace {

/// Xorshift, because JavaScript can do the same.
std::uint32_t next_chance(std::uint32_t& state) {
    state ^= state << 13U;
    state ^= state >> 17U;
    return state ^= state << 5U;
}

}  // namespace

Workload::Workload(std::size_t nodes) : order_(nodes) {
    constexpr float tick_s = 1.0F / 60;
    std::mt19937 random{1};
    std::normal_distribution<float> normal;
    const auto between = [&](float least, float most) { return std::uniform_real_distribution{least, most}(random); };
    const auto direction = [&] { return glm::normalize(Vec3{normal(random), normal(random), normal(random)}); };
    for (std::size_t index = 0; index < nodes; ++index) {
        parents_.push_back(std::uniform_int_distribution{-1, static_cast<int>(index) - 1}(random));
        Body& body = bodies_.emplace_back();
        body.position = {between(-500, 500), between(-500, 500), between(-500, 500)};
        body.orientation = glm::normalize(Quat{normal(random), normal(random), normal(random), normal(random)});
        body.step = direction();
        body.step *= between(0.5F, 5) * tick_s;
        const Vec3 axis = direction();
        body.turn = glm::angleAxis(between(0.2F, 2) * tick_s, axis);
    }
    std::iota(order_.begin(), order_.end(), 0);
}

Batch Workload::creation() const {
    op::CreateMany nodes;
    for (std::size_t index = 0; index < bodies_.size(); ++index) {
        nodes.ids.push_back(NodeId{first_id_ + index});
        nodes.parents.push_back(parents_[index] < 0 ? NodeId{} : NodeId{first_id_ + parents_[index]});
        nodes.names.push_back(name_of(index));
        nodes.positions.push_back(bodies_[index].position);
        nodes.orientations.push_back(bodies_[index].orientation);
    }
    return {std::move(nodes)};
}

Batch Workload::advance() {
    op::SetMany moved;
    moved.nodes.resize(moved_per_tick);
    moved.positions.resize(moved_per_tick);
    moved.orientations.resize(moved_per_tick);
    for (std::uint32_t row = 0; row < moved_per_tick; ++row) {
        std::swap(order_[row], order_[row + next_chance(chance_) % (static_cast<std::uint32_t>(order_.size()) - row)]);
        __builtin_prefetch(&bodies_[order_[row]].position);
        __builtin_prefetch(&bodies_[order_[row]].turn.z);
    }
    for (std::size_t row = 0; row < moved_per_tick; ++row) {
        auto& [position, orientation, step, turn] = bodies_[order_[row]];
        moved.nodes[row] = NodeId{first_id_ + order_[row]};
        moved.positions[row] = position = position + step;
        moved.orientations[row] = orientation = glm::normalize(turn * orientation);
    }
    Batch batch;
    batch.emplace_back(std::move(moved));
    return batch;
}

std::string Workload::to_json() const {
    std::string json = "[";
    for (std::size_t index = 0; index < bodies_.size(); ++index) {
        const auto& [p, q, step, turn] = bodies_[index];
        const auto numbers = {p.x,    p.y,    p.z,    q.x,    q.y,    q.z,    q.w,
                              step.x, step.y, step.z, turn.x, turn.y, turn.z, turn.w};
        json += fmt::format("{}[{},{}]", index > 0 ? "," : "", parents_[index], fmt::join(numbers, ","));
    }
    return json + "]";
}

}  // namespace diorama::bench
