// The Gateway's frames connections.
#include "protocol/codec/wire.hpp"
#include "server/cluster/gateway.hpp"
#include "server/host/claims.hpp"
#include "server/host/session.hpp"

namespace diorama::server {

/// One connection. Its frames wait until it is known whether a session here takes them, or a member does.
class Gateway::Passage : public std::enable_shared_from_this<Passage> {
public:
    /// The network's hold on a passage.
    class Handler final : public FrameHandler {
    public:
        explicit Handler(std::shared_ptr<Passage> passage) : passage_{std::move(passage)} {}
        Handler(const Handler&) = delete;
        Handler& operator=(const Handler&) = delete;
        ~Handler() override { passage_->release(); }

        [[nodiscard]] std::size_t frame_bytes_max() const override { return passage_->frame_bytes_max(); }
        void on_frame(std::span<const std::uint8_t> frame, InputTicket ticket) override {
            passage_->from_client(frame, std::move(ticket));
        }
        void on_fault(const Error& error) override { passage_->on_fault(error); }

    private:
        std::shared_ptr<Passage> passage_;
    };

    Passage(Gateway& gateway, std::shared_ptr<Link> link, Peer peer)
        : gateway_{gateway}, link_{std::move(link)}, peer_{std::move(peer)} {}

private:
    enum class Stage : std::uint8_t { greeting, seeking, here, passed_on, ended };
    using Bytes = std::span<const std::uint8_t>;

    /// No Failure is larger.
    static constexpr std::size_t failure_bytes_max = 4 * limits::kibibyte;

    std::size_t frame_bytes_max() {
        const std::scoped_lock lock{mutex_};
        if (session_) return session_->frame_bytes_max();
        return stage_ == Stage::greeting || stage_ == Stage::ended ? limits::hello_bytes : limits::message_bytes;
    }

    void from_client(Bytes frame, InputTicket ticket) {
        const std::scoped_lock lock{mutex_};
        switch (stage_) {
            case Stage::greeting:
                if (const auto greeted = greet(frame); !greeted) end(greeted.error());
                break;
            case Stage::seeking: early_.push_back(copy_frame(frame, std::move(ticket))); break;
            case Stage::here: session_->on_frame(frame, std::move(ticket)); break;
            case Stage::passed_on: uplink_->send(copy_frame(frame, std::move(ticket))); break;
            case Stage::ended: break;
        }
    }

    void on_fault(const Error& error) {
        const std::scoped_lock lock{mutex_};
        session_ ? session_->on_fault(error) : end(error);
    }

    void release() {
        const std::scoped_lock lock{mutex_};
        session_.reset();
        finish();
    }

    // Called with the mutex held.

    Status greet(Bytes frame) {
        DIORAMA_LET(hello, read_hello(frame));
        hello_ = std::move(hello);
        DIORAMA_LET(passed_on, gateway_.is_passed_on(hello_.cluster_key, peer_));
        DIORAMA_TRY(gateway_.tenure_.check());
        if (hello_.token.empty()) hello_.token = peer_.token;
        DIORAMA_LET(caller, admit(gateway_.home_.tokens, hello_));

        if (Deputy* deputy = gateway_.deputy_; deputy != nullptr && !hello_.scene.empty()) {
            session_ = deputy->take_connection({hello_.scene, caller, "", passed_on}, hello_, link_);
        }
        if (caller.check(need_of(protocol::CreateScene{}))) create_ = hello_.create;
        if (session_) {
            stage_ = Stage::here;
        } else if (passed_on || hello_.scene.empty()) {
            begin_session();
        } else {
            seek(gateway_.courier_.plan({hello_.scene, create_.has_value()}));
        }
        return {};
    }

    static Result<protocol::Hello> read_hello(Bytes frame) {
        DIORAMA_LET(message, protocol::decode(frame));
        if (auto* hello = std::get_if<protocol::Hello>(&message)) return std::move(*hello);
        return hello_comes_first();
    }

    void seek(const Courier::Itinerary& itinerary) {
        stage_ = Stage::seeking;
        const auto self = shared_from_this();
        uplink_ = gateway_.courier_.connect(
            itinerary, hello_, {std::bind_front(&Passage::from_member, self), std::bind_front(&Passage::on_end, self)},
            std::bind_front(&Passage::open_here, self));
    }

    void begin_session() {
        stage_ = Stage::here;
        uplink_.reset();
        session_ = make_session(gateway_.home_.directory, gateway_.home_.tokens, link_, peer_, gateway_.home_.services);
        session_->on_frame(protocol::encode(hello_).bytes(), {});
        for (const auto& frame : std::exchange(early_, {})) {
            session_->on_frame(frame.bytes(), std::make_shared<protocol::Frame>(frame));
        }
    }

    void end(const Error& cause) {
        if (stage_ == Stage::ended) return;
        if (!member_gave_reason()) link_->send({protocol::encode(protocol::Failure{0, cause})});
        link_->close();
        finish();
    }

    [[nodiscard]] bool member_gave_reason() const {
        if (last_small_frame_.empty()) return false;
        const auto message = protocol::decode(last_small_frame_.bytes());
        const auto* failure = message ? std::get_if<protocol::Failure>(&*message) : nullptr;
        return failure != nullptr && failure->request == 0;
    }

    void finish() {
        if (std::exchange(stage_, Stage::ended) == Stage::passed_on) gateway_.metrics_.forwarded_connections.add(-1);
        uplink_.reset();
        early_.clear();
        last_small_frame_ = {};
    }

    // Called by the courier.

    /// The scene is opened first, because a session would end the connection if it had just moved.
    void open_here(const Courier::Itinerary& rest) {
        const auto opened = [this, self = shared_from_this(), rest](const Result<SharedLease>& scene) {
            const std::scoped_lock lock{mutex_};
            if (stage_ != Stage::seeking) return;
            if (!scene && scene.error().code == Errc::unavailable) return seek(rest.after(scene.error()));
            begin_session();
        };
        gateway_.home_.directory.open(hello_.scene, create_, opened);
    }

    void from_member(Bytes bytes, InputTicket ticket) {
        const protocol::Frame frame = copy_frame(bytes, std::move(ticket));
        const std::scoped_lock lock{mutex_};
        if (stage_ == Stage::seeking) {
            stage_ = Stage::passed_on;
            gateway_.metrics_.forwarded_connections.add(1);
            for (auto& early : std::exchange(early_, {})) uplink_->send(std::move(early));
        }
        if (stage_ != Stage::passed_on) return;
        last_small_frame_ = frame.size() <= failure_bytes_max ? frame : protocol::Frame{};
        link_->send({frame});
    }

    void on_end(const Error& cause) {
        const std::scoped_lock lock{mutex_};
        end(cause);
    }

    Gateway& gateway_;
    const std::shared_ptr<Link> link_;
    const Peer peer_;

    std::mutex mutex_;
    Stage stage_ = Stage::greeting;
    /// These two are fixed once it is greeted.
    protocol::Hello hello_;
    std::optional<SceneSettings> create_;
    std::vector<protocol::Frame> early_;
    std::unique_ptr<FrameHandler> session_;
    std::unique_ptr<Uplink> uplink_;
    protocol::Frame last_small_frame_;
};

std::unique_ptr<FrameHandler> Gateway::connect(std::shared_ptr<Link> link, const Peer& peer) {
    return std::make_unique<Passage::Handler>(std::make_shared<Passage>(*this, std::move(link), peer));
}

}  // namespace diorama::server
