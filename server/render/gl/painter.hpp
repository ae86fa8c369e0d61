// Draws a DrawList into the framebuffer that is bound.
#pragma once

#include "server/render/gl/programs.hpp"
#include "server/render/gl/resources.hpp"

namespace diorama::server::drawing {

/// The device's copy of a DrawList.
struct ListBuffers {
    MirroredBuffer instances;
    MirroredBuffer deformations;

    void assign(RenderCounters& counters, const DrawList& list) {
        instances.assign(counters, bytes_of(list.instances));
        deformations.assign(counters, bytes_of(list.deformations));
    }
};

struct Pass {
    /// Only those of a pass. With neither data_pass nor shadow_pass, it draws colour.
    Features features{};
    Mat4 clip_from_eye{1};
};

class Painter {
public:
    Painter(Resources& resources, RenderCounters& counters, bool software);

    /// Leaves depth writes on, as clearing needs them.
    Status paint(const DrawList& list, const ListBuffers& buffers, const Pass& pass);

private:
    Status paint_batch(const DrawBatch& batch, const ListBuffers& buffers, const Pass& pass);
    Status bind_maps(const Surface& surface, Features features, const Program& program);
    void draw(const Geometry& geometry, const Program& program, std::size_t instances, bool mirrored);

    Resources& resources_;
    RenderCounters& counters_;
    bool software_;
    Programs programs_;
    VertexInput input_;
};

}  // namespace diorama::server::drawing
