#include "server/render/gl/objects.hpp"

#include <algorithm>
#include <cstring>

namespace diorama::server::drawing {
namespace {

/// A smaller gap between two changes costs less to upload than a second call does.
constexpr std::size_t compared_bytes = 1024;

}  // namespace

Object::~Object() {
    if (name_ == 0) return;
    if (counters_ != nullptr) counters_->held_bytes -= bytes_;
    switch (kind_) {
        case Kind::buffer: gl::DeleteBuffers(1, &name_); break;
        case Kind::texture: gl::DeleteTextures(1, &name_); break;
        case Kind::sampler: gl::DeleteSamplers(1, &name_); break;
        case Kind::framebuffer: gl::DeleteFramebuffers(1, &name_); break;
        case Kind::vertex_array: gl::DeleteVertexArrays(1, &name_); break;
        case Kind::shader: gl::DeleteShader(name_); break;
        case Kind::program: gl::DeleteProgram(name_); break;
    }
}

void Object::swap(Object& other) noexcept {
    std::swap(kind_, other.kind_);
    std::swap(name_, other.name_);
    std::swap(bytes_, other.bytes_);
    std::swap(counters_, other.counters_);
}

void Object::charge(RenderCounters& counters, std::size_t bytes) {
    counters_ = &counters;
    bytes_ += bytes;
    counters.held_bytes += bytes;
}

Object make_buffer(RenderCounters& counters, std::size_t bytes, GLenum usage) {
    GLuint name = 0;
    gl::CreateBuffers(1, &name);
    Object buffer{Object::Kind::buffer, name};
    gl::NamedBufferData(name, static_cast<GLsizeiptr>(bytes), nullptr, usage);
    buffer.charge(counters, bytes);
    return buffer;
}

void upload(RenderCounters& counters, const Object& buffer, std::size_t offset, std::span<const std::byte> bytes) {
    if (bytes.empty()) return;
    gl::NamedBufferSubData(buffer.name(), static_cast<GLintptr>(offset), std::ssize(bytes), bytes.data());
    counters.uploaded_bytes += bytes.size();
}

Object make_texture(GLenum target) {
    GLuint name = 0;
    gl::CreateTextures(target, 1, &name);
    return {Object::Kind::texture, name};
}

Object make_framebuffer() {
    GLuint name = 0;
    gl::CreateFramebuffers(1, &name);
    return {Object::Kind::framebuffer, name};
}

void MirroredBuffer::assign(RenderCounters& counters, std::span<const std::byte> bytes) {
    if (bytes.size() > buffer_.bytes() || bytes.size() < buffer_.bytes() / 8) {
        *this = {};
        if (!bytes.empty()) buffer_ = make_buffer(counters, bytes.size() + bytes.size() / 4, GL_DYNAMIC_DRAW);
    }
    const std::size_t known = mirror_.size();
    mirror_.resize(std::max(known, bytes.size()));
    const auto end_of_block = [&](std::size_t start) { return std::min(start + compared_bytes, bytes.size()); };
    const auto differs = [&](std::size_t start) {
        const std::size_t end = end_of_block(start);
        return end > known || std::memcmp(&bytes[start], &mirror_[start], end - start) != 0;
    };
    for (std::size_t start = 0; start < bytes.size();) {
        std::size_t end = start;
        while (end < bytes.size() && differs(end)) end = end_of_block(end);
        std::memcpy(&mirror_[start], &bytes[start], end - start);
        upload(counters, buffer_, start, bytes.subspan(start, end - start));
        start = end_of_block(end);
    }
}

}  // namespace diorama::server::drawing
