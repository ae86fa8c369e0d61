#include "server/frames/mjpeg.hpp"

#include "server/host/scene_checks.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

constexpr std::string_view mjpeg_type = "multipart/x-mixed-replace; boundary=diorama-frame";
/// A browser shows a part only once the next has begun. So each image is followed at once by the next part's head,
/// which therefore cannot give a length.
constexpr std::string_view part_head = "--diorama-frame\r\nContent-Type: image/jpeg\r\n\r\n";

/// Hands each frame to whoever waits for one: first the call, and then the connection.
class PartWriter {
public:
    void await(HttpReply reply) {
        const std::lock_guard lock{mutex_};
        reply_ = std::move(reply);
    }

    void write(Result<FrameSet> frames) {
        std::unique_lock lock{mutex_};
        const HttpReply reply = std::exchange(reply_, nullptr);
        lock.unlock();
        if (!frames) return reply(error_response(frames.error()));
        const auto& jpeg = frames->pictures.front().images.front().data;
        HttpResponse part{.content_type = std::string{mjpeg_type}, .body{jpeg.begin(), jpeg.end()}};
        part.body.append("\r\n").append(part_head);
        reply(std::move(part));
    }

private:
    std::mutex mutex_;
    HttpReply reply_;
};

}  // namespace

void serve_mjpeg(FrameService& frames, FrameStream::Settings settings, const SharedLease& scene,
                 const SharedCall& call) {
    const auto writer = std::make_shared<PartWriter>();
    const auto stream = std::make_shared<FrameStream>(
        frames, std::move(settings), [scene](auto job) { scene->post(std::move(job)); },
        [writer](Result<FrameSet> set) { writer->write(std::move(set)); });

    // This keeps the stream until its first frame. From then on the response does.
    writer->await([call, stream, &writer = *writer](HttpResponse first) {
        if (first.status == HttpResponse{}.status) {
            first.body.insert(0, part_head);
            first.more = [stream, &writer](HttpReply reply) {
                writer.await(std::move(reply));
                stream->next();
            };
        }
        call->reply(std::move(first));
    });
    scene->post([stream, writer, caller = call->caller()](SceneOwner& owner) {
        if (const auto fits = check_token_fits(caller, owner.uid()); !fits) return writer->write(fits.error());
        owner.when_at({}, [stream, &owner](const Status& /*closed*/) { stream->start(owner); });
    });
}

}  // namespace diorama::server
