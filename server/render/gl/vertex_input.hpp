// Feeds the inputs of vertex.glsl from buffers.
#pragma once

#include <array>

#include "server/render/gl/objects.hpp"

namespace diorama::server::drawing {

/// The locations in vertex.glsl. A placement takes three, one for each row.
enum class Attribute : std::uint8_t {
    position,
    normal,
    tangent,
    uvs,
    color,
    joints,
    weights,
    instance_placement,
    instance_color = instance_placement + 3,
    instance_parameters,
    instance_node,
    copy_placement,
};

inline constexpr std::size_t vertex_attribute_count = raw(Attribute::instance_placement);
inline constexpr std::size_t attribute_count = raw(Attribute::copy_placement) + 3;

/// Where an attribute's values lie. One with no buffer reads as (0, 0, 0, 1).
struct AttributeSource {
    GLuint buffer = 0;
    std::size_t offset = 0;
    /// With 0, every vertex or instance reads the same value.
    std::size_t stride = 0;
};

using AttributeSources = std::array<AttributeSource, attribute_count>;

/// The context's one vertex array.
class VertexInput {
public:
    VertexInput();

    void bind(const AttributeSources& sources, GLuint indices) const;
    /// A buffer is not freed while it is bound.
    void release() const { bind({}, 0); }

private:
    Object array_;
};

}  // namespace diorama::server::drawing
