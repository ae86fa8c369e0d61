#include "server/cluster/scene_orders.hpp"

#include "protocol/codec/wire.hpp"
#include "server/host/claims.hpp"

namespace diorama::server {
namespace {

/// One message and its answer, on a connection of their own. It keeps itself alive until then.
class SceneOrder : public std::enable_shared_from_this<SceneOrder> {
public:
    struct Sender {
        Courier& courier;
        std::shared_ptr<Link> link;
        protocol::Hello hello;
    };

    SceneOrder(Sender sender, std::uint64_t request, protocol::Frame message)
        : sender_{std::move(sender)}, request_{request}, message_{std::move(message)} {}

    void send(const Courier::Itinerary& itinerary) {
        const auto self = shared_from_this();
        const std::scoped_lock lock{mutex_};
        uplink_ = sender_.courier.connect(
            itinerary, sender_.hello,
            {[self, itinerary](std::span<const std::uint8_t> frame, const InputTicket&) {
                 self->hear(frame, itinerary);
             },
             [self](const Error& cause) { self->answer(protocol::Failure{self->request_, cause}); }},
            {});
        uplink_->send(message_);
    }

private:
    void hear(std::span<const std::uint8_t> frame, Courier::Itinerary itinerary) {
        auto message = protocol::decode(frame);
        if (!message) return answer(protocol::Failure{request_, message.error()});
        if (std::holds_alternative<protocol::Welcome>(*message)) return;
        auto* const failure = std::get_if<protocol::Failure>(&*message);
        if (failure != nullptr) failure->request = request_;
        if (failure == nullptr || failure->error != scene_moving()) return answer(*message);
        // The trip counted its tries in a copy.
        static_cast<void>(itinerary.hold.next_try(Instant::clock::now()));
        send(itinerary.after(failure->error));
    }

    void answer(const protocol::Message& message) {
        sender_.link->send({protocol::encode(message)});
        const std::scoped_lock lock{mutex_};
        uplink_.reset();
    }

    const Sender sender_;
    const std::uint64_t request_;
    const protocol::Frame message_;
    std::mutex mutex_;
    std::unique_ptr<Uplink> uplink_;
};

class SceneOrders final : public SessionService {
public:
    /// A connection that `is_order` has been brought here by another member's SceneOrder.
    SceneOrders(SceneOrder::Sender sender, bool is_order) : sender_{std::move(sender)}, is_order_{is_order} {}

    bool handle(protocol::Message& message, InputTicket& ticket) override {
        if (is_order_) return false;
        const auto order = [&](std::uint64_t request, const Destination& to) {
            auto frame = copy_frame(protocol::encode(message).bytes(), std::move(ticket));
            std::make_shared<SceneOrder>(sender_, request, std::move(frame))->send(sender_.courier.plan(to));
            return true;
        };
        if (const auto* create = std::get_if<protocol::CreateScene>(&message)) {
            return order(create->request, {.scene = create->scene.name, .may_create = true});
        }
        const auto* deletion = std::get_if<protocol::DeleteScene>(&message);
        return deletion != nullptr && order(deletion->request, {.scene = deletion->name});
    }

private:
    SceneOrder::Sender sender_;
    bool is_order_;
};

}  // namespace

ServiceFactory scene_orders(Courier& courier) {
    return [&courier](const SessionContext& context) -> std::unique_ptr<SessionService> {
        const protocol::Hello hello{.version = protocol::version, .user = context.user, .token = context.token};
        return std::make_unique<SceneOrders>(SceneOrder::Sender{courier, context.link, hello},
                                             context.passed_on && context.scene.empty());
    };
}

}  // namespace diorama::server
