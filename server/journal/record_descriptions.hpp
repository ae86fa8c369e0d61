// Lists the members of a record, in the order of schemas/store.fbs.
#pragma once

#include "protocol/codec/message_descriptions.hpp"
#include "server/owner/record.hpp"
#include "server/scheduler/scheduler_descriptions.hpp"

namespace diorama::server {

BOOST_DESCRIBE_STRUCT(Reservation, (), (revision, server_id, client))
BOOST_DESCRIBE_STRUCT(Answer, (), (sequence, receipt, error))
BOOST_DESCRIBE_STRUCT(ClientRow, (), (client, last_sequence, settled, ids, answers, token))
BOOST_DESCRIBE_STRUCT(ClientChanges, (), (rows, forgotten, forgotten_end, next_range))
BOOST_DESCRIBE_ENUM(RecordKind, batch, motion, bookkeeping)
BOOST_DESCRIBE_STRUCT(Record, (),
                      (kind, revision, time_us, author, client, sequence, summary, before, after, clock, scheduler,
                       clients, reservation, untied, tied))

}  // namespace diorama::server
