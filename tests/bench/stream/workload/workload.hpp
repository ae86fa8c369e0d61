// The scene of the stream benchmark, and its motion. colyseus/server.js moves the same nodes in the same way.
#pragma once

#include <diorama/commands.hpp>
#include <string>
#include <vector>

namespace diorama::bench {

class Workload {
public:
    static constexpr std::size_t usual_nodes = 10'000;
    static constexpr std::size_t moved_per_tick = 1000;

    struct Body {
        Vec3 position;
        Quat orientation;
        /// What one tick of 1/60 s adds to each.
        Vec3 step;
        Quat turn;
    };

    /// A random tree in a cube of 1 km. Each node has its own speed, 0.5 to 5 m/s, and spin, 0.2 to 2 rad/s.
    explicit Workload(std::size_t nodes = usual_nodes);

    static std::string name_of(std::size_t index) { return "node" + std::to_string(index); }
    [[nodiscard]] const std::vector<Body>& bodies() const { return bodies_; }

    /// In the batches, the nodes have the ids from `first` on.
    void number_from(NodeId first) { first_id_ = raw(first); }
    [[nodiscard]] Batch creation() const;
    /// Moves the nodes of one tick, and returns the batch that does the same to the scene.
    Batch advance();
    /// For the peer: an array with a row for each node, which is its parent's index or -1, and its Body.
    [[nodiscard]] std::string to_json() const;

private:
    std::vector<Body> bodies_;
    std::vector<std::int32_t> parents_;
    std::uint64_t first_id_ = 0;
    /// Shuffled a little more by each tick, which takes the first of them.
    std::vector<std::uint32_t> order_;
    std::uint32_t chance_ = 1;
};

}  // namespace diorama::bench
