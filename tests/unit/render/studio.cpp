#include "tests/unit/render/studio.hpp"

#include <spng.h>

#include <algorithm>
#include <glm/ext/quaternion_trigonometric.hpp>

namespace diorama::test {

const Bytes& Photo::data(RenderOutput output) const {
    const auto image = std::ranges::find(images, output, [](const Image& one) { return one.kind.output; });
    if (image == images.end()) throw std::runtime_error{"the picture lacks that output"};
    return image->data;
}

Rgba Photo::color(int x, int y) const {
    const auto bytes = at<std::array<std::uint8_t, 4>>(RenderOutput::color, x, y);
    return {bytes[0], bytes[1], bytes[2], bytes[3]};
}

int Photo::area(NodeId node) const {
    int count = 0;
    for (int y = 0; y < static_cast<int>(height); ++y) {
        for (int x = 0; x < static_cast<int>(width); ++x) count += id(x, y) == node ? 1 : 0;
    }
    return count;
}

Shot front_view() {
    Shot shot{.pose = Pose{.position = {0, 0, 10}},
              .lens = Camera{.projection = Projection::orthographic, .height = 8, .near = 1, .far = 100},
              .width = 80,
              .height = 80,
              .samples = 1,
              .background = {0, 0, 0, 1},
              .environment = 0,
              .tone_mapping = false};
    for (const auto output : {RenderOutput::color, RenderOutput::depth, RenderOutput::ids, RenderOutput::normals}) {
        shot.images.push_back({output, ImageFormat::raw});
    }
    return shot;
}

Mesh unlit_box(const Color& color, const Vec3& size) {
    return {.size = size, .material = {.color = color, .unlit = true}};
}

Geometry square() {
    return {.positions = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}},
            .normals = std::vector<Vec3>(4, Vec3{0, 0, 1}),
            .uv0 = {{0, 1}, {1, 1}, {1, 0}, {0, 0}},
            .indices = {0, 1, 2, 0, 2, 3}};
}

Quat turned(float degrees, const Vec3& axis) { return glm::angleAxis(glm::radians(degrees), axis); }

Studio::Studio(const server::RendererOptions& options)
    : renderer{server::Renderer::open(options, assets).value()}, replica{renderer->make_replica()} {}

protocol::Handle Studio::handle_of(NodeId node) {
    changes_.known.add(next_handle_, node);
    return next_handle_++;
}

NodeId Studio::add(EntityData data, const Pose& pose, NodeId parent) {
    const NodeId node{next_id++};
    const protocol::Handle handle = next_handle_++;
    changes_.bound.add(handle, node);
    changes_.places.add(handle, {parent, next_arrival_++});
    changes_.positions.add(handle, pose.position);
    changes_.orientations.add(handle, pose.orientation);
    changes_.scales.add(handle, pose.scale);
    if (data.index() != 0) changes_.entities.add(handle, Entities{{{EntityId{raw(node)}, "", std::move(data)}}});
    return node;
}

NodeId Studio::add_sprite(const Sprite& sprite, const Vec3& position, const Vec2& size, NodeId parent) {
    const NodeId node = add(sprite, {.position = position}, parent);
    set(node, Attributes{.size = size});
    return node;
}

void Studio::set(NodeId node, EntityData data) {
    changes_.entities.add(handle_of(node), Entities{{{EntityId{raw(node)}, "", std::move(data)}}});
}

void Studio::set(NodeId node, const Attributes& attributes) { changes_.attributes.add(handle_of(node), attributes); }
void Studio::move(NodeId node, const Vec3& position) { changes_.positions.add(handle_of(node), position); }
void Studio::reparent(NodeId node, NodeId parent) { changes_.places.add(handle_of(node), {parent, next_arrival_++}); }
void Studio::destroy(NodeId node) { changes_.destroyed.push_back(node); }

AssetId Studio::put_image(std::uint32_t width, const std::vector<Rgba>& pixels) {
    Bytes plain;
    for (const Rgba& pixel : pixels) plain.insert(plain.end(), pixel.begin(), pixel.end());
    const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> encoder{spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free};
    spng_ihdr header{width, static_cast<std::uint32_t>(pixels.size() / width), 8, SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    spng_set_option(encoder.get(), SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(encoder.get(), &header);
    int error = spng_encode_image(encoder.get(), plain.data(), plain.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    std::size_t size = 0;
    const std::unique_ptr<std::uint8_t, void (*)(void*)> file{
        static_cast<std::uint8_t*>(spng_get_png_buffer(encoder.get(), &size, &error)), std::free};
    return assets.put({file.get(), file.get() + size}).value();
}

void Studio::send(bool snapshot) {
    replica->apply(std::exchange(changes_, {}), snapshot, clock).value();
    next_handle_ = 1;
}

Result<Picture> Studio::try_shoot(const Shot& shot) {
    send();
    return renderer->render(*replica, shot);
}

}  // namespace diorama::test
