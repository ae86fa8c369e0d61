// The work that both scene graphs are given.
#pragma once

#include <cstdint>
#include <diorama/types.hpp>
#include <memory>
#include <span>
#include <string>

namespace diorama::bench {

/// Nodes are numbered in order of creation, from 1. The root is 0.
using Number = std::uint32_t;

struct Edit {
    enum class Kind : std::uint8_t { create, reparent, destroy };
    Kind kind = Kind::create;
    Number node = 0;
    Number parent = 0;
};

inline std::string name_of(Number node) { return "node_" + std::to_string(node); }

/// Each call returns the CPU seconds of the graph's own work, without that of preparing its input.
class Graph {
public:
    virtual ~Graph() = default;
    virtual double edit(std::span<const Edit> edits) = 0;
    virtual double set_poses(std::span<const Number> nodes, std::span<const Pose> poses) = 0;
    /// Leaves every world matrix computed and readable. Only those of `stale` need it.
    virtual double propagate(std::span<const Number> stale) = 0;
    virtual Mat4 world(Number node) = 0;
};

std::unique_ptr<Graph> make_diorama_graph(unsigned threads = 1);
std::unique_ptr<Graph> make_ogre_graph();

}  // namespace diorama::bench
