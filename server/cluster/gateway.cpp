#include "server/cluster/gateway.hpp"

#include <openssl/crypto.h>

#include "server/http/routes.hpp"

namespace diorama::server {
namespace {

constexpr std::string_view scene_route = "/v1/scenes/{scene}";

/// The scene whose owner must answer. Empty if any member can.
std::string scene_needed(const Router::Match& match, const HttpRequest& request) {
    if (match.pattern.starts_with(scene_route)) return match.scene;
    if (match.pattern == "/v1/tokens" && request.method == "POST") return scene_of_new_token(request.body);
    // What such a token may have depends on what its scene holds.
    const Token* const token = match.caller.token();
    return token != nullptr && match.pattern.starts_with("/v1/assets") ? token->scene : "";
}

}  // namespace

Service Gateway::service() {
    return {std::bind_front(&Gateway::connect, this), std::bind_front(&Gateway::handle, this),
            [this](const HttpRequest& head) { return home_.router.screen(head); },
            std::bind_front(&Gateway::is_member, this)};
}

bool Gateway::is_key(std::string_view text) const {
    const std::string& key = courier_.key();
    return text.size() == key.size() && CRYPTO_memcmp(text.data(), key.data(), key.size()) == 0;
}

Result<bool> Gateway::is_passed_on(std::string_view key, const Peer& peer) {
    if (key.empty()) return false;
    if (!is_key(key)) return Error{Errc::forbidden, "that is not this cluster's key"};
    const std::scoped_lock lock{mutex_};
    member_addresses_.insert(peer.address);
    return true;
}

bool Gateway::is_member(const std::string& address) const {
    const std::scoped_lock lock{mutex_};
    return member_addresses_.contains(address);
}

void Gateway::handle(HttpRequest request, HttpReply reply) {
    const auto passed_on = is_passed_on(request.cluster_key, request.peer);
    if (!passed_on) return reply(error_response(passed_on.error()));
    // The router itself tells why a request fits no route, or is not allowed.
    const auto match = home_.router.match(request);
    if (!match || !match->pattern.starts_with("/v1/")) return home_.router.handle(std::move(request), std::move(reply));
    if (const auto serving = tenure_.check(); !serving) {
        return reply(*passed_on ? turned_away() : error_response(serving.error()));
    }

    const Errand errand{scene_needed(*match, request), match->caller, match->pattern, *passed_on};
    if (deputy_ != nullptr && !match->scene.empty() && deputy_->take_request(errand, request, reply)) return;
    if (errand.scene.empty()) return home_.router.handle(std::move(request), std::move(reply));
    if (errand.passed_on) return serve(errand.scene, std::move(request), std::move(reply));
    const bool creates = request.method == "PUT" && errand.route == scene_route;
    deliver(courier_.plan({errand.scene, creates}), std::move(request), std::move(reply));
}

void Gateway::deliver(Courier::Itinerary itinerary, HttpRequest request, HttpReply reply) {
    const auto here = [this](const Courier::Itinerary& rest, HttpRequest own, HttpReply answer) {
        HttpReply unless_moved = [this, rest, copy = own, answer = std::move(answer)](HttpResponse response) mutable {
            if (was_turned_away(response)) return deliver(rest, std::move(copy), std::move(answer));
            answer(std::move(response));
        };
        serve(rest.to.scene, std::move(own), std::move(unless_moved));
    };
    courier_.ask(std::move(itinerary), std::move(request), std::move(reply), here);
}

void Gateway::serve(const std::string& scene, HttpRequest request, HttpReply reply) {
    // Some routes use only the store, and would not notice that the scene is another's.
    home_.directory.own(scene,
                        [this, request = std::move(request), reply = std::move(reply)](const Status& owned) mutable {
                            if (!owned) return reply(error_response(owned.error()));
                            home_.router.handle(std::move(request), std::move(reply));
                        });
}

}  // namespace diorama::server
