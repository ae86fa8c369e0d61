// Small models that tests write, and a real scene to import them into. JSON here has ' for ".
#pragma once

#include <diorama/tree.hpp>
#include <nlohmann/json_fwd.hpp>

#include "server/gltf/export.hpp"
#include "server/gltf/import.hpp"
#include "server/spatial/queries.hpp"

namespace diorama::server {
class Authority;
}

namespace diorama::server::gltf {

using Floats = std::vector<float>;
using Lines = std::vector<std::string>;

/// It starts as one node, "a", with one triangle: accessors[0], in bufferViews[0].
class Draft {
public:
    Draft();
    ~Draft();

    /// Sets the value at a JSON pointer. "null" removes a member.
    Draft& set(const std::string& pointer, const std::string& json);
    /// Each takes the next index.
    Draft& view(ByteView bytes);
    Draft& floats(const std::string& type, const Floats& values) { return accessor(type, 5126, values); }
    template <class T>
    Draft& accessor(const std::string& type, int component, const std::vector<T>& values) {
        view({reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(T)});
        return describe_last_view(type, component, values.size());
    }

    /// A JSON pointer to every value.
    [[nodiscard]] Lines pointers() const;
    [[nodiscard]] Bytes glb() const;
    /// With its buffer at that URI, or by default inside it.
    [[nodiscard]] std::string gltf(const std::string& uri = {}) const;

    Bytes binary;

private:
    Draft& describe_last_view(const std::string& type, int component, std::size_t numbers);

    std::unique_ptr<nlohmann::json> json_;
};

/// Adds a textured material, a skin over "hip" and "knee", a morph target, a clip "bend", a camera and a light.
void furnish(Draft& draft);

Bytes bytes_of(std::string_view text);
/// One pixel.
Bytes tiny_png();
/// Two triangles that cover the unit square. Attribute 0 is positions, and 1 is colours in bytes.
Bytes draco_square(bool edgebreaker);
/// Puts such a stream in place of the triangle.
void compress(Draft& draft, const Bytes& stream);

class Lab {
public:
    Lab();
    ~Lab();

    /// Returns the warnings.
    Result<Lines> try_import(ByteView file, const ReadOptions& options = {});
    /// The rest throw on a refusal.
    Lines import_model(const Draft& draft) { return try_import(draft.glb()).value(); }
    Result<WrittenModel> try_export(const NodeRef& node = "/", std::size_t bytes_max = limits::asset_bytes);
    /// Returns the export's warnings. If DIORAMA_KEEP_EXPORTS names a folder, the .glb also goes there.
    Lines copy_to(Lab& other, const NodeRef& node = "/");

    void apply(const std::string& json_lines);
    void apply(const Batch& batch);
    void tick(double dt);

    [[nodiscard]] Tree tree();
    [[nodiscard]] Node node(const NodeRef& node = "a") { return tree().find(node).value(); }
    template <class T = Mesh>
    [[nodiscard]] T entity(const NodeRef& on = "a", std::size_t index = 0) {
        return std::get<T>(node(on).entities().at(index).data);
    }
    [[nodiscard]] Geometry geometry(const NodeRef& on = "a") { return *library.geometry(entity(on).geometry).value(); }
    [[nodiscard]] Surface surface(const NodeRef& on = "a") {
        return *library.surface(entity(on).material.surface).value();
    }
    [[nodiscard]] DrawnTotals drawn();
    [[nodiscard]] std::vector<Clip> clips();

    AssetLibrary library;

private:
    std::unique_ptr<Authority> authority_;
};

/// The largest difference between two numbers, over the largest number or 1.
double difference(const Mat4& first, const Mat4& second);
bool near(const Vec3& first, const Vec3& second);
bool mentions(const Lines& warnings, std::string_view words);

}  // namespace diorama::server::gltf
