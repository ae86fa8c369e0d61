#include "client/cpp/requests.hpp"

namespace diorama::client {

/// Carries an answer from the client's thread to a caller, who may have given up waiting.
struct Asked::Slot {
    Result<protocol::Message> answer = Error{};
    std::atomic<bool> filled = false;
};

Result<Asked> Asked::send(Driver& driver, const std::function<protocol::Message(Ticket)>& make, AskOptions options) {
    DIORAMA_TRY(driver.deadline());
    auto slot = std::make_shared<Slot>();
    const auto fill = [slot](Result<protocol::Message> answer) {
        slot->answer = std::move(answer);
        slot->filled = true;
    };
    const auto enqueue = [&](Core& core) -> Result<Ticket> {
        if (options.needs_scene) DIORAMA_TRY(core.has_scene());
        return core.request(make(core.outbox().next_ticket()), options.kind, fill);
    };
    DIORAMA_LET(ticket, driver.change(enqueue));
    return Asked{driver, ticket, std::move(slot), options.if_sent};
}

Result<protocol::Message> Asked::wait_for_message() {
    DIORAMA_LET(deadline, driver_->deadline());
    if (driver_->wait(deadline, [&](const Core&) { return slot_->filled.load(); })) return std::move(slot_->answer);
    if (!driver_->change([&](Core& core) { return core.withdraw(ticket_); })) return driver_->timed_out(if_sent_);
    return Error{Errc::unavailable, driver_->timed_out(", and nothing was sent").message};
}

}  // namespace diorama::client
