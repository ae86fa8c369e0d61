// The requests and batches that still await their last answer.
#pragma once

#include <diorama/client.hpp>
#include <functional>
#include <map>

#include "protocol/frame.hpp"
#include "protocol/messages.hpp"

namespace diorama::client {

/// A batch's sequence number, or a request's number. They share one counter, so a resend keeps their order.
using Ticket = std::uint64_t;

struct Pending {
    enum class Kind : std::uint8_t {
        batch,            ///< Resent until it is durable. The server applies it once.
        transient_batch,  ///< Never resent.
        question,         ///< Harmless to repeat.
        order,            ///< Would take effect again, so it is never resent.
    };

    Kind kind = Kind::question;
    protocol::Frame frame{};
    /// Set by the outbox.
    Ticket ticket = 0;
    /// On any connection.
    bool sent = false;
    /// On this connection, before its turn.
    bool sent_ahead = false;

    /// For requests.
    std::function<void(Result<protocol::Message>)> on_answer{};

    /// For batches. A resent batch is answered again, so whoever calls `on_applied` empties it.
    std::shared_ptr<BatchCallback> on_applied{};
    BatchCallback on_durable{};
    /// From this connection's Applied.
    std::optional<Receipt> receipt{};
    /// The frame is a Render with this batch inside. The next ticket waits for the pictures.
    bool in_render = false;

    [[nodiscard]] bool is_batch() const { return kind == Kind::batch || kind == Kind::transient_batch; }
};

class Outbox {
public:
    [[nodiscard]] Ticket next_ticket() const { return next_; }
    /// For a message that is not kept here.
    Ticket spend_ticket() { return next_++; }
    /// The frame must carry next_ticket().
    Ticket add(Pending pending);

    /// Null if it is not here.
    Pending* find(Ticket ticket);
    std::optional<Pending> take(Ticket ticket);
    /// Oldest first, up to and including `last`.
    std::vector<Pending> take_if(const std::function<bool(const Pending&)>& wanted, Ticket last = UINT64_MAX);

    /// Appends the frames that this connection has not carried yet.
    void send(std::vector<protocol::Frame>& frames);
    /// Appends only the batches that an earlier connection carried. send() then leaves them out.
    void send_batches_ahead(std::vector<protocol::Frame>& frames);
    /// The connection is gone: everything goes again on the next.
    void rewind();

    /// Nothing up to this ticket will be resent.
    [[nodiscard]] Ticket settled() const { return (entries_.empty() ? next_ : entries_.begin()->first) - 1; }
    [[nodiscard]] std::size_t batches() const { return batches_; }
    /// Fails with `limit_exceeded` if no further batch may be added.
    [[nodiscard]] Status room() const;

private:
    using Entries = std::map<Ticket, Pending>;

    Pending take(Entries::iterator entry);

    Entries entries_;
    Ticket next_ = 1;
    Ticket first_unsent_ = 1;
    std::size_t batches_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace diorama::client
