#include "server/gltf/write_material.hpp"

#include <glm/common.hpp>
#include <glm/trigonometric.hpp>
#include <limits>

#include "protocol/support.hpp"

namespace diorama::server::gltf {

Result<MaterialWriter::Written> MaterialWriter::write(const Material& material) {
    if (material.surface.empty()) {
        return write(material, {.alpha_mode = material.color.a < 1 ? AlphaMode::blend : AlphaMode::opaque});
    }
    DIORAMA_LET(surface, library_.surface(material.surface));
    return write(material, *surface);
}

Result<MaterialWriter::Written> MaterialWriter::write(const Material& material, const Surface& surface) {
    for (const AssetId& image : surface.images()) DIORAMA_TRY(add_image(image));
    Written written;
    Object factors;
    factors.unless_default("baseColorFactor", glm::min(to_linear(material.color), 1.0F), Vec4{1})
        .unless_default("metallicFactor", material.metallic, 1.0F)
        .unless_default("roughnessFactor", material.roughness, 1.0F)
        .object("baseColorTexture", texture(surface.base_color_texture, written))
        .object("metallicRoughnessTexture", texture(surface.metallic_roughness_texture, written));
    Object normal = texture(surface.normal_texture, written);
    if (!normal.empty()) normal.unless_default("scale", surface.normal_scale, 1.0F);
    Object occlusion = texture(surface.occlusion_texture, written);
    if (!occlusion.empty())
        occlusion.unless_default("strength", std::clamp(surface.occlusion_strength, 0.0F, 1.0F), 1.0F);

    Object entry;
    entry.text("name", surface.name)
        .object("pbrMetallicRoughness", factors)
        .object("normalTexture", normal)
        .object("occlusionTexture", occlusion)
        .object("emissiveTexture", texture(surface.emissive_texture, written))
        .unless_default("doubleSided", surface.double_sided, false);
    if (surface.alpha_mode != AlphaMode::opaque) entry.text("alphaMode", alpha_mode_names[raw(surface.alpha_mode)]);
    if (surface.alpha_mode == AlphaMode::mask) entry.value("alphaCutoff", std::max(surface.alpha_cutoff, 0.0F));

    Object extensions;
    write_emission(surface, entry, extensions);
    if (material.unlit) extensions.raw(glb_.use(extension::unlit), "{}");
    written.index = glb_.add("materials", entry.object("extensions", extensions));
    return written;
}

void MaterialWriter::write_emission(const Surface& surface, Object& entry, Object& extensions) {
    // glTF's factor stops at 1, so any excess goes into the strength.
    const Vec3 color = glm::max(surface.emissive, 0.0F);
    const float excess = std::max({color.r, color.g, color.b, 1.0F});
    const float strength = std::clamp(surface.emissive_strength * excess, 0.0F, std::numeric_limits<float>::max());
    entry.unless_default("emissiveFactor", color / excess, Vec3{0});
    if (strength == 1) return;
    extensions.object(glb_.use(extension::emissive_strength), Object{}.value("emissiveStrength", strength));
}

Status MaterialWriter::add_image(const AssetId& id) {
    if (images_.contains(id)) return {};
    DIORAMA_LET(bytes, library_.bytes(id));
    const std::size_t view = glb_.add_view(bytes, Use::other);
    images_[id] = glb_.add("images", Object{}.value("bufferView", view).text("mimeType", image_media_type(bytes)));
    return glb_.status();
}

Object MaterialWriter::texture(const std::optional<Texture>& texture, Written& written) {
    if (!texture) return {};
    written.uv_sets = std::max(written.uv_sets, texture->uv_set + std::size_t{1});
    Object sampler;
    sampler.value("magFilter", filter_code(texture->mag_filter, Mipmaps::none))
        .value("minFilter", filter_code(texture->min_filter, texture->mipmaps))
        .value("wrapS", wrap_codes[raw(texture->wrap_u)])
        .value("wrapT", wrap_codes[raw(texture->wrap_v)]);
    Object entry;
    entry.value("source", images_[texture->image]).value("sampler", glb_.add("samplers", sampler));

    Object transform;
    transform.unless_default("offset", texture->offset, Vec2{0})
        .unless_default("rotation", glm::radians(texture->rotation), 0.0F)
        .unless_default("scale", texture->scale, Vec2{1});
    Object use;
    use.value("index", glb_.add("textures", entry)).unless_default("texCoord", int{texture->uv_set}, 0);
    if (!transform.empty())
        use.object("extensions", Object{}.object(glb_.use(extension::texture_transform), transform));
    return use;
}

}  // namespace diorama::server::gltf
