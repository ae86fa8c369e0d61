#include "server/render/gl/targets.hpp"

#include "protocol/support.hpp"
#include "server/render/colors.hpp"
#include "server/render/frame_plan.hpp"

namespace diorama::server::drawing {
namespace {

constexpr GLuint shadow_maps_unit = 5;

struct DataFormat {
    RenderOutput output;
    GLenum stored;
    GLenum read_as;
    GLenum type;
    std::size_t read_bytes;
};

/// By fragment output. Three floats are not a format that every device can draw.
constexpr std::array<DataFormat, 3> data_formats{{{RenderOutput::depth, GL_R32F, GL_RED, GL_FLOAT, 4},
                                                  {RenderOutput::ids, GL_RG32UI, GL_RG_INTEGER, GL_UNSIGNED_INT, 8},
                                                  {RenderOutput::normals, GL_RGBA32F, GL_RGB, GL_FLOAT, 12}}};

std::size_t texel_bytes(GLenum format) {
    if (format == GL_RGBA32F) return 16;
    return format == GL_RG32UI || format == GL_RGBA16 ? 8 : 4;
}

std::size_t pixel_count(const Canvas::Layout& layout) { return static_cast<std::size_t>(layout.width) * layout.height; }

Canvas::Layout layout_for(const Shot& shot) {
    return {static_cast<GLsizei>(shot.width), static_cast<GLsizei>(shot.height)};
}

Object make_attachment(RenderCounters& counters, const Canvas::Layout& layout, GLenum format) {
    Object texture = make_texture(layout.samples > 1 ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D);
    if (layout.samples > 1) {
        gl::TextureStorage2DMultisample(texture.name(), layout.samples, format, layout.width, layout.height, GL_TRUE);
    } else {
        gl::TextureStorage2D(texture.name(), 1, format, layout.width, layout.height);
    }
    texture.charge(counters, pixel_count(layout) * layout.samples * texel_bytes(format));
    return texture;
}

Status bind_framebuffer(const Object& framebuffer, GLsizei width, GLsizei height, float farthest) {
    if (gl::CheckNamedFramebufferStatus(framebuffer.name(), GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        return make_error(Errc::unavailable, "the device has no room for an image of {} by {} pixels", width, height);
    }
    gl::BindFramebuffer(GL_FRAMEBUFFER, framebuffer.name());
    gl::Viewport(0, 0, width, height);
    gl::ClearNamedFramebufferfv(framebuffer.name(), GL_DEPTH, 0, &farthest);
    return {};
}

/// From 16 bits times alpha. A pixel that nothing covers has lost its colour, which was the background's.
Bytes with_straight_alpha(const std::vector<std::uint16_t>& wide, const Color& background) {
    Bytes pixels(wide.size());
    const glm::ivec4 uncovered{glm::round(background * 255.F)};
    for (std::size_t at = 0; at < wide.size(); at += 4) {
        const int alpha = wide[at + 3];
        for (int channel = 0; channel < 3; ++channel) {
            const int value = alpha == 0 ? uncovered[channel] : (wide[at + channel] * 255 + alpha / 2) / alpha;
            pixels[at + channel] = static_cast<std::uint8_t>(std::min(value, 255));
        }
        pixels[at + 3] = static_cast<std::uint8_t>((alpha + 128) / 257);
    }
    return pixels;
}

}  // namespace

Status Canvas::begin(RenderCounters& counters, const Layout& layout) {
    if (layout != layout_) {
        *this = {};
        layout_ = layout;
        framebuffer_ = make_framebuffer();
        const auto attach = [&](GLenum point, GLenum format) {
            attachments_.push_back(make_attachment(counters, layout, format));
            gl::NamedFramebufferTexture(name(), point, attachments_.back().name(), 0);
        };
        std::array<GLenum, 3> points{};
        for (GLuint output = 0; output < points.size(); ++output) {
            if (layout.formats.at(output) == GL_NONE) continue;
            points.at(output) = GL_COLOR_ATTACHMENT0 + output;
            attach(points.at(output), layout.formats.at(output));
        }
        if (layout.with_depth) attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F);
        gl::NamedFramebufferDrawBuffers(name(), points.size(), points.data());
    }
    return bind_framebuffer(framebuffer_, layout.width, layout.height, 0);
}

void Canvas::read(GLuint output, GLenum format, GLenum type, void* pixels) const {
    gl::NamedFramebufferReadBuffer(name(), GL_COLOR_ATTACHMENT0 + output);
    gl::ReadPixels(0, 0, layout_.width, layout_.height, format, type, pixels);
}

Status ColorTarget::begin(RenderCounters& counters, const Shot& shot) {
    background_ = to_nearest_byte(shot.background);
    Canvas::Layout layout = layout_for(shot);
    layout.samples = static_cast<GLsizei>(shot.samples);
    // Dividing by alpha afterwards would magnify the rounding of 8 bits.
    layout.formats[0] = background_.a < 1 ? GL_RGBA16 : GL_RGBA8;
    DIORAMA_TRY(drawn_.begin(counters, layout));
    const Vec4 times_alpha{Vec3{background_} * background_.a, background_.a};
    gl::ClearNamedFramebufferfv(drawn_.name(), GL_COLOR, 0, &times_alpha.x);
    return {};
}

Result<Bytes> ColorTarget::read(RenderCounters& counters) {
    Canvas::Layout layout = drawn_.layout();
    const Canvas* source = &drawn_;
    if (layout.samples > 1) {
        layout.samples = 1;
        layout.with_depth = false;
        DIORAMA_TRY(resolved_.begin(counters, layout));
        gl::BlitNamedFramebuffer(drawn_.name(), resolved_.name(), 0, 0, layout.width, layout.height, 0, 0, layout.width,
                                 layout.height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
        source = &resolved_;
    }
    if (layout.formats[0] == GL_RGBA8) {
        Bytes pixels(pixel_count(layout) * 4);
        source->read(0, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
        return pixels;
    }
    std::vector<std::uint16_t> wide(pixel_count(layout) * 4);
    source->read(0, GL_RGBA, GL_UNSIGNED_SHORT, wide.data());
    return with_straight_alpha(wide, background_);
}

Status DataTarget::begin(RenderCounters& counters, const Shot& shot) {
    Canvas::Layout layout = layout_for(shot);
    std::ranges::transform(data_formats, layout.formats.begin(), [&](const DataFormat& format) {
        return wants(shot, format.output) ? format.stored : GLenum{GL_NONE};
    });
    DIORAMA_TRY(canvas_.begin(counters, layout));
    constexpr std::array<GLfloat, 4> no_floats{};
    constexpr std::array<GLuint, 4> no_integers{};
    for (GLint output = 0; const GLenum format : layout.formats) {
        if (format == GL_RG32UI) {
            gl::ClearNamedFramebufferuiv(canvas_.name(), GL_COLOR, output, no_integers.data());
        } else if (format != GL_NONE) {
            gl::ClearNamedFramebufferfv(canvas_.name(), GL_COLOR, output, no_floats.data());
        }
        ++output;
    }
    return {};
}

Bytes DataTarget::read(RenderOutput output) const {
    const auto* format = std::ranges::find(data_formats, output, &DataFormat::output);
    Bytes pixels(pixel_count(canvas_.layout()) * format->read_bytes);
    canvas_.read(static_cast<GLuint>(format - data_formats.begin()), format->read_as, format->type, pixels.data());
    return pixels;
}

Status ShadowTarget::begin(RenderCounters& counters, std::size_t cascade, std::size_t cascades) {
    if (cascades > layers_) {
        *this = {};
        layers_ = cascades;
        maps_ = make_texture(GL_TEXTURE_2D_ARRAY);
        gl::TextureStorage3D(maps_.name(), 1, GL_DEPTH_COMPONENT32F, shadow_map_side, shadow_map_side,
                             static_cast<GLsizei>(layers_));
        maps_.charge(counters, layers_ * shadow_map_side * shadow_map_side * sizeof(float));
        gl::TextureParameteri(maps_.name(), GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        gl::TextureParameteri(maps_.name(), GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
        gl::TextureParameteri(maps_.name(), GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
        gl::TextureParameteri(maps_.name(), GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
        framebuffer_ = make_framebuffer();
        const GLenum no_color = GL_NONE;
        gl::NamedFramebufferDrawBuffers(framebuffer_.name(), 1, &no_color);
        gl::NamedFramebufferReadBuffer(framebuffer_.name(), no_color);
    }
    gl::BindTextureUnit(shadow_maps_unit, 0);
    gl::NamedFramebufferTextureLayer(framebuffer_.name(), GL_DEPTH_ATTACHMENT, maps_.name(), 0,
                                     static_cast<GLint>(cascade));
    return bind_framebuffer(framebuffer_, shadow_map_side, shadow_map_side, 1);
}

void ShadowTarget::finish() const { gl::BindTextureUnit(shadow_maps_unit, maps_.name()); }

}  // namespace diorama::server::drawing
