// Lists the members of each message, in the order of schemas/changes.fbs and schemas/wire.fbs.
#pragma once

#include "protocol/codec/descriptions.hpp"
#include "protocol/messages.hpp"

namespace diorama {

BOOST_DESCRIBE_ENUM(RenderOutput, color, depth, ids, normals)
BOOST_DESCRIBE_ENUM(ImageFormat, raw, png, jpeg, npy)
BOOST_DESCRIBE_STRUCT(ImageKind, (), (output, format))
BOOST_DESCRIBE_STRUCT(Shot, (),
                      (camera, pose, lens, width, height, images, samples, background, exposure, environment, shadows,
                       tone_mapping, jpeg_quality))
BOOST_DESCRIBE_STRUCT(Image, (), (kind, data))
BOOST_DESCRIBE_STRUCT(Picture, (),
                      (width, height, camera_to_world, projection, focal_length, principal_point, images, draw_calls))
BOOST_DESCRIBE_STRUCT(Ray, (), (origin, direction))
BOOST_DESCRIBE_STRUCT(Hit, (), (node, entity, distance, position, normal))
BOOST_DESCRIBE_STRUCT(Box, (), (min, max))

}  // namespace diorama

namespace diorama::protocol {

BOOST_DESCRIBE_STRUCT(Place, (), (parent, arrival))
template <>
inline constexpr bool is_flat_struct<Place> = true;

DIORAMA_DESCRIBE_TEMPLATE(ChangeColumn, nodes, values)
BOOST_DESCRIBE_STRUCT(Changes, (),
                      (bound, known, places, names, positions, orientations, scales, attributes, metadata, entities,
                       initials, destroyed, left))

BOOST_DESCRIBE_STRUCT(Identity, (), (scene, client))
BOOST_DESCRIBE_STRUCT(ResumePoint, (), (epoch, revision))

BOOST_DESCRIBE_STRUCT(Hello, (), (version, user, scene, create, identity, token, read_only, cluster_key))
BOOST_DESCRIBE_STRUCT(Welcome, (),
                      (version, identity, epoch, settings, ids, window_deltas, window_bytes, connection, user, role,
                       subtree))
BOOST_DESCRIBE_STRUCT(Heartbeat, (), ())
BOOST_DESCRIBE_STRUCT(Failure, (), (request, error))

BOOST_DESCRIBE_STRUCT(Submit, (), (sequence, commands, settled, transient, gesture))
BOOST_DESCRIBE_STRUCT(Applied, (), (sequence, receipt))
BOOST_DESCRIBE_STRUCT(Refused, (), (sequence, error))
BOOST_DESCRIBE_STRUCT(Durable, (), (sequence))
BOOST_DESCRIBE_STRUCT(ReserveIds, (), (request, count))
BOOST_DESCRIBE_STRUCT(IdsReserved, (), (request, ids))

BOOST_DESCRIBE_STRUCT(Subscribe, (), (request, roots, encoding, resume, rate, compress))
BOOST_DESCRIBE_STRUCT(Subscribed, (), (request, roots))
BOOST_DESCRIBE_STRUCT(Delta, (), (revision, more, snapshot, changes, clock, events, events_missed, packed, compressed))
BOOST_DESCRIBE_STRUCT(Received, (), (deltas))
BOOST_DESCRIBE_STRUCT(Sync, (), (request))
BOOST_DESCRIBE_STRUCT(Step, (), (request, dt, ticks))
BOOST_DESCRIBE_STRUCT(Done, (), (request, revision))

BOOST_DESCRIBE_STRUCT(ListScenes, (), (request))
BOOST_DESCRIBE_STRUCT(CreateScene, (), (request, scene))
BOOST_DESCRIBE_STRUCT(DeleteScene, (), (request, name))
BOOST_DESCRIBE_STRUCT(Scenes, (), (request, scenes))

BOOST_DESCRIBE_STRUCT(PutAsset, (), (request, id, size, offset, data))
BOOST_DESCRIBE_STRUCT(AssetReceived, (), (request, bytes))
BOOST_DESCRIBE_STRUCT(GetAsset, (), (request, id, offset))
BOOST_DESCRIBE_STRUCT(AssetChunk, (), (request, size, data))
BOOST_DESCRIBE_STRUCT(SideFile, (), (uri, asset))
BOOST_DESCRIBE_STRUCT(ImportModel, (), (request, model, files, parent, name))
BOOST_DESCRIBE_STRUCT(ModelImported, (), (request, receipt, warnings))
BOOST_DESCRIBE_STRUCT(ExportModel, (), (request, node))
BOOST_DESCRIBE_STRUCT(ModelExported, (), (request, revision, model, warnings))

BOOST_DESCRIBE_STRUCT(Render, (), (request, batch, shots, at_least))
BOOST_DESCRIBE_STRUCT(Rendered, (), (request, revision, pictures))
BOOST_DESCRIBE_STRUCT(WatchFrames, (), (request, shot, rate))
BOOST_DESCRIBE_STRUCT(NextFrame, (), (stream))
BOOST_DESCRIBE_STRUCT(StopFrames, (), (stream))
BOOST_DESCRIBE_STRUCT(Query, (), (request, rays, box))
BOOST_DESCRIBE_STRUCT(Found, (), (request, revision, hits, nodes))

BOOST_DESCRIBE_STRUCT(SetPresence, (), (presence))
BOOST_DESCRIBE_STRUCT(NextRoster, (), ())
BOOST_DESCRIBE_STRUCT(Roster, (), (whole, participants, gone, locks))
BOOST_DESCRIBE_STRUCT(TakeLock, (), (request, node, seconds, renew))
BOOST_DESCRIBE_STRUCT(LockTaken, (), (request, lock))
BOOST_DESCRIBE_STRUCT(ReleaseLock, (), (request, node, force))

}  // namespace diorama::protocol
