#include <diorama/client_frames.hpp>

#include "client/cpp/driver.hpp"

namespace diorama {
namespace {

Result<Rendering> rendering_in(Result<protocol::Message> answer) {
    if (!answer) return std::move(answer).error();
    auto* const rendered = std::get_if<protocol::Rendered>(&*answer);
    if (rendered == nullptr) return Error{Errc::malformed, "the server's answer does not fit the request"};
    return Rendering{rendered->revision, std::move(rendered->pictures)};
}

template <class Pixel>
Result<Pixels<Pixel>> raw_pixels(const Picture& picture, RenderOutput output, std::string_view name) {
    const auto image = std::ranges::find(picture.images, ImageKind{output, ImageFormat::raw}, &Image::kind);
    if (image == picture.images.end()) return make_error(Errc::not_found, "the picture has no raw image of {}", name);
    const std::size_t count = image->data.size() / sizeof(Pixel);
    if (count != std::size_t{picture.width} * picture.height) {
        return make_error(Errc::malformed, "the image of {} does not have the picture's size", name);
    }
    return Pixels<Pixel>{picture.width, picture.height, image->data};
}

}  // namespace

/// Carries an answer from the client's thread to a caller, who may have given up waiting.
struct PendingRender::Slot {
    /// Weak, since the driver's own callback holds the slot.
    std::weak_ptr<client::Driver> driver;
    client::Ticket ticket = 0;
    bool has_batch = false;
    Result<Rendering> answer = Error{};
    std::atomic<bool> filled = false;
};

Result<PendingRender> start_render(Client& client, RenderRequest request) {
    const auto driver = client::Driver::shared(client);
    const auto slot = std::make_shared<PendingRender::Slot>();
    const auto fill = [slot](Result<protocol::Message> answer) {
        slot->answer = rendering_in(std::move(answer));
        slot->filled = true;
    };
    slot->driver = driver;
    slot->has_batch = request.batch.has_value();
    DIORAMA_LET(ticket, driver->change([&](client::Core& core) {
        return core.render(std::move(request.shots), std::move(request.batch), std::move(request.batch_options), fill,
                           request.at_least);
    }));
    slot->ticket = ticket;
    return PendingRender{slot};
}

Result<Rendering> PendingRender::wait() && {
    // A client that has closed has answered all its requests.
    if (const auto driver = slot_->driver.lock(); driver && !slot_->filled) {
        DIORAMA_LET(deadline, driver->deadline());
        if (!driver->wait(deadline, [&](const client::Core&) { return slot_->filled.load(); })) {
            if (slot_->has_batch) return driver->timed_out("; the batch may still apply");
            driver->change([&](client::Core& core) { return core.withdraw(slot_->ticket); });
            return driver->timed_out("");
        }
    }
    return std::move(slot_->answer);
}

Result<Rendering> render(Client& client, RenderRequest request) {
    DIORAMA_TRY(client::Driver::of(client).deadline());
    DIORAMA_LET(pending, start_render(client, std::move(request)));
    return std::move(pending).wait();
}

struct FrameWatch::State {
    std::weak_ptr<client::Driver> driver;
    FrameListener listener;
    // The replica's lock covers these.
    client::Ticket ticket = 0;
    bool stopped = false;
};

Result<FrameWatch> watch_frames(Client& client, Shot shot, double rate, FrameListener listener) {
    const auto driver = client::Driver::shared(client);
    const auto state = std::make_shared<FrameWatch::State>(FrameWatch::State{driver, std::move(listener)});
    const auto tell = [state, &driver = *driver](Result<protocol::Message> answer) {
        if (state->stopped) return;
        client::call_contained([&] { state->listener(rendering_in(std::move(answer))); });
        driver.change([&](client::Core& core) { core.next_frame(state->ticket); });
    };
    const std::lock_guard lock{*driver};
    DIORAMA_LET(ticket,
                driver->change([&](client::Core& core) { return core.watch_frames(std::move(shot), rate, tell); }));
    state->ticket = ticket;
    return FrameWatch{state};
}

FrameWatch& FrameWatch::operator=(FrameWatch&& other) noexcept {
    const FrameWatch replaced{std::exchange(state_, std::move(other.state_))};
    return *this;
}

// NOLINTNEXTLINE(bugprone-exception-escape): a Result throws only when it is read unchecked
FrameWatch::~FrameWatch() { stop(); }

void FrameWatch::stop() {
    const auto driver = state_ ? state_->driver.lock() : nullptr;
    if (!driver) return;
    const std::lock_guard lock{*driver};
    state_->stopped = true;
    driver->change([&](client::Core& core) { core.stop_frames(state_->ticket); });
}

Result<Pixels<Rgba8>> colors(const Picture& picture) {
    return raw_pixels<Rgba8>(picture, RenderOutput::color, "colour");
}
Result<Pixels<float>> depths(const Picture& picture) {
    return raw_pixels<float>(picture, RenderOutput::depth, "depth");
}
Result<Pixels<NodeId>> node_ids(const Picture& picture) {
    return raw_pixels<NodeId>(picture, RenderOutput::ids, "ids");
}

Result<Pixels<Vec3>> normals(const Picture& picture) {
    return raw_pixels<Vec3>(picture, RenderOutput::normals, "normals");
}

}  // namespace diorama
