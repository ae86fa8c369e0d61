#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>

#include "tests/unit/gltf/fixtures.hpp"

namespace diorama::server::gltf {

Bytes draco_square(bool edgebreaker) {
    const std::array<Vec3, 4> corners{{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}};
    const std::array<std::uint8_t, 4> color{255, 51, 0, 255};
    draco::TriangleSoupMeshBuilder builder;
    builder.Start(2);
    const int positions = builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
    const int colors = builder.AddAttribute(draco::GeometryAttribute::COLOR, 4, draco::DT_UINT8);
    for (std::uint32_t face = 0; face < 2; ++face) {
        const draco::FaceIndex index{face};
        builder.SetAttributeValuesForFace(positions, index, corners.data(), &corners[face + 1], &corners[face + 2]);
        builder.SetPerFaceAttributeValueForFace(colors, index, color.data());
    }
    draco::Encoder encoder;
    encoder.SetAttributeQuantization(draco::GeometryAttribute::POSITION, 11);
    encoder.SetEncodingMethod(edgebreaker ? draco::MESH_EDGEBREAKER_ENCODING : draco::MESH_SEQUENTIAL_ENCODING);
    draco::EncoderBuffer stream;
    if (!encoder.EncodeMeshToBuffer(*builder.Finalize(), &stream).ok()) throw std::runtime_error{"cannot encode"};
    return bytes_of({stream.data(), stream.size()});
}

void compress(Draft& draft, const Bytes& stream) {
    draft.view(stream)
        .set("/extensionsRequired", "['KHR_draco_mesh_compression']")
        .set("/accessors", R"([{'componentType': 5126, 'type': 'VEC3', 'count': 4},
                               {'componentType': 5121, 'type': 'VEC4', 'count': 4, 'normalized': true}])")
        .set("/meshes/0/primitives/0", R"({'attributes': {'POSITION': 0, 'COLOR_0': 1}, 'extensions':
            {'KHR_draco_mesh_compression': {'bufferView': 1, 'attributes': {'POSITION': 0, 'COLOR_0': 1}}}})");
}

}  // namespace diorama::server::gltf
