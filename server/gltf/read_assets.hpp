// The parts of a model that become assets: meshes, materials, images and lists of matrices. Each is read once.
#pragma once

#include <set>

#include "server/gltf/buffers.hpp"

namespace diorama::server::gltf {

struct Primitive {
    AssetId geometry{};
    Material material{};
    std::size_t morph_targets = 0;
    /// One more than the highest joint that it names.
    std::size_t joints = 0;
};

/// What a call returns after a failure is harmless, and not to be used.
class AssetReader {
public:
    explicit AssetReader(Buffers& buffers) : buffers_{buffers} {}

    /// Those that draw something.
    const std::vector<Primitive>& primitives(const Field& mesh);
    AssetId inverse_binds(const Field& skin);
    AssetId instances(const Field& instancing);

    /// Decodes each different image. It comes last, so that a model over its limit of pixels costs no decoding.
    void check_images();
    /// Each different one once.
    std::vector<Bytes> take_assets() { return std::move(assets_); }

private:
    AssetId add(const Field& place, Result<Bytes> bytes);
    const std::optional<Primitive>& geometry(const Field& primitive);
    Material material(const Field& material);
    Surface surface(const Field& material);
    std::optional<Texture> texture(const Field& use);
    AssetId image(const Field& image);

    Buffers& buffers_;
    std::vector<Bytes> assets_;
    std::set<AssetId> ids_;
    /// Each different image's first entry, and its place in `assets_`.
    std::vector<std::pair<Field, std::size_t>> images_;
    std::size_t pixels_ = 0;

    std::map<const void*, std::vector<Primitive>> meshes_;
    std::map<const void*, Material> materials_;
    /// Images and skins.
    std::map<const void*, AssetId> entries_;
    /// By their JSON, since many that differ only in their material share their accessors.
    std::map<std::string, std::optional<Primitive>> geometries_;
    std::map<std::string, AssetId> instances_;
};

}  // namespace diorama::server::gltf
