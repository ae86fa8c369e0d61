#include "server/stream/delta_frames.hpp"

#include <diorama/limits.hpp>
#include <functional>
#include <mutex>

#include "protocol/codec/wire.hpp"
#include "protocol/packing/compression.hpp"
#include "server/stream/event_log.hpp"

namespace diorama::server {
namespace {

using protocol::Delta;
using protocol::SceneState;

/// The most that a scene's own thread encodes: 100,000 new positions fit.
constexpr std::size_t immediate_bytes = 2 * limits::mebibyte;
constexpr std::size_t immediate_snapshot_nodes = 2048;
constexpr std::size_t chunk_bytes = 256 * limits::kibibyte;

protocol::Frame encode_chunk(Delta chunk, Format format) {
    return format.compress ? protocol::encode_compressed(std::move(chunk)) : protocol::encode(std::move(chunk));
}

class Chunker {
public:
    Chunker(Delta heading, Plan plan, Encoding encoding, std::optional<PoseBase> base = {})
        : events_{std::exchange(heading.events, {})},
          heading_{std::move(heading)},
          poses_{encoding == Encoding::plain ? std::nullopt : std::optional{PoseWriter{plan, encoding, base}}},
          writer_{std::move(plan), protocol::Detail::shared} {}

    Delta next(const SceneState& state, std::size_t bytes_max) {
        Delta chunk = heading_;
        chunk.changes = writer_.next(state, bytes_max);
        if (poses_) chunk.packed = poses_->next(state, chunk.changes, bytes_max);
        for (std::size_t bytes = 0; bytes < bytes_max && events_written_ < events_.size(); ++events_written_) {
            bytes += weight_bytes(chunk.events.emplace_back(std::move(events_[events_written_])));
        }
        chunk.more = !writer_.done() || (poses_ && !poses_->done()) || events_written_ < events_.size();
        return chunk;
    }

private:
    std::vector<Event> events_;
    std::size_t events_written_ = 0;
    Delta heading_;
    /// It takes its rows out of the plan before `writer_` gets the rest.
    std::optional<PoseWriter> poses_;
    PlanWriter writer_;
};

/// Shared by all who are sent the delta: whoever first wants a chunk encodes it for the rest.
class ChunkSource final : public FrameSource {
public:
    using Start = std::function<Chunker(const SceneState&)>;

    ChunkSource(protocol::Frame first, SceneState pin, Format format, Start start)
        : frames_{std::move(first)}, pin_{std::move(pin)}, format_{format}, start_{std::move(start)} {}

    protocol::Frame frame(std::size_t index) override {
        const std::lock_guard lock{mutex_};
        while (pin_ && index >= frames_.size()) encode_next();
        return index < frames_.size() ? frames_[index] : protocol::Frame{};
    }

private:
    void encode_next() {
        if (!chunker_) chunker_ = std::exchange(start_, {})(*pin_);
        Delta chunk = chunker_->next(*pin_, chunk_bytes);
        if (!chunk.more) {
            pin_.reset();
            chunker_.reset();
        }
        frames_.push_back(encode_chunk(std::move(chunk), format_));
    }

    std::mutex mutex_;
    std::vector<protocol::Frame> frames_;
    std::optional<SceneState> pin_;
    Format format_;
    Start start_;
    std::optional<Chunker> chunker_;
};

EncodedDelta chunked(Delta first, const SceneState& state, Format format, ChunkSource::Start rest) {
    return {std::make_shared<ChunkSource>(encode_chunk(std::move(first), format), state, format, std::move(rest)),
            limits::window_bytes};
}

}  // namespace

EncodedDelta encode_delta(Delta heading, Plan plan, const SceneState& state, Format format,
                          std::optional<PoseBase> base) {
    Chunker chunker{std::move(heading), std::move(plan), format.encoding, base};
    Delta first = chunker.next(state, immediate_bytes);
    if (first.more) {
        return chunked(std::move(first), state, format,
                       [chunker = std::move(chunker)](const SceneState&) mutable { return std::move(chunker); });
    }
    const bool empty = !first.snapshot && first.changes.empty() && first.packed.empty() && first.events.empty() &&
                       !first.events_missed;
    protocol::Frame frame = encode_chunk(std::move(first), format);
    const std::size_t bytes = frame.size();
    return {std::move(frame), bytes, empty};
}

EncodedDelta encode_snapshot(Delta heading, std::vector<Slot> roots, const SceneState& state, Format format) {
    heading.snapshot = true;
    if (state.slot_end <= immediate_snapshot_nodes) {
        return encode_delta(std::move(heading), plan_snapshot(state, roots), state, format);
    }
    Delta first{.revision = heading.revision, .more = true, .snapshot = true};
    return chunked(std::move(first), state, format,
                   [heading = std::move(heading), roots = std::move(roots), format](const SceneState& pin) mutable {
                       return Chunker{std::move(heading), plan_snapshot(pin, roots), format.encoding};
                   });
}

}  // namespace diorama::server
