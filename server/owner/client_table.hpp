// The retry table: what each client's batches were answered with, and which ids it may still use.
#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "server/owner/record.hpp"

namespace diorama::server {

/// A client has a row only once it has written, or has connected with a token that may, so viewers cost the store
/// nothing.
class ClientTable {
public:
    ClientTable();

    static IdRange first_ids(ClientId client);

    /// False if the client's row may have been dropped, so that its retries cannot be told from new batches.
    [[nodiscard]] bool remembers(ClientId client) const;
    /// The token that the client is bound to, if it has a row.
    [[nodiscard]] std::optional<TokenId> token_of(ClientId client) const;
    /// The earlier answer to this batch, `expired` if that is no longer kept, or nothing if the batch is new.
    [[nodiscard]] std::optional<Answer> earlier_answer(ClientId client, std::uint64_t sequence) const;
    [[nodiscard]] std::vector<IdRange> unused_ids(ClientId client) const;

    /// These return what a record needs, to make the same change.
    ClientChanges answer(ClientId client, Answer answer, std::uint64_t settled, std::vector<IdRange> unused_ids);
    Result<ClientChanges> grant(ClientId client, std::uint64_t count);
    ClientChanges bind(ClientId client, TokenId token);

    /// A connected client's row is never dropped.
    void connect(ClientId client) { ++connections_[client]; }
    void disconnect(ClientId client);

    void replay(const ClientChanges& changes);
    [[nodiscard]] ClientChanges whole() const;

private:
    struct Entry {
        /// Its own `answers` stay empty.
        ClientRow row;
        std::deque<Answer> answers;
        std::size_t bytes = 0;
    };

    [[nodiscard]] ClientRow heading(ClientId client) const;
    ClientChanges change(ClientRow row);
    void merge(const ClientRow& row);
    void forget(ClientId client);

    /// The least recently used first.
    std::list<Entry> entries_;
    std::unordered_map<ClientId, std::list<Entry>::iterator> by_client_;
    std::unordered_map<ClientId, std::size_t> connections_;
    std::size_t bytes_ = 0;
    ClientId forgotten_end_{};
    std::uint64_t next_range_;
};

/// Removes `id` from sorted, disjoint ranges. Returns false if it was in none.
bool take_id(std::vector<IdRange>& ranges, std::uint64_t id);

}  // namespace diorama::server
