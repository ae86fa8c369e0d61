// Blocking requests, for the calls that are not methods of Client.
//
//     DIORAMA_LET(found, ask<protocol::Found>(client, protocol::Query{.rays = rays}));
#pragma once

#include "client/cpp/driver.hpp"

namespace diorama::client {

struct AskOptions {
    /// An `order` would take effect twice, so it fails rather than be resent.
    Pending::Kind kind = Pending::Kind::question;
    bool needs_scene = true;
    /// What a timeout means once the server may have the request: "; the model may still be imported".
    std::string_view if_sent{};
};

/// A request that is on its way. Several may be, at once.
class Asked {
public:
    /// `make` is given the request's number.
    static Result<Asked> send(Driver& driver, const std::function<protocol::Message(Ticket)>& make, AskOptions options);

    /// Waits for the answer, for at most the client's timeout.
    template <class Answer>
    Result<Answer> wait() && {
        DIORAMA_LET(message, wait_for_message());
        if (auto* const answer = std::get_if<Answer>(&message)) return std::move(*answer);
        return Error{Errc::malformed, "the server's answer does not fit the request"};
    }

private:
    struct Slot;

    Asked(Driver& driver, Ticket ticket, std::shared_ptr<Slot> slot, std::string_view if_sent)
        : driver_{&driver}, ticket_{ticket}, slot_{std::move(slot)}, if_sent_{if_sent} {}
    Result<protocol::Message> wait_for_message();

    Driver* driver_;
    Ticket ticket_;
    std::shared_ptr<Slot> slot_;
    std::string_view if_sent_;
};

/// It fills in `request.request`.
template <class Request>
Result<Asked> send_request(Driver& driver, Request request, AskOptions options = {}) {
    const auto numbered = [&](Ticket ticket) {
        request.request = ticket;
        return protocol::Message{std::move(request)};
    };
    return Asked::send(driver, numbered, options);
}

template <class Answer, class Request>
Result<Answer> ask(Client& client, Request request, AskOptions options = {}) {
    DIORAMA_LET(asked, send_request(Driver::of(client), std::move(request), options));
    return std::move(asked).template wait<Answer>();
}

}  // namespace diorama::client
