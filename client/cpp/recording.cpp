#include <diorama/recording.hpp>

#include "client/cpp/driver.hpp"
#include "client/cpp/recorded_assets.hpp"
#include "client/cpp/recording_file.hpp"
#include "client/cpp/reenactor.hpp"
#include "protocol/codec/wire.hpp"

namespace diorama {

using namespace client;
using Clock = std::chrono::steady_clock;

class Recorder::Session {
public:
    Session(const ClientOptions& source, std::filesystem::path file, IfExists if_exists)
        : file_{std::move(file)}, if_exists_{if_exists}, assets_{source} {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { std::ignore = end(); }

    Status start(ClientOptions source) {
        if (source.scene.empty() || !source.subscribe) return invalid("a recorder must subscribe to a scene");
        // A replay writes the values into a scene, which rounded ones must never reach.
        if (source.encoding == Encoding::quantised) source.encoding = Encoding::packed;
        DIORAMA_LET(driver, Driver::connect(std::move(source), [this](const Update& update) { record(update); }));
        driver_ = driver;
        client_ = Driver::client_of(std::move(driver));
        return health();
    }

    [[nodiscard]] Status health() const {
        if (!client_) return Error{Errc::conflict, "the recording has ended"};
        const std::lock_guard lock{*driver_};
        DIORAMA_TRY(written_);
        return driver_->inspect([](const Core& core) { return core.usable(); });
    }

    Result<RecordingSummary> finish() {
        // A server that is away would only keep the user waiting.
        if (client_ && client_->status().state == ConnectionState::connected) std::ignore = client_->sync();
        auto healthy = health();
        DIORAMA_TRY(end());
        DIORAMA_TRY(healthy);
        return summary_;
    }

private:
    [[nodiscard]] std::chrono::microseconds elapsed() const {
        return std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - started_);
    }

    void record(const Update& update) {
        if (written_) written_ = write(update);
    }

    Status write(const Update& update) {
        // Not earlier, so that a failure to connect leaves no file and overwrites none.
        if (!writer_) {
            DIORAMA_LET(writer, RecordingWriter::create(file_, if_exists_));
            writer_ = std::make_unique<RecordingWriter>(std::move(writer));
            started_ = Clock::now();
        }
        const auto time = elapsed();
        DIORAMA_TRY(assets_.record(update, [&](auto frame) { return writer_->write(time, frame); }));
        for (const auto& frame : update.frames) DIORAMA_TRY(writer_->write(time, frame.bytes()));
        summary_ = {summary_.deltas + 1, std::chrono::duration<double>{time}.count()};
        return {};
    }

    Status end() {
        client_.reset();
        const auto writer = std::move(writer_);
        return writer && written_ ? writer->finish(elapsed()) : written_;
    }

    std::filesystem::path file_;
    IfExists if_exists_;

    // The client's thread uses these, under the replica's lock.
    AssetRecorder assets_;
    std::unique_ptr<RecordingWriter> writer_;
    Status written_;
    Instant started_{};
    RecordingSummary summary_;

    std::shared_ptr<Driver> driver_;
    std::optional<Client> client_;
};

Result<Recorder> Recorder::start(ClientOptions source, const std::filesystem::path& file, IfExists if_exists) {
    auto session = std::make_unique<Session>(source, file, if_exists);
    DIORAMA_TRY(session->start(std::move(source)));
    return Recorder{std::move(session)};
}

Recorder::Recorder(std::unique_ptr<Session> session) : session_{std::move(session)} {}
Recorder::Recorder(Recorder&& other) noexcept = default;
Recorder& Recorder::operator=(Recorder&& other) noexcept = default;
Recorder::~Recorder() = default;

Status Recorder::health() const { return session_->health(); }
Result<RecordingSummary> Recorder::finish() { return session_->finish(); }

namespace {

class Player {
public:
    Player(RecordingReader reader, Client& target, double speed)
        : reader_{std::move(reader)},
          target_{target},
          speed_{speed},
          reenactor_{[&target](std::uint64_t count) { return target.mint_ids(count); }} {}

    Status play() {
        while (true) {
            DIORAMA_LET(entry, reader_.next());
            if (entry.frame.empty()) return {};
            DIORAMA_LET(update, take(entry.frame));
            if (update) DIORAMA_TRY(perform(*update, entry.time));
        }
    }

    [[nodiscard]] const RecordingSummary& played() const { return played_; }

private:
    Result<std::optional<Update>> take(std::span<const std::uint8_t> frame) {
        auto message = protocol::decode(frame);
        if (const auto* asset = message ? std::get_if<protocol::PutAsset>(&*message) : nullptr) {
            DIORAMA_LET(fits, assets_.play(*asset, target_));
            if (!fits) return reader_.damaged("it does not fit its asset");
            return std::optional<Update>{};
        }
        auto* const chunk = message ? std::get_if<protocol::Delta>(&*message) : nullptr;
        if (chunk == nullptr) return reader_.damaged("it holds no delta");
        auto update = replica_.take(std::move(*chunk), true);
        if (!update) return reader_.damaged(update.error().message);
        return update;
    }

    Status perform(const Update& update, std::chrono::duration<double> time) {
        DIORAMA_LET(batches, reenactor_.batches_for(replica_.scene(), update));
        // The cap keeps a tiny speed from overflowing the clock.
        const auto due = std::min<std::chrono::duration<double>>(time / speed_, std::chrono::years{100});
        std::this_thread::sleep_until(started_ + std::chrono::duration_cast<Clock::duration>(due));
        for (auto& batch : batches) DIORAMA_TRY(target_.apply(std::move(batch), Commit::applied));
        // The pace is counted from when the snapshot stands, however long that took.
        if (played_.deltas == 0) started_ = Clock::now();
        played_ = {played_.deltas + 1, time.count()};
        return {};
    }

    RecordingReader reader_;
    Client& target_;
    double speed_;
    Replica replica_;
    Reenactor reenactor_;
    AssetPlayer assets_;
    Instant started_ = Clock::now();
    RecordingSummary played_;
};

}  // namespace

Result<Recording> Recording::open(const std::filesystem::path& file) {
    DIORAMA_LET(reader, RecordingReader::open(file));
    return Recording{std::make_unique<RecordingReader>(std::move(reader))};
}

Recording::Recording(std::unique_ptr<RecordingReader> reader) : reader_{std::move(reader)} {}
Recording::Recording(Recording&& other) noexcept = default;
Recording& Recording::operator=(Recording&& other) noexcept = default;
Recording::~Recording() = default;

Result<RecordingSummary> Recording::replay(Client& target, double speed) && {
    if (!(speed > 0)) return invalid_field("speed", "must be above 0");
    Player player{std::move(*reader_), target, speed};
    auto ended = player.play();
    if (ended || ended.error().code == Errc::damaged) DIORAMA_TRY(target.flush());
    if (ended) return player.played();

    auto error = std::move(ended).error();
    error.message += fmt::format(". Deltas played before that: {}", player.played().deltas);
    return error;
}

}  // namespace diorama
