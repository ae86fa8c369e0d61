// Chooses which of several daemons gets an HTTP request. web.cpp makes the request.
#include "client/cpp/transport/http.hpp"

#include <algorithm>

#include "client/cpp/transport/rotation.hpp"

namespace diorama::client {

Result<HttpReply> fetch_from_any(std::span<const Address> addresses, const HttpRequest& request,
                                 std::chrono::milliseconds timeout) {
    constexpr unsigned server_error = 500;
    constexpr unsigned service_unavailable = 503;
    if (addresses.size() == 1) return fetch(addresses.front(), request, timeout);

    const auto patience = std::min<std::chrono::milliseconds>(timeout, AddressRotation::first_patience);
    const Address* unready = nullptr;
    std::optional<HttpReply> refusal;
    std::vector<Error> failures;
    for (const Address& address : addresses) {
        // A frozen daemon's socket still takes a request, and nobody could then tell whether it will be applied.
        auto reply = fetch(address, {.target = "/readyz"}, patience);
        if (reply && reply->status >= server_error) {
            unready = &address;
            continue;
        }
        if (reply) {
            reply = fetch(address, request, timeout);
            if (request.method != "GET" || (reply && reply->status != service_unavailable)) return reply;
        }
        if (reply) {
            refusal = std::move(*reply);
        } else if (may_try_another(reply.error())) {
            failures.push_back(std::move(reply).error());
        } else {
            return reply;
        }
    }
    if (refusal) return std::move(*refusal);
    // It may still serve this request, and otherwise it says why not.
    if (unready != nullptr) return fetch(*unready, request, timeout);
    return none_served(failures);
}

}  // namespace diorama::client
