/// Asks a server for frames of the client's scene. docs/rendering.md is the guide.
///
///     Shot shot{.camera = "eye", .images = {{RenderOutput::depth, ImageFormat::raw}}};
///     Batch nudge{op::Translate{"crate", Vec3{1, 0, 0}}};
///     Rendering frame = render(scene, {.shots = {shot}, .batch = nudge}).value();
///     float distance = depths(frame.pictures[0]).value().at(640, 360);
///
/// A frame shows the whole scene, whatever the client's view, and all of the client's earlier batches.
#pragma once

#include <cstring>
#include <diorama/client.hpp>
#include <diorama/render.hpp>
#include <span>

namespace diorama {

struct RenderRequest {
    std::vector<Shot> shots{};
    /// The shots show exactly the revision that this batch makes, whoever else is editing. It applies exactly once.
    std::optional<Batch> batch{};
    /// The batch's own answers. A frame can fail though its batch applied, as when its camera is missing.
    SubmitOptions batch_options{};
    /// Unless it is 0, and with no batch, any revision from this one on will do. A render worker that has it then
    /// need not ask the scene's owner, and the frame may lack this client's later batches.
    Revision at_least{};
};

struct Rendering {
    Revision revision{};
    /// One for each shot.
    std::vector<Picture> pictures{};
};

/// A request that is on its way. Keep several going, and the server draws one while it encodes and sends others.
class PendingRender {
public:
    /// A blocking call, as Client describes them. If the connection is lost meanwhile, a request with no batch is sent
    /// again. One with a batch fails with `expired`, since its revision may be gone, and its batch alone is sent again.
    Result<Rendering> wait() &&;

private:
    struct Slot;
    friend Result<PendingRender> start_render(Client& client, RenderRequest request);
    explicit PendingRender(std::shared_ptr<Slot> slot) : slot_{std::move(slot)} {}

    std::shared_ptr<Slot> slot_;
};

/// It does not block. The wait fails with `limit_exceeded`, and the batch is not applied, if the server's queue is
/// full.
Result<PendingRender> start_render(Client& client, RenderRequest request);
/// Starts a request, and waits for it.
Result<Rendering> render(Client& client, RenderRequest request);

/// An error is its last call.
using FrameListener = std::function<void(Result<Rendering>)>;

/// A stream of frames, which ends when this is destroyed.
class [[nodiscard]] FrameWatch {
public:
    FrameWatch(FrameWatch&& other) noexcept = default;
    FrameWatch& operator=(FrameWatch&& other) noexcept;
    ~FrameWatch();

    /// Once this returns, the listener is not called again. The listener may call it.
    void stop();

private:
    struct State;
    friend Result<FrameWatch> watch_frames(Client& client, Shot shot, double rate, FrameListener listener);
    explicit FrameWatch(std::shared_ptr<State> state) : state_{std::move(state)} {}

    std::shared_ptr<State> state_;
};

/// Calls `listener`, as Client calls its listeners, with a frame now and then at most `rate` a second while the scene
/// changes. The next frame is drawn only once the listener has returned. After a reconnect the stream starts again.
Result<FrameWatch> watch_frames(Client& client, Shot shot, double rate, FrameListener listener);

/// A typed view of a raw image. It is valid for as long as its Picture is.
template <class Pixel>
struct Pixels {
    /// From the top left corner. Throws std::out_of_range outside the image.
    [[nodiscard]] Pixel at(std::uint32_t x, std::uint32_t y) const {
        if (x >= width || y >= height) throw std::out_of_range{"the pixel is outside the image"};
        Pixel pixel{};
        std::memcpy(&pixel, &bytes[(std::size_t{y} * width + x) * sizeof pixel], sizeof pixel);
        return pixel;
    }

    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::span<const std::uint8_t> bytes{};
};

struct Rgba8 {
    std::uint8_t red, green, blue, alpha;

    bool operator==(const Rgba8&) const = default;
};

// Each fails with `not_found` unless the picture has that output as ImageFormat::raw.
Result<Pixels<Rgba8>> colors(const Picture& picture);
Result<Pixels<float>> depths(const Picture& picture);
Result<Pixels<NodeId>> node_ids(const Picture& picture);
Result<Pixels<Vec3>> normals(const Picture& picture);

}  // namespace diorama
