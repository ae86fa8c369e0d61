#include "server/render/gl/resources.hpp"

#include <bit>

#include "protocol/support.hpp"
#include "server/render/draw_list.hpp"

namespace diorama::server::drawing {
namespace {

/// A guess at what a driver keeps for each object, so that the budget also bounds a host of tiny ones.
constexpr std::size_t overhead_bytes = 4096;

/// Both sets share one attribute, because OpenGL promises only 16.
std::vector<Vec4> joined_uvs(const Geometry& geometry) {
    std::vector<Vec4> uvs(std::max(geometry.uv0.size(), geometry.uv1.size()));
    for (std::size_t vertex = 0; vertex < uvs.size(); ++vertex) {
        uvs[vertex] = {geometry.uv0.empty() ? Vec2{0} : geometry.uv0[vertex],
                       geometry.uv1.empty() ? Vec2{0} : geometry.uv1[vertex]};
    }
    return uvs;
}

std::size_t morph_parts(const Geometry& geometry) {
    std::size_t parts = 1;
    for (const MorphTarget& target : geometry.morph_targets) {
        if (!target.tangents.empty()) return 3;
        if (!target.normals.empty()) parts = 2;
    }
    return parts;
}

std::vector<Vec3> morph_offsets(const Geometry& geometry, std::size_t parts) {
    std::vector<Vec3> offsets;
    offsets.reserve(geometry.morph_targets.size() * geometry.positions.size() * parts);
    for (const MorphTarget& target : geometry.morph_targets) {
        const std::array lists{&target.positions, &target.normals, &target.tangents};
        for (std::size_t vertex = 0; vertex < geometry.positions.size(); ++vertex) {
            for (const auto* list : std::span{lists}.first(parts)) {
                offsets.push_back(list->empty() ? Vec3{0} : (*list)[vertex]);
            }
        }
    }
    return offsets;
}

Object buffer_holding(RenderCounters& counters, std::span<const std::byte> bytes) {
    if (bytes.empty()) return {};
    Object buffer = make_buffer(counters, bytes.size());
    upload(counters, buffer, 0, bytes);
    return buffer;
}

DeviceGeometry upload_geometry(RenderCounters& counters, const Geometry& geometry) {
    const std::vector<Vec4> uvs = joined_uvs(geometry);
    const std::array<std::span<const std::byte>, vertex_attribute_count> columns{
        bytes_of(geometry.positions), bytes_of(geometry.normals), bytes_of(geometry.tangents), bytes_of(uvs),
        bytes_of(geometry.colors),    bytes_of(geometry.joints),  bytes_of(geometry.weights)};
    std::size_t total = 0;
    for (const auto& column : columns) total += column.size();

    const std::size_t parts = morph_parts(geometry);
    DeviceGeometry result{.vertices = make_buffer(counters, total),
                          .indices = buffer_holding(counters, bytes_of(geometry.indices)),
                          .morphs = buffer_holding(counters, bytes_of(morph_offsets(geometry, parts))),
                          .morph_floats = 3 * parts};
    for (std::size_t offset = 0, attribute = 0; attribute < columns.size(); ++attribute) {
        const auto& column = columns.at(attribute);
        if (column.empty()) continue;
        upload(counters, result.vertices, offset, column);
        result.sources.at(attribute) = {result.vertices.name(), offset, column.size() / geometry.positions.size()};
        offset += column.size();
    }
    return result;
}

Object upload_image(RenderCounters& counters, const DecodedImage& image, bool srgb) {
    Object texture = make_texture(GL_TEXTURE_2D);
    const auto width = static_cast<GLsizei>(image.width);
    const auto height = static_cast<GLsizei>(image.height);
    const auto levels = static_cast<GLsizei>(std::bit_width(std::max(image.width, image.height)));
    gl::TextureStorage2D(texture.name(), levels, srgb ? GL_SRGB8_ALPHA8 : GL_RGBA8, width, height);
    gl::TextureSubImage2D(texture.name(), 0, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, image.pixels.data());
    gl::GenerateTextureMipmap(texture.name());
    texture.charge(counters, image.pixels.size() + image.pixels.size() / 3);
    counters.uploaded_bytes += image.pixels.size();
    return texture;
}

GLint wrap_mode(Wrap wrap) {
    if (wrap == Wrap::repeat) return GL_REPEAT;
    return wrap == Wrap::clamp ? GL_CLAMP_TO_EDGE : GL_MIRRORED_REPEAT;
}

GLint filter_mode(Filter filter, Mipmaps mipmaps) {
    const bool linear = filter == Filter::linear;
    if (mipmaps == Mipmaps::linear) return linear ? GL_LINEAR_MIPMAP_LINEAR : GL_NEAREST_MIPMAP_LINEAR;
    if (mipmaps == Mipmaps::nearest) return linear ? GL_LINEAR_MIPMAP_NEAREST : GL_NEAREST_MIPMAP_NEAREST;
    return linear ? GL_LINEAR : GL_NEAREST;
}

}  // namespace

Resources::Resources(AssetLibrary& assets, RenderCounters& counters, std::size_t budget_bytes)
    : assets_{assets}, counters_{counters}, budget_bytes_{budget_bytes} {
    gl::GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &most_storage_bytes_);
}

Result<const DeviceGeometry*> Resources::geometry(const LoadedGeometry& geometry) {
    Key key{Use::geometry, geometry.key};
    if (const Value* known = find(key)) return &std::get<DeviceGeometry>(*known);
    const std::size_t offsets = geometry.morph_targets.size() * geometry.positions.size() * morph_parts(geometry);
    DIORAMA_TRY(check_limit(offsets * sizeof(Vec3), most_storage_bytes_, "bytes of one mesh's morphs on this device"));
    DeviceGeometry uploaded = upload_geometry(counters_, geometry);
    const std::size_t bytes = uploaded.vertices.bytes() + uploaded.indices.bytes() + uploaded.morphs.bytes();
    return &std::get<DeviceGeometry>(keep(std::move(key), std::move(uploaded), bytes));
}

const DeviceCopies& Resources::copies(const AssetId& id, const Matrices& matrices) {
    Key key{Use::copies, id};
    if (const Value* known = find(key)) return std::get<DeviceCopies>(*known);
    std::vector<Rows> rows;
    std::vector<Rows> mirrored;
    for (const Mat4& matrix : matrices.matrices) (mirrors(matrix) ? mirrored : rows).push_back(rows_of(matrix));
    DeviceCopies uploaded{.plain = rows.size(), .mirrored = mirrored.size()};
    rows.insert(rows.end(), mirrored.begin(), mirrored.end());
    uploaded.rows = buffer_holding(counters_, bytes_of(rows));
    return std::get<DeviceCopies>(keep(std::move(key), std::move(uploaded), bytes_of(rows).size()));
}

Status Resources::bind(GLuint unit, const Texture& texture, bool srgb) {
    Key key{srgb ? Use::srgb_image : Use::linear_image, texture.image};
    const Value* value = find(key);
    if (value == nullptr) {
        DIORAMA_LET(image, assets_.image(texture.image));
        Object uploaded = upload_image(counters_, *image, srgb);
        const std::size_t bytes = uploaded.bytes();
        value = &keep(std::move(key), std::move(uploaded), bytes);
    }
    gl::BindTextureUnit(unit, std::get<Object>(*value).name());
    gl::BindSampler(unit, sampler(texture));
    return {};
}

GLuint Resources::sampler(const Texture& texture) {
    const std::array modes{wrap_mode(texture.wrap_u), wrap_mode(texture.wrap_v),
                           filter_mode(texture.mag_filter, Mipmaps::none),
                           filter_mode(texture.min_filter, texture.mipmaps)};
    Object& sampler = samplers_[modes];
    if (sampler.name() != 0) return sampler.name();
    GLuint name = 0;
    gl::CreateSamplers(1, &name);
    sampler = {Object::Kind::sampler, name};
    gl::SamplerParameteri(name, GL_TEXTURE_WRAP_S, modes[0]);
    gl::SamplerParameteri(name, GL_TEXTURE_WRAP_T, modes[1]);
    gl::SamplerParameteri(name, GL_TEXTURE_MAG_FILTER, modes[2]);
    gl::SamplerParameteri(name, GL_TEXTURE_MIN_FILTER, modes[3]);
    return name;
}

Resources::Value* Resources::find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->value;
}

Resources::Value& Resources::keep(Key key, Value value, std::size_t bytes) {
    entries_.push_front({key, std::move(value), bytes + overhead_bytes});
    index_.emplace(std::move(key), entries_.begin());
    bytes_ += entries_.front().bytes;
    return entries_.front().value;
}

void Resources::trim() {
    for (; bytes_ > budget_bytes_; entries_.pop_back()) {
        bytes_ -= entries_.back().bytes;
        index_.erase(entries_.back().key);
    }
}

void Resources::clear() {
    index_.clear();
    entries_.clear();
    bytes_ = 0;
}

}  // namespace diorama::server::drawing
