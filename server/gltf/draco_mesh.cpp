#include "server/gltf/draco_mesh.hpp"

#include <draco/compression/mesh/mesh_edgebreaker_decoder.h>
#include <draco/compression/mesh/mesh_sequential_decoder.h>
#include <draco/core/varint_decoding.h>

#include "protocol/support.hpp"

namespace diorama::server::gltf {
namespace {

/// About what one of the decoder's tables takes. It has one for the mesh, and one for each attribute with seams.
constexpr std::size_t draco_bytes_per_face = 64;
constexpr std::size_t draco_bytes_per_vertex = 32;

/// Draco allocates whatever its stream asks for. This steps in before the two stages that do so.
template <class Decoder>
class BoundedDecoder final : public Decoder {
public:
    explicit BoundedDecoder(const Field& place) : place_{place} {}

private:
    bool DecodeConnectivity() override {
        constexpr bool edgebreaker = std::is_same_v<Decoder, draco::MeshEdgebreakerDecoder>;
        draco::DecoderBuffer ahead = *this->buffer();
        std::uint32_t faces = 0;
        std::uint32_t vertices = 0;
        std::uint8_t seamed_attributes = 0;
        const bool counted = edgebreaker
                                 ? draco::DecodeVarint(&vertices, &ahead) && draco::DecodeVarint(&faces, &ahead) &&
                                       ahead.Decode(&seamed_attributes)
                                 : draco::DecodeVarint(&faces, &ahead) && draco::DecodeVarint(&vertices, &ahead);
        const std::size_t tables = 1 + std::size_t{seamed_attributes};
        return counted && place_.spend(faces, tables * draco_bytes_per_face) &&
               place_.spend(vertices, tables * draco_bytes_per_vertex) && Decoder::DecodeConnectivity();
    }

    bool DecodeAllAttributes() override {
        const draco::PointCloud& points = *this->point_cloud();
        for (std::int32_t index = 0; index < points.num_attributes(); ++index) {
            // Each has a map from points to values, and holds its values both as integers and in their own type.
            const std::size_t words = 1 + 3 * std::size_t{points.attribute(index)->num_components()};
            if (!place_.spend(points.num_points(), words * sizeof(std::int32_t))) return false;
        }
        return Decoder::DecodeAllAttributes();
    }

    Field place_;
};

template <class Decoder>
draco::Status decode_with(const Field& place, draco::DecoderBuffer buffer, draco::Mesh& mesh) {
    return BoundedDecoder<Decoder>{place}.Decode(draco::DecoderOptions{}, &buffer, &mesh);
}

Status decode_draco(const Field& place, ByteView stream, draco::Mesh& mesh) {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char*>(stream.data()), stream.size());
    draco::DecoderBuffer ahead = buffer;
    draco::DracoHeader header{};
    if (!draco::PointCloudDecoder::DecodeHeader(&ahead, &header).ok() ||
        header.encoder_type != draco::TRIANGULAR_MESH) {
        return invalid("does not hold a Draco mesh");
    }
    // It is the version that the extension names, and the one whose counts BoundedDecoder can find.
    if (header.version_major != 2 || header.version_minor != 2) {
        return make_error(Errc::unsupported, "holds version {}.{} of Draco's format, and only 2.2 can be read",
                          header.version_major, header.version_minor);
    }
    const auto status = header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING
                            ? decode_with<draco::MeshEdgebreakerDecoder>(place, buffer, mesh)
                            : decode_with<draco::MeshSequentialDecoder>(place, buffer, mesh);
    return status.ok() ? Status{} : invalid("cannot be decoded: " + status.error_msg_string());
}

/// What a normalised integer of that type is divided by. Draco's own flag for it may differ from the accessor's.
float full_scale(Component component) {
    switch (component) {
        case Component::i8: return INT8_MAX;
        case Component::u8: return UINT8_MAX;
        case Component::i16: return INT16_MAX;
        case Component::u16: return UINT16_MAX;
        default: return 1;
    }
}

}  // namespace

DracoMesh::DracoMesh(const Field& extension, ByteView stream)
    : extension_{extension}, mesh_{std::make_unique<draco::Mesh>()} {
    // A stream that many primitives share is paid for by each, however little it yields.
    if (!extension.spend(stream.size(), 1)) return;
    try {
        if (const auto decoded = decode_draco(extension, stream, *mesh_); !decoded) extension.fail(decoded.error());
    } catch (const std::exception& exception) {
        extension.fail(fmt::format("cannot be decoded: {}", exception.what()));
    }
    for (std::int32_t index = 0; index < mesh_->num_attributes(); ++index) {
        if (auto* attribute = mesh_->attribute(index)) attribute->set_normalized(false);
    }
}

DracoMesh::~DracoMesh() = default;

std::vector<float> DracoMesh::floats(std::string_view attribute, const Layout& layout) const {
    const Field id = extension_["attributes"][attribute];
    const std::size_t points = mesh_->num_points();
    if (!id.spend(points, layout.components * sizeof(float))) return {};
    const auto* source = mesh_->GetAttributeByUniqueId(static_cast<std::uint32_t>(id.whole(0)));
    if (!source || source->num_components() != layout.components ||
        (!source->is_mapping_identity() && source->indices_map_size() < points)) {
        id.fail(fmt::format("names no {} attribute of the Draco mesh", type_name(layout.components)));
        return {};
    }
    std::vector<float> values(points * layout.components);
    for (std::uint32_t point = 0; point < points; ++point) {
        const auto index = source->mapped_index(draco::PointIndex{point});
        const std::span out{&values[point * layout.components], layout.components};
        if (index.value() >= source->size() || !source->ConvertValue<float>(index, out.data()) ||
            !std::ranges::all_of(out, [](float value) { return std::isfinite(value); })) {
            id.fail(fmt::format("has no finite value for vertex {}", point));
            return {};
        }
    }
    if (layout.normalized && source->data_type() != draco::DT_FLOAT32) {
        for (float& value : values) value = std::max(value / full_scale(layout.component), -1.0F);
    }
    return values;
}

std::vector<std::uint32_t> DracoMesh::indices() const {
    std::vector<std::uint32_t> corners;
    if (!extension_.spend(mesh_->num_faces(), 3 * sizeof(std::uint32_t))) return corners;
    corners.reserve(mesh_->num_faces() * std::size_t{3});
    for (std::uint32_t face = 0; face < mesh_->num_faces(); ++face) {
        for (const auto& point : mesh_->face(draco::FaceIndex{face})) corners.push_back(point.value());
    }
    return corners;
}

}  // namespace diorama::server::gltf
