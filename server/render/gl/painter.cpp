#include "server/render/gl/painter.hpp"

#include "protocol/support.hpp"

namespace diorama::server::drawing {
namespace {

constexpr GLuint deformations_binding = 0;
constexpr GLuint morphs_binding = 1;
/// A blended surface is in the depth, ids and normals wherever it could change an 8-bit colour.
constexpr float faintest_alpha = 0.5F / 255;

constexpr std::size_t corners_worth_overlapping = 100'000;
/// Nothing overlaps placing the first part or filling the last, so those are the small ones.
constexpr std::array<std::size_t, 4> part_ends_percent{22, 56, 84, 100};

void turn(GLenum capability, bool on) { (on ? gl::Enable : gl::Disable)(capability); }

void set_state(const Look& look, Features features) {
    const bool casting = features.has(Feature::shadow_pass);
    turn(GL_DEPTH_TEST, look.kind != LookKind::sprite);
    turn(GL_BLEND, features.has(Feature::blend));
    // Either side of a triangle stops light.
    turn(GL_CULL_FACE, !look.surface.double_sided && !casting);
    turn(GL_DEPTH_CLAMP, casting);
    turn(GL_POLYGON_OFFSET_FILL, casting);
    gl::DepthFunc(casting ? GL_LEQUAL : GL_GEQUAL);
    gl::DepthMask(features.has(Feature::blend) ? GL_FALSE : GL_TRUE);
}

void set_material(const Look& look, const Program& program) {
    const Surface& surface = look.surface;
    const Vec3 emissive = surface.emissive * surface.emissive_strength;
    gl::Uniform1f(program.alpha_cutoff, look.blends() ? faintest_alpha : surface.alpha_cutoff);
    gl::Uniform1f(program.normal_scale, surface.normal_scale);
    gl::Uniform1f(program.occlusion_strength, surface.occlusion_strength);
    gl::Uniform3fv(program.emissive, 1, &emissive.x);
    gl::Uniform1f(program.point_size, look.geometry->point_size);
}

void set_pose(const DrawBatch& batch, const DeviceGeometry& geometry, const ListBuffers& buffers,
              const Program& program) {
    const auto number = [](std::size_t value) { return static_cast<GLint>(value); };
    gl::BindBufferBase(GL_SHADER_STORAGE_BUFFER, deformations_binding, buffers.deformations.name());
    gl::BindBufferBase(GL_SHADER_STORAGE_BUFFER, morphs_binding, geometry.morphs.name());
    gl::Uniform1i(program.first_joint, number(batch.first_joint));
    gl::Uniform2i(program.morph_range, number(batch.first_morph), number(batch.first_morph + batch.morph_count));
    gl::Uniform2i(program.morph_layout, number(batch.look->geometry->positions.size()), number(geometry.morph_floats));
    gl::Uniform3fv(program.copy_size, 1, &batch.pose->size.x);
}

glm::mat4x2 uv_transform(const Texture& texture) {
    const float angle = glm::radians(texture.rotation);
    const int first_column = texture.uv_set == 0 ? 0 : 2;
    glm::mat4x2 matrix{0};
    matrix[first_column] = Vec2{std::cos(angle), -std::sin(angle)} * texture.scale.x;
    matrix[first_column + 1] = Vec2{std::sin(angle), std::cos(angle)} * texture.scale.y;
    return matrix;
}

void feed_rows(AttributeSources& sources, Attribute placement, const AttributeSource& first) {
    for (std::size_t row = 0; row < 3; ++row) {
        sources.at(raw(placement) + row) = {first.buffer, first.offset + row * sizeof(Vec4), first.stride};
    }
}

void feed_instances(AttributeSources& sources, const DrawBatch& batch, GLuint buffer) {
    const auto member = [&](std::size_t offset) {
        // Copies take the place of instances, and all read the one that the batch has.
        const std::size_t stride = batch.copies != nullptr ? 0 : sizeof(Instance);
        return AttributeSource{buffer, batch.first * sizeof(Instance) + offset, stride};
    };
    feed_rows(sources, Attribute::instance_placement, member(offsetof(Instance, placement)));
    sources[raw(Attribute::instance_color)] = member(offsetof(Instance, linear_color));
    sources[raw(Attribute::instance_parameters)] = member(offsetof(Instance, parameters));
    sources[raw(Attribute::instance_node)] = member(offsetof(Instance, node));
}

GLenum primitive_of(Topology topology) {
    if (topology == Topology::triangles) return GL_TRIANGLES;
    return topology == Topology::lines ? GL_LINES : GL_POINTS;
}

}  // namespace

Painter::Painter(Resources& resources, RenderCounters& counters, bool software)
    : resources_{resources}, counters_{counters}, software_{software} {
    gl::ClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    gl::BlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    gl::PolygonOffset(1, 1);
    gl::Enable(GL_PROGRAM_POINT_SIZE);
    gl::Disable(GL_DITHER);
}

Status Painter::paint(const DrawList& list, const ListBuffers& buffers, const Pass& pass) {
    Status outcome;
    for (auto batch = list.batches.begin(); batch != list.batches.end() && outcome; ++batch) {
        if (batch->look->kind == LookKind::particle && pass.features.has(Feature::data_pass)) continue;
        outcome = paint_batch(*batch, buffers, pass);
        resources_.trim();
    }
    input_.release();
    gl::DepthMask(GL_TRUE);
    return outcome;
}

Status Painter::paint_batch(const DrawBatch& batch, const ListBuffers& buffers, const Pass& pass) {
    const Look& look = *batch.look;
    const Features features = features_of(batch, pass.features);
    DIORAMA_LET(program, programs_.with(features));
    DIORAMA_LET(geometry, resources_.geometry(*look.geometry));
    gl::UseProgram(program->object.name());
    gl::UniformMatrix4fv(program->clip_from_eye, 1, GL_FALSE, &pass.clip_from_eye[0].x);
    DIORAMA_TRY(bind_maps(look.surface, features, *program));
    set_state(look, features);
    set_material(look, *program);
    if (batch.pose != nullptr) set_pose(batch, *geometry, buffers, *program);

    AttributeSources sources = geometry->sources;
    feed_instances(sources, batch, buffers.instances.name());
    if (batch.copies == nullptr) {
        input_.bind(sources, geometry->indices.name());
        draw(*look.geometry, *program, batch.count, batch.mirrored);
        return {};
    }
    const DeviceCopies& copies = resources_.copies(*batch.copies, *batch.pose->instances);
    for (const bool mirrored : {false, true}) {
        const std::size_t offset = mirrored ? copies.plain * sizeof(Rows) : 0;
        feed_rows(sources, Attribute::copy_placement, {copies.rows.name(), offset, sizeof(Rows)});
        input_.bind(sources, geometry->indices.name());
        draw(*look.geometry, *program, mirrored ? copies.mirrored : copies.plain, mirrored != batch.mirrored);
    }
    return {};
}

Status Painter::bind_maps(const Surface& surface, Features features, const Program& program) {
    std::array<glm::mat4x2, map_count> transforms{};
    std::array<Vec2, map_count> offsets{};
    for (std::uint8_t unit = 0; unit < std::uint8_t{map_count}; ++unit) {
        const Feature map{unit};
        if (!features.has(map)) continue;
        const Texture& texture = **maps_of(surface).at(unit);
        DIORAMA_TRY(resources_.bind(unit, texture, map == Feature::base_color_map || map == Feature::emissive_map));
        transforms.at(unit) = uv_transform(texture);
        offsets.at(unit) = texture.offset;
    }
    gl::UniformMatrix4x2fv(program.map_transforms, map_count, GL_FALSE, &transforms[0][0].x);
    gl::Uniform2fv(program.map_offsets, map_count, &offsets[0].x);
    return {};
}

void Painter::draw(const Geometry& geometry, const Program& program, std::size_t instances, bool mirrored) {
    if (instances == 0) return;
    // Frames are drawn upside down, which turns the winding once more.
    gl::FrontFace(mirrored ? GL_CCW : GL_CW);
    gl::Uniform1f(program.handedness, mirrored ? -1 : 1);
    const GLenum primitive = primitive_of(geometry.topology);
    const auto corners = static_cast<GLsizei>(geometry.corner_count());
    // A software driver places vertices on this thread, and its other threads fill no pixel until a flush.
    const bool overlaps = software_ && instances * geometry.corner_count() >= corners_worth_overlapping;
    GLuint first = 0;
    for (const std::size_t percent : std::span{part_ends_percent}.last(overlaps ? part_ends_percent.size() : 1)) {
        const auto count = static_cast<GLsizei>(instances * percent / 100 - first);
        if (count == 0) continue;
        if (geometry.indices.empty()) {
            gl::DrawArraysInstancedBaseInstance(primitive, 0, corners, count, first);
        } else {
            gl::DrawElementsInstancedBaseInstance(primitive, corners, GL_UNSIGNED_INT, nullptr, count, first);
        }
        first += count;
        if (overlaps) gl::Flush();
        ++counters_.draw_calls;
    }
}

}  // namespace diorama::server::drawing
