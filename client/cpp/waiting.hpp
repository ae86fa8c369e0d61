// Turns a call of the Core into one that blocks.
#pragma once

#include "client/cpp/driver.hpp"

namespace diorama::client {

/// Carries an outcome from the client's thread to a caller, who may have given up waiting.
template <class Outcome>
struct Mailbox {
    std::optional<Outcome> outcome;
    std::atomic<bool> filled = false;
};

/// Makes a request and waits for its outcome. `if_sent` tells what a timeout means once the server may have it.
template <class Outcome, class Request>
Outcome wait_for(Driver& driver, Request request, std::string_view if_sent = {}) {
    DIORAMA_LET(deadline, driver.deadline());
    const auto mailbox = std::make_shared<Mailbox<Outcome>>();
    const Reply<Outcome> reply = [mailbox](const Outcome& outcome) {
        mailbox->outcome = outcome;
        mailbox->filled = true;
    };
    const auto make = [&](Core& core) { return request(core, reply); };
    constexpr bool is_batch = std::is_same_v<Outcome, Result<Receipt>>;
    DIORAMA_LET(ticket, is_batch ? driver.change_with_room(deadline, make) : driver.change(make));
    if (driver.wait(deadline, [&](const Core&) { return mailbox->filled.load(); }) && mailbox->outcome) {
        return std::move(*mailbox->outcome);
    }
    if (!driver.change([&](Core& core) { return core.withdraw(ticket); })) return driver.timed_out(if_sent);
    return Error{Errc::unavailable, driver.timed_out(", and nothing was sent").message};
}

}  // namespace diorama::client
