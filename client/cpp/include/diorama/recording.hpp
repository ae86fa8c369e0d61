/// Records a live scene to one file, and plays it into another. docs/cli.md gives the file's format.
///
///     auto recorder = Recorder::start({.scene = "lab"}, "run.drec").value();
///     ...
///     recorder.finish().value();
///
///     auto copy = Client::connect({.scene = "copy", .create = SceneSettings{}}).value();
///     Recording::open("run.drec").value().replay(copy, 2.0).value();
#pragma once

#include <diorama/client.hpp>
#include <filesystem>
#include <limits>
#include <memory>

namespace diorama {

namespace client {
class RecordingReader;
}

struct RecordingSummary {
    std::uint64_t deltas = 0;  ///< The first snapshot included.
    double seconds = 0;        ///< When the last of them was recorded.
};

enum class IfExists : std::uint8_t { refuse, overwrite };

/// Writes each delta to the file as it arrives, across reconnects too.
class Recorder {
public:
    /// Returns once the file holds a snapshot of the view. Fails with `conflict` if the file exists.
    /// It takes `quantised` to mean `packed`, since a replay writes the values into a scene.
    static Result<Recorder> start(ClientOptions source, const std::filesystem::path& file,
                                  IfExists if_exists = IfExists::refuse);

    Recorder(Recorder&& other) noexcept;
    Recorder& operator=(Recorder&& other) noexcept;
    /// Ends the file with what has arrived so far.
    ~Recorder();

    /// Fails once recording cannot go on: the scene was deleted, or the file cannot be written.
    [[nodiscard]] Status health() const;
    /// Takes all that the server has by now, ends the file, and syncs it to the disk.
    Result<RecordingSummary> finish();

private:
    class Session;
    explicit Recorder(std::unique_ptr<Session> session);

    std::unique_ptr<Session> session_;
};

/// A file that is open to be played once.
class Recording {
public:
    static constexpr double as_fast_as_possible = std::numeric_limits<double>::infinity();

    /// Fails with `not_found`, `malformed` if the file is no recording, or `unsupported` if its format is newer.
    static Result<Recording> open(const std::filesystem::path& file);

    Recording(Recording&& other) noexcept;
    Recording& operator=(Recording&& other) noexcept;
    ~Recording();

    /// Applies each delta to the target as one batch, at `speed` times the recorded pace, and returns when all are
    /// durable. The nodes get new ids, and join whatever the target holds. A truncated or damaged file plays as far
    /// as it is whole, and then fails with `damaged`.
    Result<RecordingSummary> replay(Client& target, double speed = 1) &&;

private:
    explicit Recording(std::unique_ptr<client::RecordingReader> reader);

    std::unique_ptr<client::RecordingReader> reader_;
};

}  // namespace diorama
