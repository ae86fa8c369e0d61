#include "tests/bench/transforms/workload.hpp"

#include <algorithm>
#include <glm/ext/quaternion_geometric.hpp>

namespace diorama::bench {
namespace {

bool any(Number /*node*/) { return true; }

}  // namespace

Edit Workload::perform(Edit edit) {
    if (edit.kind == Edit::Kind::create) {
        nodes_.emplace_back();
    } else {
        --nodes_[nodes_[edit.node].parent].children;
    }
    nodes_[edit.node].parent = edit.parent;
    nodes_[edit.node].alive = edit.kind != Edit::Kind::destroy;
    if (nodes_[edit.node].alive) ++nodes_[edit.parent].children;
    return edit;
}

Number Workload::pick(Number last, const std::function<bool(Number)>& fits) {
    for (;;) {
        const Number node = std::uniform_int_distribution<Number>{1, last}(random_);
        if (nodes_[node].alive && fits(node)) return node;
    }
}

bool Workload::is_under(Number node, Number top) const {
    while (node != 0 && node != top) node = nodes_[node].parent;
    return node == top;
}

std::vector<Edit> Workload::build(Number count, const std::function<Number(Number)>& parent_of) {
    std::vector<Edit> edits;
    for (Number node = 1; node <= count; ++node) edits.push_back(create(parent_of(node)));
    return edits;
}

std::vector<Edit> Workload::churn(std::size_t count) {
    std::vector<Edit> edits;
    while (edits.size() < count) {
        const Number moved = pick(any);
        edits.push_back(perform({Edit::Kind::reparent, moved, pick([&](Number to) { return !is_under(to, moved); })}));
        edits.push_back(perform({Edit::Kind::destroy, random_leaves(1).front()}));
        edits.push_back(create(pick(any)));
    }
    return edits;
}

std::array<std::vector<Edit>, 3> Workload::leaf_lives(std::size_t count, Number last_parent) {
    std::array<std::vector<Edit>, 3> phases;
    std::vector<Number> leaves;
    while (leaves.size() < count) leaves.push_back(phases[0].emplace_back(create(pick(last_parent, any))).node);
    std::ranges::shuffle(leaves, random_);
    for (const Number leaf : leaves) phases[1].push_back(perform({Edit::Kind::reparent, leaf, pick(last_parent, any)}));
    std::ranges::shuffle(leaves, random_);
    for (const Number leaf : leaves) phases[2].push_back(perform({Edit::Kind::destroy, leaf}));
    return phases;
}

std::vector<Number> Workload::nodes() const {
    std::vector<Number> alive;
    for (Number node = 1; node < nodes_.size(); ++node) {
        if (nodes_[node].alive) alive.push_back(node);
    }
    return alive;
}

std::vector<Number> Workload::random_leaves(std::size_t count) {
    std::vector<Number> leaves(count);
    for (Number& leaf : leaves) leaf = pick([&](Number node) { return nodes_[node].children == 0; });
    return leaves;
}

std::vector<Pose> Workload::poses(std::size_t count) {
    const auto unit = [&] { return std::uniform_real_distribution<float>{-1, 1}(random_); };
    std::vector<Pose> poses(count);
    for (Pose& pose : poses) {
        pose = {{unit(), unit(), unit()}, glm::normalize(Quat{2, unit(), unit(), unit()}), Vec3{1 + unit() / 20}};
    }
    return poses;
}

}  // namespace diorama::bench
