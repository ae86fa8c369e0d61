#include "tests/bench/soak/churn.hpp"

#include <glm/gtc/quaternion.hpp>

namespace diorama::bench {

Churn::Churn(Client& writer) {
    Batch batch;
    while (groups_.size() < 8) groups_.push_back(create(writer, NodeId{}, batch));
    while (branches_.size() < 200) branches_.push_back(create(writer, any_of(groups_), batch));
    while (leaves_.size() < 5000) leaves_.push_back(create(writer, any_of(branches_), batch));
    writer.apply(std::move(batch)).value();
}

Vec3 Churn::random_position() {
    std::uniform_real_distribution<float> axis{-500, 500};
    return {axis(random_), axis(random_), axis(random_)};
}

NodeId Churn::create(Client& writer, NodeId parent, Batch& batch) {
    const NodeId id = writer.mint_node_id().value();
    // No name is used twice, so that an index which never forgets one would show.
    batch.emplace_back(
        op::Create{parent, {.name = "node" + std::to_string(created_++), .position = random_position()}, id});
    return id;
}

void Churn::step(Client& writer) {
    Batch batch;
    for (int count = 0; count < 100; ++count) {
        NodeId& leaf = leaves_[below(leaves_.size())];
        batch.emplace_back(op::Destroy{leaf});
        leaf = create(writer, any_of(branches_), batch);
    }
    for (int count = 0; count < 20; ++count) batch.emplace_back(op::Reparent{any_of(leaves_), any_of(branches_)});
    batch.emplace_back(op::Reparent{any_of(branches_), any_of(groups_)});
    batch.emplace_back(op::Set{any_of(leaves_), {.name = "renamed" + std::to_string(created_)}});

    op::SetMany moved;
    for (int count = 0; count < 200; ++count) {
        moved.nodes.push_back(any_of(leaves_));
        moved.positions.push_back(random_position());
        moved.orientations.emplace_back(random_position());
    }
    batch.emplace_back(std::move(moved));
    writer.apply(std::move(batch), Commit::applied).value();
}

ViewRoots Churn::random_view() {
    ViewRoots roots;
    for (std::size_t count = below(3); count > 0; --count) roots.emplace_back(any_of(groups_));
    return roots;
}

}  // namespace diorama::bench
