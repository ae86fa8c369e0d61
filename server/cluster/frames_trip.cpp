// A frames connection to a member.
#include <boost/endian/conversion.hpp>

#include "protocol/codec/wire.hpp"
#include "server/cluster/trip.hpp"
#include "server/net/input_ledger.hpp"

namespace diorama::server {
namespace {

const protocol::Frame& heartbeat_frame() {
    static const protocol::Frame frame = protocol::encode(protocol::Heartbeat{});
    return frame;
}

/// What an Uplink leaves for its trip.
struct Mailbox {
    std::mutex mutex;
    std::vector<protocol::Frame> frames;
    std::atomic<bool> closed = false;
};

class MailboxUplink final : public Uplink {
public:
    MailboxUplink(std::shared_ptr<Mailbox> mailbox, std::function<void()> wake)
        : mailbox_{std::move(mailbox)}, wake_{std::move(wake)} {}
    MailboxUplink(const MailboxUplink&) = delete;
    MailboxUplink& operator=(const MailboxUplink&) = delete;
    ~MailboxUplink() override {
        mailbox_->closed = true;
        wake_();
    }

    void send(protocol::Frame frame) override {
        {
            const std::scoped_lock lock{mailbox_->mutex};
            mailbox_->frames.push_back(std::move(frame));
        }
        wake_();
    }

private:
    std::shared_ptr<Mailbox> mailbox_;
    std::function<void()> wake_;
};

class FramesTrip final : public Trip {
public:
    FramesTrip(Lane& lane, Courier::Itinerary itinerary, const protocol::Hello& hello, UplinkHandler handler,
               Courier::Here here)
        : Trip{lane, std::move(itinerary), here != nullptr},
          hello_{protocol::encode(hello)},
          handler_{std::move(handler)},
          here_{std::move(here)},
          pulse_{lane.loop.io()} {}

    std::unique_ptr<Uplink> make_uplink() { return std::make_unique<MailboxUplink>(mailbox_, waker()); }

private:
    using Bytes = std::span<const std::uint8_t>;

    Task<std::optional<Error>> visit(Member member) override {
        Result<Bytes> frame = co_await greet(member);
        if (!frame && frame.error().code == Errc::unavailable) co_return frame.error();
        // Only the Hello has gone out so far, which is why another member could still have been tried.
        welcomed_ = static_cast<bool>(frame);
        write_frames();
        while (frame) {
            if (!mailbox_->closed) handler_.on_frame(*frame, ledger_->issue(frame->size()));
            while (ledger_->full() && !cause_of_cut()) co_await woken();
            input().consume(frame->size());
            frame = co_await read_frame();
        }
        Error cause = frame.error();
        // This code brings the client back here. Its next address may be that of the frozen member.
        if (std::exchange(welcomed_, false) && outlived_member()) cause.code = Errc::timed_out;
        fail(cause);
        co_return std::nullopt;
    }

    void stay(const Courier::Itinerary& itinerary) override {
        if (!mailbox_->closed) here_(itinerary);
    }

    void fail(const Error& cause) override {
        if (!mailbox_->closed) handler_.on_end(cause);
    }

    void on_wake() override {
        if (mailbox_->closed && !welcomed_) return cancel();
        write_frames();
    }

    /// Returns the Welcome.
    Task<Result<Bytes>> greet(Member member) {
        Status sent = co_await dial(member);
        sockets::Buffers hello(1, {hello_.bytes().data(), hello_.size()});
        if (sent) sent = co_await write(hello);
        if (!sent) co_return sent.error();
        keep_pulse();
        const Result<Bytes> frame = co_await read_frame();
        if (!frame) co_return frame;
        const auto answer = protocol::decode(*frame);
        if (!answer) co_return make_error(Errc::unavailable, "{} sent a bad frame: {}", url(), answer.error().message);
        if (const auto* failure = std::get_if<protocol::Failure>(&*answer)) co_return failure->error;
        co_return frame;
    }

    /// The next that is no heartbeat. It stays in the input.
    Task<Result<Bytes>> read_frame() {
        for (;;) {
            const Bytes frame = whole_frame();
            if (std::ranges::equal(frame, heartbeat_frame().bytes())) {
                input().consume(frame.size());
                continue;
            }
            if (!frame.empty()) co_return frame;
            awaited_since_ = Instant::clock::now();
            const Status received = co_await receive();
            awaited_since_.reset();
            if (!received) co_return received.error();
        }
    }

    Bytes whole_frame() {
        const Bytes bytes = input().bytes();
        if (bytes.size() < sizeof(std::uint32_t)) return {};
        const std::size_t size = sizeof(std::uint32_t) + boost::endian::load_little_u32(bytes.data());
        return bytes.size() < size ? Bytes{} : bytes.first(size);
    }

    void write_frames() {
        if (!welcomed_ || writing_) return;
        // Read first: what was sent just before the end must still go out.
        const bool closed = mailbox_->closed;
        std::unique_lock lock{mailbox_->mutex};
        auto frames = std::exchange(mailbox_->frames, {});
        lock.unlock();
        if (frames.empty() && std::exchange(heartbeat_due_, false)) frames.push_back(heartbeat_frame());
        writing_ = closed || !frames.empty();
        if (frames.empty()) return closed ? channel()->stream().finish_writing() : void();
        channel()->write(std::move(frames), [this, self = shared_from_this()](sockets::ErrorCode error, std::size_t) {
            // A failure is left to the reader, which may yet find the member's reason.
            writing_ = error.failed();
            write_frames();
        });
    }

    void keep_pulse() {
        pulse_.expires_after(limits::heartbeat_interval);
        pulse_.async_wait([this, weak = weak_from_this()](sockets::ErrorCode cancelled) {
            if (cancelled || weak.expired()) return;
            if (awaited_since_ && Instant::clock::now() - *awaited_since_ > limits::member_silence_time) {
                cut(make_error(Errc::unavailable, "{} was silent for {} s", url(),
                               limits::member_silence_time.count()));
            }
            heartbeat_due_ = true;
            write_frames();
            keep_pulse();
        });
    }

    protocol::Frame hello_;
    UplinkHandler handler_;
    Courier::Here here_;
    std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
    std::shared_ptr<InputLedger> ledger_ =
        std::make_shared<InputLedger>(limits::passed_on_bytes, limits::passed_on_frames, waker());
    bool welcomed_ = false;
    /// It stays set once nothing more may be written.
    bool writing_ = false;
    bool heartbeat_due_ = false;
    std::optional<Instant> awaited_since_;
    boost::asio::steady_timer pulse_;
};

}  // namespace

std::unique_ptr<Uplink> start_frames_trip(Lane& lane, Courier::Itinerary itinerary, const protocol::Hello& hello,
                                          UplinkHandler handler, Courier::Here here) {
    auto trip = std::make_shared<FramesTrip>(lane, std::move(itinerary), hello, std::move(handler), std::move(here));
    auto uplink = trip->make_uplink();
    Trip::start(std::move(trip));
    return uplink;
}

}  // namespace diorama::server
