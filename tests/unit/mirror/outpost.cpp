#include "tests/unit/mirror/outpost.hpp"

#include "protocol/codec/wire.hpp"

namespace diorama::server {
namespace {

class CableEnd final : public Line {
public:
    explicit CableEnd(std::shared_ptr<Cable> cable) : cable_{std::move(cable)} {}
    CableEnd(const CableEnd&) = delete;
    CableEnd& operator=(const CableEnd&) = delete;
    ~CableEnd() override { cable_->listener.reset(); }

    void send(const protocol::Message& message, InputTicket /*ticket*/) override { cable_->up.push_back(message); }

private:
    std::shared_ptr<Cable> cable_;
};

}  // namespace

void Cable::send(std::vector<Output> outputs) {
    for (const Output& output : outputs) {
        if (const auto* frame = std::get_if<protocol::Frame>(&output)) {
            down.push_back(*frame);
            continue;
        }
        FrameSource& source = *std::get<std::shared_ptr<FrameSource>>(output);
        for (std::size_t index = 0; !source.frame(index).empty(); ++index) down.push_back(source.frame(index));
    }
}

std::size_t Cable::carry_up() {
    if (theatre == nullptr) return 0;
    auto messages = std::exchange(up, {});
    for (auto& message : messages) {
        theatre->owner->receive(id, std::move(message));
        theatre->run();
    }
    if (!listener) std::exchange(theatre, nullptr)->owner->disconnect(id);
    messages_up += messages.size();
    return messages.size();
}

std::size_t Cable::carry_down() {
    const auto frames = std::exchange(down, {});
    for (const auto& frame : frames) {
        auto message = protocol::decode(frame.bytes()).value();
        if (const auto* failure = std::get_if<protocol::Failure>(&message); failure && failure->request == 0) {
            cut(failure->error);
        } else if (const auto hearing = listener) {
            hearing->on_message(std::move(message), frame.size());
        }
    }
    return frames.size();
}

void Cable::cut(const Error& cause) {
    up.clear();
    down.clear();
    if (const auto hearing = std::exchange(listener, std::nullopt)) hearing->on_end(cause);
}

Outpost::Outpost(Theatre& owner) : theatre{&owner} {
    mirror = std::make_unique<Mirror>(Mirror::Source{"theatre", "key", std::bind_front(&Outpost::dial, this)},
                                      protocol::Epoch{1000}, metrics, now);
    settle();
}

std::unique_ptr<Line> Outpost::dial(protocol::Hello hello, LineListener listener) {
    const auto cable = cables.emplace_back(std::make_shared<Cable>());
    cable->theatre = theatre;
    cable->id = ConnectionId{1'000'000 + cables.size()};
    cable->listener = std::move(listener);
    if (hello.token == "key") feed_ = cable.get();
    if (theatre != nullptr) {
        const Rights rights{.role = hello.read_only ? Role::viewer : Role::admin};
        theatre->owner->connect(cable->id, std::move(hello), cable, rights);
    } else {
        cable->send({protocol::encode(protocol::Failure{0, {Errc::unavailable, "nobody owns it"}})});
    }
    return std::make_unique<CableEnd>(cable);
}

void Outpost::run(std::chrono::milliseconds passed) { mirror->advance(now += passed); }

void Outpost::settle() {
    for (std::size_t carried = 1; carried > 0;) {
        carried = 0;
        run();
        for (const auto& cable : std::vector{cables}) {
            carried += cable->carry_up();
            carried += cable->carry_down();
            run();
        }
    }
}

std::shared_ptr<TestPeer> Outpost::join(Rights rights) {
    auto peer = std::make_shared<TestPeer>();
    peer->rights = rights;
    peer->connect(*mirror);
    settle();
    peer->read();
    return peer;
}

std::shared_ptr<TestPeer> Outpost::subscribe(std::vector<NodeRef> roots, Rights rights, protocol::Subscribe wishes) {
    auto peer = join(rights);
    peer->wishes = std::move(wishes);
    peer->watch(std::move(roots));
    settle();
    peer->read();
    return peer;
}

}  // namespace diorama::server
