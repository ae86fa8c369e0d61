// A real renderer, a scene to build for it, and pictures to read.
#pragma once

#include <array>
#include <cstring>

#include "server/assets/library.hpp"
#include "server/render/renderer.hpp"

namespace diorama::test {

using Rgba = std::array<int, 4>;

inline constexpr Color red{1, 0, 0, 1};
inline constexpr Color green{0, 1, 0, 1};
inline constexpr Color blue{0, 0, 1, 1};
inline constexpr Rgba black_pixel{0, 0, 0, 255};
inline constexpr Rgba red_pixel{255, 0, 0, 255};
inline constexpr Rgba green_pixel{0, 255, 0, 255};
inline constexpr Rgba blue_pixel{0, 0, 255, 255};
inline constexpr Rgba white_pixel{255, 255, 255, 255};

/// Pixels are counted from the top left.
struct Photo : Picture {
    [[nodiscard]] Rgba color(int x, int y) const;
    [[nodiscard]] float depth(int x, int y) const { return at<float>(RenderOutput::depth, x, y); }
    [[nodiscard]] NodeId id(int x, int y) const { return at<NodeId>(RenderOutput::ids, x, y); }
    [[nodiscard]] Vec3 normal(int x, int y) const { return at<Vec3>(RenderOutput::normals, x, y); }
    [[nodiscard]] const Bytes& data(RenderOutput output) const;
    /// How many pixels show the node.
    [[nodiscard]] int area(NodeId node) const;

private:
    template <class T>
    [[nodiscard]] T at(RenderOutput output, int x, int y) const {
        T value{};
        std::memcpy(&value, &data(output).at((static_cast<std::size_t>(y) * width + x) * sizeof(T)), sizeof(T));
        return value;
    }
};

/// Every output, 80 by 80, on black, with no environment or tone mapping. It is orthographic, from (0, 0, 10), with
/// ten pixels to a unit: the world's (x, y) is at the corner of the pixel (40 + 10x, 40 - 10y).
Shot front_view();

Mesh unlit_box(const Color& color, const Vec3& size = Vec3{2});
/// From -1 to 1 in X and Y, facing +Z, with a whole image upright on it.
Geometry square();
Quat turned(float degrees, const Vec3& axis);

class Studio {
public:
    explicit Studio(const server::RendererOptions& options = {});

    NodeId add(EntityData data, const Pose& pose = {}, NodeId parent = root_id);
    NodeId add_sprite(const Sprite& sprite, const Vec3& position, const Vec2& size, NodeId parent = root_id);
    void set(NodeId node, EntityData data);
    void set(NodeId node, const Attributes& attributes);
    void move(NodeId node, const Vec3& position);
    void reparent(NodeId node, NodeId parent);
    void destroy(NodeId node);

    AssetId put(const auto& asset) { return assets.put(encode(asset).value()).value(); }
    /// Rows of `width` pixels, from the top.
    AssetId put_image(std::uint32_t width, const std::vector<Rgba>& pixels);

    /// Sends what was changed to the replica.
    void send(bool snapshot = false);
    Result<Picture> try_shoot(const Shot& shot);
    Photo shoot(const Shot& shot = front_view()) { return {try_shoot(shot).value()}; }

    server::AssetLibrary assets;
    std::unique_ptr<server::Renderer> renderer;
    std::unique_ptr<server::RenderReplica> replica;
    std::uint64_t next_id = 1;
    SceneClock clock{};

private:
    /// Binds a new handle, as a stream may.
    protocol::Handle handle_of(NodeId node);

    protocol::Changes changes_;
    protocol::Handle next_handle_ = 1;
    std::uint64_t next_arrival_ = 1;
};

}  // namespace diorama::test
