// Materials, with their textures and images.
#pragma once

#include "server/assets/library.hpp"
#include "server/gltf/glb_writer.hpp"

namespace diorama::server::gltf {

class MaterialWriter {
public:
    struct Written {
        std::size_t index = 0;
        /// How many sets of texture coordinates a primitive with it must have.
        std::size_t uv_sets = 0;
    };

    MaterialWriter(GlbWriter& glb, AssetLibrary& library) : glb_{glb}, library_{library} {}

    Result<Written> write(const Material& material);
    /// The factors are the material's, and the rest is `surface`.
    Result<Written> write(const Material& material, const Surface& surface);

private:
    Status add_image(const AssetId& id);
    /// Empty for no texture. Its image has been added.
    Object texture(const std::optional<Texture>& texture, Written& written);
    void write_emission(const Surface& surface, Object& entry, Object& extensions);

    GlbWriter& glb_;
    AssetLibrary& library_;
    std::map<AssetId, std::size_t> images_;
};

}  // namespace diorama::server::gltf
