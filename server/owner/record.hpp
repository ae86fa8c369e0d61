// What the journal holds: effects, never commands to run again.
#pragma once

#include "protocol/messages.hpp"
#include "protocol/model/scene_state.hpp"
#include "server/scheduler/scheduler_changes.hpp"

namespace diorama::server {

using protocol::ClientId;

/// For each counter, a value that it has not passed. When the scene is next opened, counting goes on from there.
struct Reservation {
    Revision revision{};
    std::uint64_t server_id = 0;
    ClientId client{};

    bool operator==(const Reservation&) const = default;
};

/// What a batch was answered with: one of the two.
struct Answer {
    std::uint64_t sequence = 0;
    std::optional<Receipt> receipt{};
    std::optional<Error> error{};
};

/// A client's row of the retry table. In a record, `answers` add to those that are kept, and the rest replaces.
struct ClientRow {
    ClientId client{};
    std::uint64_t last_sequence = 0;
    std::uint64_t settled = 0;
    /// Granted and not yet used.
    std::vector<IdRange> ids{};
    std::vector<Answer> answers{};
    /// The only token that may connect as this client.
    TokenId token{};
};

struct ClientChanges {
    std::vector<ClientRow> rows{};
    std::vector<ClientId> forgotten{};
    /// A client below this that has no row may have had one.
    ClientId forgotten_end{};
    /// The first id that ReserveIds has not granted.
    std::uint64_t next_range = 0;
};

enum class RecordKind : std::uint8_t {
    batch,        ///< One batch, or a restore.
    motion,       ///< All that ticks and transient batches did since the last record. It has no `before`.
    bookkeeping,  ///< The tree is as it was: a refusal, a reservation, or time that passed.
};

struct Record {
    RecordKind kind = RecordKind::batch;
    /// The scene's revision once this is applied. It never falls.
    Revision revision{};
    /// Microseconds since 1970, in UTC.
    std::int64_t time_us = 0;
    std::string author{};
    ClientId client{};
    std::uint64_t sequence = 0;
    /// For people: "create x3, set", or "restore revision 12".
    std::string summary{};
    /// Applied after `after`, it would undo it.
    protocol::Changes before{};
    protocol::Changes after{};
    SceneClock clock{};
    SchedulerChanges scheduler{};
    std::optional<ClientChanges> clients{};
    std::optional<Reservation> reservation{};
    /// Nodes that ceased to be tied to a connection, and then those that became so.
    std::vector<NodeId> untied{};
    std::vector<NodeId> tied{};
};

/// A whole scene, as of one record. Any thread may read it.
struct Checkpoint {
    protocol::SceneState state;
    /// Everything but the tree, as changes since nothing. Replay it after the nodes.
    Record rest;
};

}  // namespace diorama::server
