// A primitive that is compressed with Draco. Each call returns nothing if it fails.
#pragma once

#include "server/gltf/buffers.hpp"

namespace draco {
class Mesh;
}

namespace diorama::server::gltf {

class DracoMesh {
public:
    /// The sizes that the stream claims count against the model's limit before the decoder allocates for them.
    DracoMesh(const Field& extension, ByteView stream);
    DracoMesh(const DracoMesh&) = delete;
    DracoMesh& operator=(const DracoMesh&) = delete;
    ~DracoMesh();

    [[nodiscard]] bool has(std::string_view attribute) const { return bool{extension_["attributes"][attribute]}; }
    /// `layout` is that of the attribute's accessor.
    [[nodiscard]] std::vector<float> floats(std::string_view attribute, const Layout& layout) const;
    /// Of a list of triangles.
    [[nodiscard]] std::vector<std::uint32_t> indices() const;

private:
    Field extension_;
    std::unique_ptr<draco::Mesh> mesh_;
};

}  // namespace diorama::server::gltf
