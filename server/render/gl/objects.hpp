// Owners of OpenGL's objects. Their context must be current whenever they are used or destroyed.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "server/render/gl/api.hpp"
#include "server/render/renderer.hpp"

namespace diorama::server::drawing {

class Object {
public:
    enum class Kind : std::uint8_t { buffer, texture, sampler, framebuffer, vertex_array, shader, program };

    Object() = default;
    Object(Kind kind, GLuint name) : kind_{kind}, name_{name} {}
    Object(Object&& other) noexcept { swap(other); }
    Object& operator=(Object&& other) noexcept {
        Object{std::move(other)}.swap(*this);
        return *this;
    }
    ~Object();

    /// 0 for none.
    [[nodiscard]] GLuint name() const { return name_; }
    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    /// Counts its memory as held, until it is destroyed.
    void charge(RenderCounters& counters, std::size_t bytes);

private:
    void swap(Object& other) noexcept;

    Kind kind_ = Kind::buffer;
    GLuint name_ = 0;
    std::size_t bytes_ = 0;
    RenderCounters* counters_ = nullptr;
};

Object make_buffer(RenderCounters& counters, std::size_t bytes, GLenum usage = GL_STATIC_DRAW);
void upload(RenderCounters& counters, const Object& buffer, std::size_t offset, std::span<const std::byte> bytes);
Object make_texture(GLenum target);
Object make_framebuffer();

template <class T>
std::span<const std::byte> bytes_of(const std::vector<T>& values) {
    return std::as_bytes(std::span{values});
}

/// A buffer that remembers its contents, and uploads only the parts that differ.
class MirroredBuffer {
public:
    void assign(RenderCounters& counters, std::span<const std::byte> bytes);
    [[nodiscard]] GLuint name() const { return buffer_.name(); }

private:
    Object buffer_;
    std::vector<std::byte> mirror_;
};

}  // namespace diorama::server::drawing
