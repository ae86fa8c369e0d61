#include "server/render/gl/programs.hpp"

#include "protocol/support.hpp"
#include "server/render/lighting.hpp"

namespace diorama::server::drawing {
namespace {

constexpr const char* light_source =
#include "shaders/light.glsl.inc"
    ;
constexpr const char* common_source =
#include "shaders/common.glsl.inc"
    ;
constexpr const char* vertex_source =
#include "shaders/vertex.glsl.inc"
    ;
constexpr const char* lighting_source =
#include "shaders/lighting.glsl.inc"
    ;
constexpr const char* fragment_source =
#include "shaders/fragment.glsl.inc"
    ;

constexpr std::array feature_names{"BASE_COLOR_MAP", "METAL_MAP",  "NORMAL_MAP", "OCCLUSION_MAP", "EMISSIVE_MAP",
                                   "TRIANGLES",      "POINTS",     "NORMALS",    "TANGENTS",      "VERTEX_COLORS",
                                   "SKIN",           "MORPHS",     "COPIES",     "SPRITE",        "PARTICLE",
                                   "DOUBLE_SIDED",   "MASK",       "BLEND",      "LIT",           "CORNER_LIT",
                                   "ENVIRONMENT",    "SUN",        "SHADOW",     "LAMPS",         "TONE_MAPPING",
                                   "DATA_PASS",      "SHADOW_PASS"};
static_assert(feature_names.size() == raw(Feature::shadow_pass) + 1);

constexpr std::size_t most_programs = 512;

std::string preamble(Features features) {
    std::string text =
        fmt::format("#version 450 core\n#define MOST_LAMPS {}\n#define MOST_CASCADES {}\n#define SHADOW_MAP_SIDE {}\n",
                    limits::lights_per_frame, most_cascades, shadow_map_side);
    for (std::uint8_t feature = 0; const char* name : feature_names) {
        text += fmt::format("#define {} {}\n", name, features.has(Feature{feature++}) ? 1 : 0);
    }
    return text;
}

Object compile_stage(GLenum stage, std::initializer_list<const char*> sources) {
    Object shader{Object::Kind::shader, gl::CreateShader(stage)};
    gl::ShaderSource(shader.name(), static_cast<GLsizei>(sources.size()), sources.begin(), nullptr);
    gl::CompileShader(shader.name());
    return shader;
}

std::string log_of(const Object& object, decltype(gl::GetShaderInfoLog) read) {
    std::array<char, 1024> text{};
    read(object.name(), text.size(), nullptr, text.data());
    return text.data();
}

Result<Program> link_program(Features features) {
    const std::string head = preamble(features);
    const Object vertex =
        compile_stage(GL_VERTEX_SHADER, {head.c_str(), light_source, common_source, lighting_source, vertex_source});
    const Object fragment = compile_stage(
        GL_FRAGMENT_SHADER, {head.c_str(), light_source, common_source, lighting_source, fragment_source});
    const GLuint name = gl::CreateProgram();
    Object object{Object::Kind::program, name};
    gl::AttachShader(name, vertex.name());
    gl::AttachShader(name, fragment.name());
    gl::LinkProgram(name);
    GLint linked = GL_FALSE;
    gl::GetProgramiv(name, GL_LINK_STATUS, &linked);
    if (linked == GL_FALSE) {
        return make_error(Errc::unsupported, "the device refuses the shader with features {:#x}: {}{}{}",
                          features.bits(), log_of(vertex, gl::GetShaderInfoLog), log_of(fragment, gl::GetShaderInfoLog),
                          log_of(object, gl::GetProgramInfoLog));
    }
    const auto at = [&](const char* uniform) { return gl::GetUniformLocation(name, uniform); };
    return Program{.object = std::move(object),
                   .clip_from_eye = at("clip_from_eye"),
                   .handedness = at("handedness"),
                   .point_size = at("point_size"),
                   .copy_size = at("copy_size"),
                   .first_joint = at("first_joint"),
                   .morph_range = at("morph_range"),
                   .morph_layout = at("morph_layout"),
                   .map_transforms = at("map_transforms"),
                   .map_offsets = at("map_offsets"),
                   .alpha_cutoff = at("alpha_cutoff"),
                   .normal_scale = at("normal_scale"),
                   .occlusion_strength = at("occlusion_strength"),
                   .emissive = at("emissive")};
}

}  // namespace

Features features_of(const DrawBatch& batch, Features pass) {
    using enum Feature;
    const Look& look = *batch.look;
    const Geometry& geometry = *look.geometry;
    const Surface& surface = look.surface;
    const bool in_color = !pass.has(data_pass) && !pass.has(shadow_pass);
    const bool shaded = in_color && look.lit;
    const bool oriented = shaded || pass.has(data_pass);
    const bool masked = surface.alpha_mode == AlphaMode::mask || (look.blends() && !in_color);
    const bool faces = geometry.topology == Topology::triangles;
    const bool bumped = oriented && faces && surface.normal_texture;

    return (in_color && !shaded ? Features{} : pass)
        .set(base_color_map, (in_color || masked) && surface.base_color_texture)
        .set(metal_map, shaded && surface.metallic_roughness_texture)
        .set(normal_map, bumped)
        .set(occlusion_map, shaded && pass.has(environment) && surface.occlusion_texture)
        .set(emissive_map, shaded && surface.emissive_texture)
        .set(triangles, oriented && faces)
        .set(points, geometry.topology == Topology::points)
        .set(normals, oriented && !geometry.normals.empty())
        .set(tangents, bumped && !geometry.normals.empty() && !geometry.tangents.empty())
        .set(vertex_colors, (in_color || masked) && !geometry.colors.empty())
        .set(skin, batch.pose != nullptr && batch.pose->skinned())
        .set(morphs, batch.morph_count > 0)
        .set(copies, batch.copies != nullptr)
        .set(sprite, look.kind == LookKind::sprite)
        .set(particle, look.kind == LookKind::particle)
        .set(double_sided, oriented && surface.double_sided)
        .set(mask, masked)
        .set(blend, in_color && look.blends())
        .set(lit, shaded)
        .set(corner_lit, shaded && batch.evenly_lit && !pass.has(lamps));
}

Result<const Program*> Programs::with(Features features) {
    if (const auto known = compiled_.find(features.bits()); known != compiled_.end()) return &known->second;
    DIORAMA_LET(program, link_program(features));
    if (compiled_.size() == most_programs) compiled_.clear();
    return &compiled_.emplace(features.bits(), std::move(program)).first->second;
}

}  // namespace diorama::server::drawing
