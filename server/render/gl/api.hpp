// The OpenGL 4.5 functions that the renderer calls, looked up at run time: gl::Enable is glEnable.
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

// clang-format off
#define DIORAMA_GL_FUNCTIONS(X) \
    X(AttachShader) X(BindBufferBase) X(BindFramebuffer) X(BindSampler) X(BindTextureUnit) X(BindVertexArray) \
    X(BlendFunc) X(BlitNamedFramebuffer) X(CheckNamedFramebufferStatus) X(ClearNamedFramebufferfv) \
    X(ClearNamedFramebufferuiv) X(ClipControl) X(CompileShader) X(CreateBuffers) X(CreateFramebuffers) \
    X(CreateProgram) X(CreateSamplers) X(CreateShader) X(CreateTextures) X(CreateVertexArrays) X(DeleteBuffers) \
    X(DeleteFramebuffers) X(DeleteProgram) X(DeleteSamplers) X(DeleteShader) X(DeleteTextures) \
    X(DeleteVertexArrays) X(DepthFunc) X(DepthMask) X(Disable) X(DisableVertexArrayAttrib) X(Flush) \
    X(DrawArraysInstancedBaseInstance) X(DrawElementsInstancedBaseInstance) \
    X(Enable) X(EnableVertexArrayAttrib) X(FrontFace) X(GenerateTextureMipmap) X(GetError) \
    X(GetInteger64v) X(GetProgramInfoLog) X(GetProgramiv) X(GetShaderInfoLog) X(GetString) X(GetUniformLocation) \
    X(LinkProgram) X(NamedBufferData) X(NamedBufferSubData) X(NamedFramebufferDrawBuffers) \
    X(NamedFramebufferReadBuffer) X(NamedFramebufferTexture) X(NamedFramebufferTextureLayer) X(PolygonOffset) \
    X(ReadPixels) X(SamplerParameteri) X(ShaderSource) X(TextureParameteri) X(TextureStorage2D) \
    X(TextureStorage2DMultisample) X(TextureStorage3D) X(TextureSubImage2D) X(Uniform1f) X(Uniform1i) X(Uniform2fv) \
    X(Uniform2i) X(Uniform3fv) X(UniformMatrix4fv) X(UniformMatrix4x2fv) X(UseProgram) X(VertexArrayAttribFormat) \
    X(VertexArrayAttribIFormat) X(VertexArrayBindingDivisor) X(VertexArrayElementBuffer) X(VertexArrayVertexBuffer) \
    X(Viewport)
// clang-format on

namespace diorama::server::drawing::gl {

// The first Context sets them. They serve every context, whichever driver it belongs to.
#define DIORAMA_DECLARE(name) inline decltype(&gl##name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
DIORAMA_GL_FUNCTIONS(DIORAMA_DECLARE)
#undef DIORAMA_DECLARE

}  // namespace diorama::server::drawing::gl
