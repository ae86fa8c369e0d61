// `diorama render`: a still, or a sequence.
#include <unistd.h>

#include <deque>
#include <diorama/client_frames.hpp>
#include <diorama/json.hpp>
#include <glm/gtc/quaternion.hpp>
#include <thread>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "client/cli/transfers.hpp"
#include "protocol/model/shot_settings.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

/// A file's name, around the %d or %04d that stands for a frame's number.
struct FilePattern {
    static Result<FilePattern> read(const std::string& text) {
        constexpr std::size_t width_digits_max = 2;
        const std::size_t start = text.rfind('%');
        const std::size_t end = start == std::string::npos ? start : text.find_first_not_of("0123456789", start + 1);
        if (end == std::string::npos || text[end] != 'd' || end - start - 1 > width_digits_max) {
            return invalid(fmt::format("{} needs a place for each frame's number, as in frame-%04d.png", quote(text)));
        }
        return FilePattern{text.substr(0, start), std::stoul('0' + text.substr(start + 1, end - start - 1)),
                           text.substr(end + 1)};
    }

    [[nodiscard]] std::string file(std::size_t number) const {
        return fmt::format("{}{:0{}}{}", before, number, digits, after);
    }

    std::string before;
    std::size_t digits = 0;
    std::string after;
};

Result<std::optional<std::string>> format_for(const Arguments& arguments) {
    if (arguments.format || arguments.file == "-") return arguments.format;
    auto extension = lower_case_extension(arguments.file);
    if (extension == ".jpg") extension = ".jpeg";
    for (const std::string format : {"png", "jpeg", "npy", "raw"}) {
        if (extension == '.' + format) return std::optional{format};
    }
    return invalid(
        fmt::format("{} must end in .png, .jpg, .npy or .raw, or else give --format", quote(arguments.file)));
}

Result<Shot> shot_for(const Arguments& arguments) {
    DIORAMA_LET(shot, protocol::read_shot(arguments.shot));
    DIORAMA_LET(format, format_for(arguments));
    DIORAMA_LET(kind, protocol::read_image_kind(arguments.output, format));
    shot.images = {kind};
    return shot;
}

Status write_image(const std::string& path, const Rendering& frame) {
    if (frame.pictures.empty() || frame.pictures.front().images.empty()) {
        return Error{Errc::malformed, "the server's answer holds no image"};
    }
    const auto& data = frame.pictures.front().images.front().data;
    return write_whole_file(path, data);
}

/// Framing each frame anew would make the camera lurch as the scene moves.
void hold_viewpoint(Shot& shot, const Picture& first) {
    constexpr float room_to_move = 4;
    if (!shot.camera.empty() || shot.pose) return;
    shot.pose = Pose{.position = first.camera_to_world[3], .orientation = glm::quat_cast(first.camera_to_world)};
    const Mat4& projection = first.projection;
    const bool orthographic = first.focal_length == Vec2{0};
    const float near =
        orthographic ? (projection[3][2] + 1) / projection[2][2] : projection[3][2] / (projection[2][2] - 1);
    const float far =
        orthographic ? (projection[3][2] - 1) / projection[2][2] : projection[3][2] / (projection[2][2] + 1);
    shot.lens = Camera{.projection = orthographic ? Projection::orthographic : Projection::pinhole,
                       .height = 2 / projection[1][1],
                       .near = near / room_to_move,
                       .far = far * room_to_move,
                       .fx = first.focal_length.x,
                       .fy = first.focal_length.y,
                       .cx = first.principal_point.x,
                       .cy = first.principal_point.y};
}

class Sequence {
public:
    Sequence(Client& client, FilePattern pattern, std::size_t frames, double fps, bool quiet)
        : client_{client}, pattern_{std::move(pattern)}, frames_{frames}, period_{1 / fps}, quiet_{quiet} {}

    Status run(Shot shot) {
        constexpr std::size_t in_flight_max = 3;
        DIORAMA_LET(first, render(client_, {.shots = {shot}}));
        DIORAMA_TRY(save(first));
        hold_viewpoint(shot, first.pictures.front());
        started_ = Instant::clock::now();
        for (std::size_t number = 1; number < frames_; ++number) {
            DIORAMA_TRY(advance_to(number));
            DIORAMA_LET(next, start_render(client_, {.shots = {shot}}));
            pending_.push_back(std::move(next));
            if (pending_.size() == in_flight_max) DIORAMA_TRY(save_oldest());
        }
        while (!pending_.empty()) DIORAMA_TRY(save_oldest());
        return {};
    }

private:
    Status advance_to(std::size_t number) {
        if (!live_) {
            const auto stepped = client_.step(period_.count());
            if (stepped) return {};
            // A scene that runs by itself refuses with `conflict`, unless the token may not step at all.
            const Errc refusal = stepped.error().code;
            const bool may_only_look = refusal == Errc::forbidden && client_.settings().clock == ClockKind::realtime;
            if (refusal != Errc::conflict && !may_only_look) return stepped.error();
            live_ = true;
        }
        std::this_thread::sleep_until(started_ + period_ * static_cast<double>(number));
        return {};
    }

    Status save_oldest() {
        DIORAMA_LET(frame, std::move(pending_.front()).wait());
        pending_.pop_front();
        return save(frame);
    }

    Status save(const Rendering& frame) {
        DIORAMA_TRY(write_image(pattern_.file(saved_), frame));
        const bool last = ++saved_ == frames_;
        const bool on_terminal = isatty(STDERR_FILENO) != 0;
        const Instant now = Instant::clock::now();
        // A log gets a line a second, and a terminal one line that changes.
        if (!quiet_ && (on_terminal || last || now - reported_ >= std::chrono::seconds{1})) {
            reported_ = now;
            std::fprintf(stderr, "frame %zu of %zu%c", saved_, frames_, on_terminal && !last ? '\r' : '\n');
        }
        return {};
    }

    Client& client_;
    FilePattern pattern_;
    std::size_t frames_;
    std::chrono::duration<double> period_;
    bool quiet_;
    std::deque<PendingRender> pending_;
    std::size_t saved_ = 0;
    bool live_ = false;
    Instant started_{};
    Instant reported_{};
};

Status render_sequence(Context& context, const Arguments& arguments, Shot shot, std::size_t frames) {
    DIORAMA_LET(pattern, FilePattern::read(arguments.file));
    DIORAMA_LET(client, context.connect_to_write(arguments.scene));
    DIORAMA_TRY(Sequence{*client, pattern, frames, arguments.fps, context.options().json}.run(std::move(shot)));
    const auto first = pattern.file(0);
    const auto last = pattern.file(frames - 1);
    context.print(
        fmt::format("wrote {} to {}", first, last),
        fmt::format(R"({{"frames":{},"first":{},"last":{}}})", frames, json_string(first), json_string(last)));
    return {};
}

}  // namespace

Status render_frames(Context& context, const Arguments& arguments) {
    DIORAMA_LET(shot, shot_for(arguments));
    if (arguments.frames) return render_sequence(context, arguments, std::move(shot), *arguments.frames);
    DIORAMA_LET(client, context.connect_to_read(arguments.scene));
    DIORAMA_LET(frame, render(*client, {.shots = {shot}, .at_least = Revision{arguments.at_least}}));
    DIORAMA_TRY(write_image(arguments.file, frame));
    if (arguments.file == "-") return {};
    context.print(
        fmt::format("wrote {}, {}x{}, at revision {}", arguments.file, shot.width, shot.height, raw(frame.revision)),
        fmt::format(R"({{"file":{},"width":{},"height":{},"revision":{}}})", json_string(arguments.file), shot.width,
                    shot.height, raw(frame.revision)));
    return {};
}

}  // namespace diorama::cli
