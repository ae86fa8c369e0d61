// The framebuffers that passes draw into. Each begin() binds and clears one, and makes it anew if it does not fit.
#pragma once

#include <array>
#include <diorama/assets.hpp>

#include "server/render/gl/objects.hpp"

namespace diorama::server::drawing {

class Canvas {
public:
    struct Layout {
        GLsizei width = 0;
        GLsizei height = 0;
        GLsizei samples = 1;
        /// By fragment output. One of GL_NONE is not drawn.
        std::array<GLenum, 3> formats{};
        bool with_depth = true;

        bool operator==(const Layout&) const = default;
    };

    /// Binds it for drawing and reading, and clears its depth.
    Status begin(RenderCounters& counters, const Layout& layout);
    [[nodiscard]] const Layout& layout() const { return layout_; }
    [[nodiscard]] GLuint name() const { return framebuffer_.name(); }
    /// Reads one output of the canvas that is bound.
    void read(GLuint output, GLenum format, GLenum type, void* pixels) const;

private:
    Layout layout_;
    std::vector<Object> attachments_;
    Object framebuffer_;
};

class ColorTarget {
public:
    Status begin(RenderCounters& counters, const Shot& shot);
    /// RGBA8 with straight alpha.
    Result<Bytes> read(RenderCounters& counters);

private:
    Canvas drawn_;
    Canvas resolved_;
    Color background_{0};
};

/// Depth, ids and normals, with one sample, at each pixel's centre.
class DataTarget {
public:
    Status begin(RenderCounters& counters, const Shot& shot);
    [[nodiscard]] Bytes read(RenderOutput output) const;

private:
    Canvas canvas_;
};

class ShadowTarget {
public:
    Status begin(RenderCounters& counters, std::size_t cascade, std::size_t cascades);
    /// Gives the maps to the shaders.
    void finish() const;

private:
    std::size_t layers_ = 0;
    Object maps_;
    Object framebuffer_;
};

}  // namespace diorama::server::drawing
