#include "server/gltf/read_assets.hpp"

#include <glm/common.hpp>
#include <glm/ext/quaternion_geometric.hpp>
#include <glm/trigonometric.hpp>

#include "protocol/support.hpp"
#include "server/assets/images.hpp"
#include "server/assets/loaded.hpp"
#include "server/gltf/decompose.hpp"
#include "server/gltf/limits.hpp"
#include "server/gltf/read_geometry.hpp"

namespace diorama::server::gltf {
namespace {

template <class Cache, class Make>
auto& cached(Cache& cache, typename Cache::key_type key, Make&& make) {
    const auto found = cache.find(key);
    return found != cache.end() ? found->second : cache.emplace(std::move(key), make()).first->second;
}

std::string key_of(const Field& holder, std::initializer_list<std::string_view> parts) {
    std::string key;
    for (const std::string_view part : parts) key += holder[part].json() + ',';
    return key;
}

/// Exporters round, and so write factors such as 1.0000001.
template <class T>
T fraction(const T& value) {
    return glm::clamp(value, 0.0F, 1.0F);
}

void read_sampler(const Field& sampler, Texture& texture) {
    texture.wrap_u = static_cast<Wrap>(sampler["wrapS"].choice(wrap_codes));
    texture.wrap_v = static_cast<Wrap>(sampler["wrapT"].choice(wrap_codes));
    texture.mag_filter = static_cast<Filter>(sampler["magFilter"].choice(filter_codes) % 2);
    const std::size_t minifying = sampler["minFilter"].choice(filter_codes);
    texture.min_filter = static_cast<Filter>(minifying % 2);
    texture.mipmaps = static_cast<Mipmaps>(minifying / 2);
}

std::vector<Pose> read_instance_poses(Buffers& buffers, const Field& attributes) {
    std::vector<Pose> poses;
    const auto read = [&]<class T>(std::string_view name, T /*type*/, auto&& store) {
        if (!attributes[name]) return;
        const auto values = buffers.values<T>(attributes[name].follow("accessors"));
        if (const auto fits = check_limit(values.size(), limits::instances, "instances"); !fits) {
            return attributes[name].fail(fits.error());
        }
        if (poses.empty() && attributes.spend(values.size(), sizeof(Mat4))) poses.resize(values.size());
        if (values.size() != poses.size()) return attributes[name].fail("must have as many elements as the others");
        for (std::size_t index = 0; index < values.size(); ++index) store(poses[index], values[index]);
    };
    read("TRANSLATION", Vec3{}, [](Pose& pose, Vec3 value) { pose.position = value; });
    read("SCALE", Vec3{}, [](Pose& pose, Vec3 value) { pose.scale = value; });
    read("ROTATION", Vec4{}, [&](Pose& pose, Vec4 value) {
        if (value == Vec4{0}) attributes["ROTATION"].fail("holds a zero quaternion");
        pose.orientation = {value.w, value.x, value.y, value.z};
    });
    return poses;
}

}  // namespace

AssetId AssetReader::add(const Field& place, Result<Bytes> bytes) {
    if (!bytes) place.fail(bytes.error());
    if (!place.document().ok()) return {};
    AssetId id = asset_id(*bytes);
    if (ids_.insert(id).second) assets_.push_back(std::move(*bytes));
    return id;
}

const std::vector<Primitive>& AssetReader::primitives(const Field& mesh) {
    return cached(meshes_, mesh.identity(), [&] {
        std::vector<Primitive> drawn;
        for (const Field& primitive : mesh["primitives"].required().elements()) {
            const auto& shape = geometry(primitive);
            if (shape) drawn.emplace_back(*shape).material = material(primitive["material"].follow("materials"));
        }
        return drawn;
    });
}

const std::optional<Primitive>& AssetReader::geometry(const Field& primitive) {
    return cached(geometries_, key_of(primitive, {"attributes", "indices", "mode", "targets", "extensions"}),
                  [&]() -> std::optional<Primitive> {
                      const auto read = read_geometry(buffers_, primitive);
                      if (!read) return std::nullopt;
                      return Primitive{.geometry = add(primitive, encode(*read)),
                                       .morph_targets = read->morph_targets.size(),
                                       .joints = joints_needed(*read)};
                  });
}

Material AssetReader::material(const Field& material) {
    return cached(materials_, material.identity(), [&] {
        const Field factors = material["pbrMetallicRoughness"];
        return Material{.color = fraction(to_srgb(fraction(factors["baseColorFactor"].vector(Vec4{1})))),
                        .unlit = bool{material.extension(extension::unlit)},
                        .metallic = fraction(factors["metallicFactor"].number(1)),
                        .roughness = fraction(factors["roughnessFactor"].number(1)),
                        .surface = add(material, encode(surface(material)))};
    });
}

Surface AssetReader::surface(const Field& material) {
    const Field factors = material["pbrMetallicRoughness"];
    const Field strength = material.extension(extension::emissive_strength)["emissiveStrength"];
    return {.name = std::string{material["name"].text()},
            .base_color_texture = texture(factors["baseColorTexture"]),
            .metallic_roughness_texture = texture(factors["metallicRoughnessTexture"]),
            .normal_texture = texture(material["normalTexture"]),
            .normal_scale = material["normalTexture"]["scale"].number(1),
            .occlusion_texture = texture(material["occlusionTexture"]),
            .occlusion_strength = fraction(material["occlusionTexture"]["strength"].number(1)),
            .emissive_texture = texture(material["emissiveTexture"]),
            .emissive = glm::max(material["emissiveFactor"].vector(Vec3{0}), 0.0F),
            .emissive_strength = std::max(strength.number(1), 0.0F),
            .alpha_mode = static_cast<AlphaMode>(material["alphaMode"].choice(alpha_mode_names)),
            .alpha_cutoff = std::max(material["alphaCutoff"].number(0.5F), 0.0F),
            .double_sided = material["doubleSided"].flag(false)};
}

std::optional<Texture> AssetReader::texture(const Field& use) {
    if (!use) return std::nullopt;
    const Field entry = use["index"].required().follow("textures");
    const Field transform = use.extension(extension::texture_transform);
    const std::size_t uv_set = transform["texCoord"].whole(use["texCoord"].whole(0));
    if (!entry["source"] || uv_set > 1) {
        use.document().warnings.add(uv_set > 1 ? "a texture that uses coordinates beyond TEXCOORD_1 was left out"
                                               : "a texture with no PNG or JPEG source was left out");
        return std::nullopt;
    }
    Texture texture{.image = image(entry["source"].follow("images")),
                    .uv_set = static_cast<std::uint8_t>(uv_set),
                    .offset = transform["offset"].vector(Vec2{0}),
                    .rotation = glm::degrees(transform["rotation"].number(0)),
                    .scale = transform["scale"].vector(Vec2{1})};
    read_sampler(entry["sampler"].follow("samplers"), texture);
    return texture;
}

AssetId AssetReader::image(const Field& image) {
    return cached(entries_, image.identity(), [&] {
        Bytes bytes;
        if (image["bufferView"]) {
            const ByteView view = buffers_.view(image["bufferView"].follow("bufferViews"));
            if (image.spend(view.size(), 1)) bytes.assign(view.begin(), view.end());
        } else {
            bytes = buffers_.fetch(image["uri"]);
        }
        if (kind_of(bytes) != AssetKind::image) image.fail("is not a PNG or JPEG image");
        const auto size = image_size(bytes);
        if (!size) image.fail(size.error());
        const std::size_t place = assets_.size();
        AssetId id = add(image, std::move(bytes));
        if (size && place < assets_.size()) {
            images_.emplace_back(image, place);
            pixels_ += std::size_t{size->width} * size->height;
            const auto fits = check_limit(pixels_, limits::model_pixels, "pixels in a model's images");
            if (!fits) image.fail(fits.error());
        }
        return id;
    });
}

void AssetReader::check_images() {
    for (const auto& [image, place] : images_) {
        if (!image.document().ok()) return;
        if (const auto pixels = decode_image(assets_[place]); !pixels) image.fail(pixels.error());
    }
}

AssetId AssetReader::inverse_binds(const Field& skin) {
    return cached(entries_, skin.identity(), [&] {
        const std::size_t joints = skin["joints"].size();
        const Field given = skin["inverseBindMatrices"];
        Matrices binds;
        if (given) {
            binds.matrices = buffers_.values<Mat4>(given.follow("accessors"));
            if (binds.matrices.size() < joints) {
                given.fail(fmt::format("has {} matrices for {} joints", binds.matrices.size(), joints));
            }
        }
        if (skin.spend(joints, sizeof(Mat4))) binds.matrices.resize(joints, Mat4{1});
        // An inverse that was computed in floats has a last row that is only nearly right.
        for (Mat4& matrix : binds.matrices) {
            for (int column = 0; column < 4; ++column) matrix[column].w = column == 3 ? 1 : 0;
        }
        return add(skin, encode(binds));
    });
}

AssetId AssetReader::instances(const Field& instancing) {
    const Field attributes = instancing["attributes"].required();
    return cached(instances_, key_of(attributes, {"TRANSLATION", "ROTATION", "SCALE"}), [&] {
        Matrices list;
        for (const Pose& pose : read_instance_poses(buffers_, attributes)) list.matrices.emplace_back(matrix_of(pose));
        if (list.matrices.empty()) attributes.document().warnings.add("instances with no transforms were left out");
        return list.matrices.empty() ? AssetId{} : add(instancing, encode(list));
    });
}

}  // namespace diorama::server::gltf
