// Lists the members of each message, in the order of schemas/changes.fbs and schemas/wire.fbs.
#pragma once

#include "protocol/codec/descriptions.hpp"
#include "protocol/messages.hpp"

namespace diorama::protocol {

BOOST_DESCRIBE_STRUCT(Place, (), (parent, arrival))
template <>
inline constexpr bool is_flat_struct<Place> = true;

DIORAMA_DESCRIBE_TEMPLATE(ChangeColumn, nodes, values)
BOOST_DESCRIBE_STRUCT(Changes, (),
                      (bound, known, places, names, positions, orientations, scales, attributes, metadata, entities,
                       initials, destroyed, left))

BOOST_DESCRIBE_ENUM(Encoding, plain, packed, quantised)
BOOST_DESCRIBE_STRUCT(Identity, (), (scene, client))
BOOST_DESCRIBE_STRUCT(ResumePoint, (), (epoch, revision))

BOOST_DESCRIBE_STRUCT(Hello, (), (version, user, scene, create, identity))
BOOST_DESCRIBE_STRUCT(Welcome, (), (version, identity, epoch, settings, ids, window_deltas, window_bytes))
BOOST_DESCRIBE_STRUCT(Heartbeat, (), ())
BOOST_DESCRIBE_STRUCT(Failure, (), (request, error))

BOOST_DESCRIBE_STRUCT(Submit, (), (sequence, commands, settled, transient))
BOOST_DESCRIBE_STRUCT(Applied, (), (sequence, receipt))
BOOST_DESCRIBE_STRUCT(Refused, (), (sequence, error))
BOOST_DESCRIBE_STRUCT(Durable, (), (sequence))
BOOST_DESCRIBE_STRUCT(ReserveIds, (), (request, count))
BOOST_DESCRIBE_STRUCT(IdsReserved, (), (request, ids))

BOOST_DESCRIBE_STRUCT(Subscribe, (), (request, roots, encoding, resume))
BOOST_DESCRIBE_STRUCT(Subscribed, (), (request, roots))
BOOST_DESCRIBE_STRUCT(Delta, (), (revision, more, snapshot, changes, clock, events, events_missed))
BOOST_DESCRIBE_STRUCT(Received, (), (deltas))
BOOST_DESCRIBE_STRUCT(Sync, (), (request))
BOOST_DESCRIBE_STRUCT(Step, (), (request, dt, ticks))
BOOST_DESCRIBE_STRUCT(Done, (), (request, revision))

BOOST_DESCRIBE_STRUCT(ListScenes, (), (request))
BOOST_DESCRIBE_STRUCT(CreateScene, (), (request, scene))
BOOST_DESCRIBE_STRUCT(DeleteScene, (), (request, name))
BOOST_DESCRIBE_STRUCT(Scenes, (), (request, scenes))

}  // namespace diorama::protocol
