#include "server/frames/frame_messages.hpp"

#include "protocol/codec/wire.hpp"
#include "server/frames/frame_limits.hpp"
#include "server/frames/frame_stream.hpp"
#include "server/frames/image_encoding.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

/// Workers finish in any order. This sends their answers in the order that the requests reached the scene.
class AnswerLine {
public:
    explicit AnswerLine(std::shared_ptr<Link> link) : link_{std::move(link)} {}

    /// On the scene's thread.
    std::uint64_t join() { return joined_++; }

    void put(std::uint64_t turn, protocol::Frame answer) {
        const std::lock_guard lock{mutex_};
        early_.emplace(turn, std::move(answer));
        for (; !early_.empty() && early_.begin()->first == sent_; ++sent_) {
            link_->send({std::move(early_.extract(early_.begin()).mapped())});
        }
    }

    void abandon() { abandoned_ = true; }
    [[nodiscard]] bool abandoned() const { return abandoned_; }

private:
    std::shared_ptr<Link> link_;
    std::uint64_t joined_ = 0;
    std::atomic<bool> abandoned_ = false;
    std::mutex mutex_;
    std::map<std::uint64_t, protocol::Frame> early_;
    std::uint64_t sent_ = 0;
};

Status check_answer_bytes(std::size_t bytes) {
    return check_limit(bytes, limits::message_bytes, "bytes of images in one answer");
}

/// The shares count until the socket has taken the frame.
protocol::Frame encode_answer(std::uint64_t request, Result<FrameSet> frames, Share connection_memory) {
    if (!frames) return protocol::encode(protocol::Failure{request, std::move(frames).error()});
    const auto frame = protocol::encode(protocol::Rendered{request, frames->revision, std::move(frames->pictures)});
    // Only a JPEG of noise, at the best quality, can be larger than was allowed for.
    if (auto fits = check_answer_bytes(frame.size()); !fits) {
        return protocol::encode(protocol::Failure{request, std::move(fits).error()});
    }
    using Held = std::tuple<protocol::Frame, Share, Share>;
    return {std::make_shared<Held>(frame, std::move(frames->memory), std::move(connection_memory)), frame.bytes()};
}

/// An admitted Render, on its way to its scene.
struct RenderOrder {
    /// In the request's turn, straight after its batch.
    void take_turn(SceneOwner& owner, const Status& applied) {
        const std::uint64_t turn = line->join();
        if (!applied) return line->put(turn, encode_answer(request, applied.error(), nullptr));
        const auto note =
            has_batch ? fmt::format("; the batch was applied, as revision {}", raw(owner.authority().revision())) : "";
        auto done = [line = line, request = request, memory = std::move(memory), turn,
                     note](Result<FrameSet> set) mutable {
            if (!set) {
                Error error = std::move(set).error();
                error.message += note;
                set = std::move(error);
            }
            line->put(turn, encode_answer(request, std::move(set), std::move(memory)));
        };
        frames.render(owner, {rights, std::move(shots), std::move(admission),
                              [line = line] { return !line->abandoned(); }, std::move(done)});
    }

    FrameService& frames;
    std::shared_ptr<AnswerLine> line;
    std::uint64_t request;
    bool has_batch;
    Rights rights;
    std::vector<Shot> shots;
    Admission admission;
    Share memory;
};

class FrameMessages final : public SessionService {
public:
    FrameMessages(FrameService& frames, SessionContext context)
        : frames_{frames}, context_{std::move(context)}, line_{std::make_shared<AnswerLine>(context_.link)} {}
    FrameMessages(const FrameMessages&) = delete;
    FrameMessages& operator=(const FrameMessages&) = delete;
    ~FrameMessages() override { line_->abandon(); }

    bool handle(protocol::Message& message, InputTicket& ticket) override {
        // The session refuses these on a connection with no scene.
        if (!context_.post) return false;
        if (auto* const render = std::get_if<protocol::Render>(&message)) {
            if (const auto accepted = accept(*render, ticket); !accepted) refuse(*render, accepted.error());
        } else if (auto* const watch = std::get_if<protocol::WatchFrames>(&message)) {
            if (const auto accepted = accept(*watch, ticket); !accepted) refuse(watch->request, accepted.error());
        } else if (const auto* const next = std::get_if<protocol::NextFrame>(&message)) {
            if (const auto stream = streams_.find(next->stream); stream != streams_.end()) stream->second->next();
        } else if (const auto* const stop = std::get_if<protocol::StopFrames>(&message)) {
            streams_.erase(stop->stream);
        } else {
            return false;
        }
        return true;
    }

private:
    Status accept(protocol::Render& render, InputTicket& ticket) {
        DIORAMA_TRY(frames_.check(render.shots));
        const std::size_t bytes = image_bytes_max(render.shots);
        DIORAMA_TRY(check_answer_bytes(bytes));
        Share memory = memory_.take(bytes, limits::connection_render_bytes);
        if (!memory) {
            return make_error(
                Errc::limit_exceeded,
                "the render queue is full, at this connection's limit of {} bytes; read its answers first",
                limits::connection_render_bytes);
        }
        DIORAMA_LET(admission, frames_.admit(render.shots));
        auto order = std::make_shared<RenderOrder>(RenderOrder{frames_, line_, render.request, render.batch.has_value(),
                                                               context_.caller.rights(), std::move(render.shots),
                                                               std::move(admission), std::move(memory)});
        in_turn(std::move(render.batch), std::move(ticket), std::bind_front(&RenderOrder::take_turn, std::move(order)),
                render.at_least);
        return {};
    }

    Status accept(protocol::WatchFrames& watch, InputTicket& ticket) {
        std::erase_if(streams_, [](const auto& entry) { return entry.second->ended(); });
        if (streams_.contains(watch.request)) return Error{Errc::conflict, "a stream already has that request number"};
        DIORAMA_LET(settings, FrameStream::admit(frames_, context_.caller.rights(), std::move(watch.shot), watch.rate));
        DIORAMA_TRY(check_answer_bytes(image_bytes_max({&settings.shot, 1})));
        const auto viewer = [link = context_.link, request = watch.request](Result<FrameSet> set) {
            link->send({encode_answer(request, std::move(set), nullptr)});
        };
        const auto stream = std::make_shared<FrameStream>(frames_, std::move(settings), context_.post, viewer);
        streams_.emplace(watch.request, stream);
        in_turn(std::nullopt, std::move(ticket), [weak = std::weak_ptr{stream}](SceneOwner& owner, const Status&) {
            if (const auto living = weak.lock()) living->start(owner);
        });
        return {};
    }

    void in_turn(std::optional<protocol::Submit> batch, InputTicket ticket,
                 std::function<void(SceneOwner&, const Status&)> then, Revision at_least = {}) const {
        context_.post([peer = context_.peer, batch = std::move(batch), ticket = std::move(ticket),
                       then = std::move(then), at_least](SceneOwner& owner) mutable {
            owner.in_turn(
                peer, std::move(batch), std::move(ticket),
                [&owner, then = std::move(then)](const Status& applied) { then(owner, applied); }, at_least);
        });
    }

    void refuse(const protocol::Render& render, const Error& error) {
        if (render.batch) context_.link->send({protocol::encode(protocol::Refused{render.batch->sequence, error})});
        refuse(render.request, error);
    }

    void refuse(std::uint64_t request, const Error& error) {
        frames_.count_refusal();
        context_.link->send({protocol::encode(protocol::Failure{request, error})});
    }

    FrameService& frames_;
    SessionContext context_;
    std::shared_ptr<AnswerLine> line_;
    Quota memory_;
    std::map<std::uint64_t, std::shared_ptr<FrameStream>> streams_;
};

}  // namespace

ServiceFactory frame_messages(FrameService& frames) {
    return [&frames](SessionContext context) { return std::make_unique<FrameMessages>(frames, std::move(context)); };
}

}  // namespace diorama::server
