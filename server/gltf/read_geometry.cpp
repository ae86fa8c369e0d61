#include "server/gltf/read_geometry.hpp"

#include <numeric>

#include "protocol/support.hpp"
#include "server/gltf/draco_mesh.hpp"

namespace diorama::server::gltf {
namespace {

using Indices = std::vector<std::uint32_t>;

constexpr std::array<std::size_t, 7> mode_codes{0, 1, 2, 3, 4, 5, 6};
constexpr std::array<std::string_view, 10> kept_attributes{"POSITION",   "NORMAL",   "TANGENT",  "TEXCOORD_0",
                                                           "TEXCOORD_1", "COLOR_0",  "JOINTS_0", "WEIGHTS_0",
                                                           "JOINTS_1",   "WEIGHTS_1"};

Topology topology_of(Mode mode) {
    if (mode == Mode::points) return Topology::points;
    return mode < Mode::triangles ? Topology::lines : Topology::triangles;
}

std::size_t corners_each(Topology topology) {
    if (topology == Topology::points) return 1;
    return topology == Topology::lines ? 2 : 3;
}

/// For strips, fans and loops.
Indices as_list(Mode mode, const Indices& run) {
    Indices list;
    const std::size_t count = run.size();
    if (topology_of(mode) == Topology::lines) {
        for (std::size_t at = 0; at + 1 < count; ++at) list.insert(list.end(), {run[at], run[at + 1]});
        if (mode == Mode::line_loop && count > 1) list.insert(list.end(), {run.back(), run.front()});
        return list;
    }
    for (std::size_t at = 0; at + 2 < count; ++at) {
        if (mode == Mode::triangle_fan) {
            list.insert(list.end(), {run[at + 1], run[at + 2], run[0]});
        } else {
            list.insert(list.end(), {run[at], run[at + 1 + at % 2], run[at + 2 - at % 2]});
        }
    }
    return list;
}

struct Influence {
    float weight = 0;
    float joint = 0;
};

class PrimitiveReader {
public:
    PrimitiveReader(Buffers& buffers, const Field& primitive)
        : buffers_{buffers}, primitive_{primitive}, attributes_{primitive["attributes"].required()} {
        if (const Field compressed = primitive.extension(extension::draco)) {
            draco_.emplace(compressed, buffers.view(compressed["bufferView"].required().follow("bufferViews")));
        }
    }

    std::optional<Geometry> read() {
        Document& document = primitive_.document();
        read_vertices();
        read_influences();
        read_targets();
        const bool draws = !geometry_.positions.empty() && read_indices();
        if (!draws) document.warnings.add("a primitive that draws nothing was left out");
        if (!draws || !document.ok()) return std::nullopt;
        return std::move(geometry_);
    }

private:
    /// Empty, or with a value for each vertex. The first call sets how many there are.
    std::vector<float> per_vertex(const Field& reference, std::vector<float> numbers, std::size_t components) {
        const std::size_t count = numbers.size() / components;
        if (vertex_count_ == 0) vertex_count_ = count;
        if (count == vertex_count_) return numbers;
        reference.fail(fmt::format("has {} elements, but POSITION has {}", count, vertex_count_));
        return {};
    }

    std::vector<float> numbers(std::string_view name, std::size_t components) {
        const Field reference = attributes_[name];
        if (!reference) return {};
        const Field accessor = reference.follow("accessors");
        const bool compressed = draco_ && draco_->has(name);
        return per_vertex(
            reference,
            compressed ? draco_->floats(name, layout_of(accessor, components)) : buffers_.floats(accessor, components),
            components);
    }

    template <class T>
    std::vector<T> attribute(std::string_view name) {
        return grouped<T>(numbers(name, T::length()));
    }

    void read_vertices() {
        geometry_.positions = attribute<Vec3>("POSITION");
        geometry_.normals = attribute<Vec3>("NORMAL");
        // glTF says to ignore tangents that come without normals.
        if (attributes_["NORMAL"]) geometry_.tangents = attribute<Vec4>("TANGENT");
        for (Vec4& tangent : geometry_.tangents) tangent.w = tangent.w < 0 ? -1 : 1;
        geometry_.uv0 = attribute<Vec2>("TEXCOORD_0");
        geometry_.uv1 = attribute<Vec2>("TEXCOORD_1");
        if (attributes_["COLOR_0"].follow("accessors")["type"].text() == type_name(3)) {
            for (const Vec3& color : attribute<Vec3>("COLOR_0")) geometry_.colors.emplace_back(color, 1);
        } else {
            geometry_.colors = attribute<Vec4>("COLOR_0");
        }
        for (const auto& [name, reference] : attributes_.members()) {
            if (std::ranges::count(kept_attributes, name) > 0) continue;
            primitive_.document().warnings.add(fmt::format("the vertex attribute {} was left out", quote(name)));
        }
    }

    void read_influences() {
        if (!attributes_["JOINTS_0"] && !attributes_["WEIGHTS_0"]) return;
        const std::array joints{attribute<Vec4>("JOINTS_0"), attribute<Vec4>("JOINTS_1")};
        const std::array weights{attribute<Vec4>("WEIGHTS_0"), attribute<Vec4>("WEIGHTS_1")};
        if (joints[0].size() != weights[0].size() || joints[1].size() != weights[1].size()) {
            return attributes_.fail("must have JOINTS and WEIGHTS in pairs");
        }
        if (!joints[1].empty()) primitive_.document().warnings.add("only the 4 heaviest joints of a vertex were kept");
        for (std::size_t vertex = 0; vertex < joints[0].size(); ++vertex) {
            std::array<Influence, 8> influences{};
            for (int at = 0; at < (joints[1].empty() ? 4 : 8); ++at) {
                influences[at] = {weights[at / 4][vertex][at % 4], joints[at / 4][vertex][at % 4]};
            }
            if (!joints[1].empty()) std::ranges::sort(influences, std::greater{}, &Influence::weight);
            add_influences(std::span{influences}.first(4));
        }
    }

    void add_influences(std::span<const Influence> influences) {
        Vec4& weights = geometry_.weights.emplace_back(0);
        for (int at = 0; at < 4; ++at) {
            weights[at] = std::max(influences[at].weight, 0.0F);
            // A joint with no weight can hold anything.
            const float joint = weights[at] > 0 ? influences[at].joint : 0;
            if (joint < 0 || joint >= limits::joints || joint != std::floor(joint)) {
                return attributes_["JOINTS_0"].fail(
                    fmt::format("holds {}, and a joint is a whole number below {}", joint, limits::joints));
            }
            geometry_.joints.push_back(static_cast<std::uint16_t>(joint));
        }
        if (weights == Vec4{0}) weights.x = 1;
    }

    void read_targets() {
        const Field targets = primitive_["targets"];
        if (const auto fits = check_limit(targets.size(), limits::morph_weights, "morph targets"); !fits) {
            return targets.fail(fits.error());
        }
        for (const Field& target : targets.elements()) {
            const auto offsets = [&](std::string_view name, bool has_base) -> std::vector<Vec3> {
                if (!target[name] || !has_base) return {};
                return grouped<Vec3>(per_vertex(target[name], buffers_.floats(target[name].follow("accessors"), 3), 3));
            };
            geometry_.morph_targets.push_back({offsets("POSITION", true), offsets("NORMAL", !geometry_.normals.empty()),
                                               offsets("TANGENT", !geometry_.tangents.empty())});
            if (target["TEXCOORD_0"] || target["TEXCOORD_1"] || target["COLOR_0"]) {
                primitive_.document().warnings.add("morphs of colours and texture coordinates were left out");
            }
        }
    }

    /// False if they draw nothing.
    bool read_indices() {
        const Field given = primitive_["indices"];
        const Field given_mode = primitive_["mode"];
        const Mode mode = given_mode && !draco_ ? static_cast<Mode>(given_mode.choice(mode_codes)) : Mode::triangles;
        const bool is_list = mode == Mode::points || mode == Mode::lines || mode == Mode::triangles;
        geometry_.topology = topology_of(mode);
        const std::size_t corners = corners_each(geometry_.topology);

        Indices& indices = geometry_.indices;
        if (draco_) {
            indices = draco_->indices();
        } else if (given) {
            indices = buffers_.integers(given.follow("accessors"), 1);
        } else if (is_list && vertex_count_ % corners == 0) {
            return true;
        } else {
            indices.resize(vertex_count_);
            std::iota(indices.begin(), indices.end(), 0U);
        }
        if (!indices.empty() && std::ranges::max(indices) >= vertex_count_) {
            given.fail(fmt::format("holds {}, but there are {} vertices", std::ranges::max(indices), vertex_count_));
        }
        if (!is_list && primitive_.spend(indices.size(), corners * sizeof(std::uint32_t))) {
            indices = as_list(mode, indices);
        }
        indices.resize(indices.size() / corners * corners);
        return !indices.empty();
    }

    Buffers& buffers_;
    Field primitive_;
    Field attributes_;
    std::optional<DracoMesh> draco_;
    std::size_t vertex_count_ = 0;
    Geometry geometry_;
};

}  // namespace

std::optional<Geometry> read_geometry(Buffers& buffers, const Field& primitive) {
    return PrimitiveReader{buffers, primitive}.read();
}

}  // namespace diorama::server::gltf
