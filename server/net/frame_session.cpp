#include "server/net/frame_session.hpp"

#include <boost/endian/conversion.hpp>

#include "protocol/codec/wire.hpp"
#include "server/net/input_ledger.hpp"
#include "server/net/outbox.hpp"

namespace diorama::server {
namespace {

/// No Heartbeat or Received is larger.
constexpr std::size_t acknowledgement_bytes_max = 128;
/// Long enough that a client's read mostly ends between two pieces.
constexpr std::chrono::milliseconds piece_gap{1};

class FrameSession {
public:
    FrameSession(Connection& connection, Framing& framing)
        : connection_{connection},
          options_{connection.options()},
          framing_{framing},
          output_bell_{connection.stream().get_executor(), [this] { connection_.guarded([this] { write(); }); }},
          outbox_{std::make_shared<Outbox>(connection.context().metrics.backlog_bytes, output_bell_.button())},
          ledger_{
              std::make_shared<InputLedger>(options_.input_bytes_max, options_.input_frames_max, connection.waker())},
          handler_{connection.context().service.connect(outbox_, connection.peer())} {}
    FrameSession(const FrameSession&) = delete;
    FrameSession& operator=(const FrameSession&) = delete;

    // NOLINTNEXTLINE(bugprone-exception-escape): only a failed allocation of a few bytes could throw here
    ~FrameSession() {
        connection_.on_wake({});
        connection_.begin_closing();  // Replaces the alarm, which points at this session.
        outbox_->abandon();
    }

    Task<> run() {
        connection_.on_wake([this] { notice_closing(); });
        notice_closing();
        check_clocks();
        start(read_frames());
        start(await_last_write());
        while (running_tasks_ > 0) co_await connection_.woken();
    }

private:
    enum class Pause : std::uint8_t { none, for_service, for_peer };

    void start(Task<> task) {
        ++running_tasks_;
        connection_.spawn(std::move(task), [this] {
            --running_tasks_;
            connection_.wake();
        });
    }

    void notice_closing() {
        if (connection_.stopping()) outbox_->close();
        if (outbox_->closed()) connection_.begin_closing();
    }

    [[nodiscard]] bool listening() const { return !faulted_ && !outbox_->closed() && connection_.open(); }
    [[nodiscard]] bool backlogged() const { return outbox_->backlog_bytes() > options_.backlog_bytes_max; }

    Task<> read_frames() {
        while (listening()) {
            if (ledger_->full() || connection_.resting()) {
                co_await pause(Pause::for_service);
                continue;
            }
            const auto frame =
                co_await framing_.read(std::min(handler_->frame_bytes_max(), options_.per_client.message_bytes));
            if (!frame) {
                fault(frame.error());
            } else if (frame->empty()) {
                end_of_input();
            } else {
                if (!std::exchange(greeted_, true)) check_clocks();
                connection_.count_message(frame->size());
                const bool must_wait = backlogged() && !may_pass_backlog(*frame);
                while (must_wait && listening() && backlogged()) co_await pause(Pause::for_peer);
                if (listening()) handler_->on_frame(*frame, ledger_->issue(frame->size()));
            }
        }
        co_await framing_.finish_reading();
    }

    void end_of_input() {
        // After a fault the handler closes the link itself, once it has sent its reason.
        if (!faulted_) outbox_->close();
    }

    Task<> pause(Pause reason) {
        pause_ = reason;
        co_await connection_.woken();
        if (reason == Pause::for_service) awaited_since_ = now();
        pause_ = Pause::none;
    }

    /// A peer that cannot finish writing an acknowledgement may never get back to reading, so those are let through.
    /// An honest one has at most a window of deltas to acknowledge until it takes more of the backlog.
    bool may_pass_backlog(Framing::Bytes frame) {
        if (frame.size() > acknowledgement_bytes_max) return false;
        const auto message = protocol::decode(frame);
        if (!message) return false;
        if (std::holds_alternative<protocol::Heartbeat>(*message)) return true;
        return std::holds_alternative<protocol::Received>(*message) &&
               ++acknowledgements_since_write_ <= limits::window_deltas;
    }

    /// Every subscriber comes here on every tick. If the socket takes it all, as it mostly does, no task is woken.
    void write() {
        notice_closing();
        if (!take_output()) return;
        connection_.stream().try_write(unwritten_);
        if (unwritten_.empty() && !take_output()) return;
        // More than one write's worth waits its turn among the other connections.
        writing_ = true;
        connection_.stream().write(std::exchange(unwritten_, {}),
                                   [this](ErrorCode error, std::size_t /*bytes*/) { write_on(error); });
    }

    void write_on(ErrorCode error) {
        writing_ = false;
        if (error || !connection_.open()) return connection_.abort();
        connection_.guarded([this] { write(); });
    }

    /// Ends the last write, and returns whether `unwritten_` has the next.
    bool take_output() {
        if (writing_ || written_all_ || !connection_.open()) return false;
        if (next_piece_ < pieces_.size()) return take_piece();
        // Read before the frames are taken: what was sent just before a close must still go out.
        const bool closed = outbox_->closed();
        const auto& frames = outbox_->next_write();
        written_all_ = closed && frames.empty();
        if (written_all_ || (pause_ == Pause::for_peer && !backlogged())) connection_.wake();
        if (frames.empty()) return false;
        acknowledgements_since_write_ = 0;
        pieces_ = pieces_of(frames, *handler_);
        next_piece_ = 0;
        if (!pieces_.empty()) return take_piece();
        framing_.wrap(frames, unwritten_);
        return true;
    }

    bool take_piece() {
        if (std::exchange(gap_due_, false)) {
            writing_ = true;
            const auto gap = std::make_shared<asio::steady_timer>(connection_.stream().get_executor(), piece_gap);
            gap->async_wait([this, gap](ErrorCode error) { write_on(error); });
            return false;
        }
        const Piece& piece = pieces_[next_piece_++];
        framing_.wrap(piece, unwritten_);
        gap_due_ = !piece.ends_frame;
        return true;
    }

    Task<> await_last_write() {
        while (writing_ || (connection_.open() && !written_all_)) co_await connection_.woken();
        handler_.reset();
        co_await framing_.finish_writing();
    }

    void fault(const Error& error) {
        if (!listening()) return;
        faulted_ = true;
        connection_.begin_closing();
        handler_->on_fault(error);
    }

    /// When the peer will have been silent for too long. Time in which we do not read is not held against it.
    [[nodiscard]] Instant deadline() const {
        if (!greeted_) return awaited_since_ + options_.per_client.handshake_time;
        if (pause_ == Pause::for_service) return now() + options_.silence_time;
        const auto heard = std::max(connection_.last_received(), awaited_since_);
        return (pause_ == Pause::for_peer ? std::max(heard, connection_.last_sent()) : heard) + options_.silence_time;
    }

    [[nodiscard]] Error silence() const {
        if (!greeted_)
            return make_error(Errc::timed_out, "no hello came in {} s", in_seconds(options_.per_client.handshake_time));
        return make_error(Errc::timed_out, "the client {} nothing for {} s", pause_ == Pause::none ? "sent" : "read",
                          in_seconds(options_.silence_time));
    }

    void check_clocks() {
        if (now() >= deadline()) return fault(silence());
        auto heartbeat_due = connection_.last_sent() + options_.heartbeat_interval;
        if (now() >= heartbeat_due) {
            static const auto heartbeat = protocol::encode(protocol::Heartbeat{});
            if (outbox_->backlog_bytes() == 0) outbox_->send({heartbeat});
            heartbeat_due = now() + options_.heartbeat_interval;
        }
        connection_.set_alarm(std::min(deadline(), heartbeat_due), [this] { check_clocks(); });
    }

    Connection& connection_;
    const NetworkOptions& options_;
    Framing& framing_;
    Doorbell output_bell_;
    std::shared_ptr<Outbox> outbox_;
    std::shared_ptr<InputLedger> ledger_;
    std::unique_ptr<FrameHandler> handler_;

    int running_tasks_ = 0;
    Buffers unwritten_;
    std::vector<Piece> pieces_;
    std::size_t next_piece_ = 0;
    bool gap_due_ = false;
    bool writing_ = false;
    bool written_all_ = false;
    Pause pause_ = Pause::none;
    bool greeted_ = false;
    bool faulted_ = false;
    Instant awaited_since_ = now();
    std::size_t acknowledgements_since_write_ = 0;
};

class RawFraming final : public Framing {
public:
    explicit RawFraming(Connection& connection) : connection_{connection} {}

    Task<Result<Bytes>> read(std::size_t bytes_max) override {
        auto& input = connection_.input();
        input.consume(std::exchange(frame_bytes_, 0));
        for (;;) {
            if (input.size() >= size_prefix_bytes) {
                const auto size = claimed_size(input.bytes(), bytes_max);
                if (!size) co_return size.error();
                if (input.size() >= *size) co_return input.bytes().first(frame_bytes_ = *size);
            }
            const bool received = co_await connection_.receive();
            if (!received) break;
        }
        if (input.empty()) co_return Bytes{};
        co_return make_error(Errc::malformed, "the stream ended {} bytes into a frame", input.size());
    }

    void wrap(std::span<const protocol::Frame> frames, Buffers& buffers) override {
        for (const auto& frame : frames) buffers.emplace_back(frame.bytes().data(), frame.size());
    }

    void wrap(const Piece& piece, Buffers& buffers) override {
        buffers.emplace_back(piece.bytes.data(), piece.bytes.size());
    }

    Task<> finish_reading() override { return connection_.drain(); }

    Task<> finish_writing() override {
        connection_.stream().finish_writing();
        co_return;
    }

private:
    Connection& connection_;
    std::size_t frame_bytes_ = 0;
};

}  // namespace

Result<std::size_t> claimed_size(Framing::Bytes start, std::size_t bytes_max) {
    const std::size_t size = size_prefix_bytes + boost::endian::load_little_u32(start.data());
    DIORAMA_TRY(check_limit(size, bytes_max, "bytes in a frame"));
    return size;
}

Task<> serve_frames(Connection& connection, Framing& framing) {
    FrameSession session{connection, framing};
    co_await session.run();
}

Task<> serve_raw_frames(Connection& connection) {
    RawFraming framing{connection};
    co_await serve_frames(connection, framing);
}

Task<> refuse_raw_frames(Connection& connection, Error reason) {
    RawFraming framing{connection};
    const auto failure = protocol::encode(protocol::Failure{.error = std::move(reason)});
    Buffers buffers;
    framing.wrap(std::span{&failure, 1}, buffers);
    connection.begin_closing();
    co_await connection.write(std::move(buffers));
    co_await framing.finish_writing();
    co_await framing.finish_reading();
}

}  // namespace diorama::server
