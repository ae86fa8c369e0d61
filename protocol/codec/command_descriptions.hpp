// Lists the members of each command, in the order of schemas/commands.fbs.
#pragma once

#include <diorama/commands.hpp>

#include "protocol/codec/descriptions.hpp"

namespace diorama {
namespace op {

BOOST_DESCRIBE_STRUCT(Create, (), (parent, properties, id))
BOOST_DESCRIBE_STRUCT(Set, (), (node, properties))
BOOST_DESCRIBE_STRUCT(Ensure, (), (path, properties))
BOOST_DESCRIBE_STRUCT(Destroy, (), (node))
BOOST_DESCRIBE_STRUCT(Reparent, (), (node, parent, keep_world))
BOOST_DESCRIBE_STRUCT(Clone, (), (node, parent, properties, id))

BOOST_DESCRIBE_STRUCT(Translate, (), (node, by, space))
BOOST_DESCRIBE_STRUCT(Rotate, (), (node, by, axis, degrees, space))
BOOST_DESCRIBE_STRUCT(Scale, (), (node, by))
BOOST_DESCRIBE_STRUCT(SetWorld, (), (node, position, orientation))
BOOST_DESCRIBE_STRUCT(LookAt, (), (node, target, up))
BOOST_DESCRIBE_STRUCT(SaveInitial, (), (node))
BOOST_DESCRIBE_STRUCT(ResetToInitial, (), (node))

BOOST_DESCRIBE_STRUCT(CreateMany, (), (ids, parents, names, positions, orientations, scales))
BOOST_DESCRIBE_STRUCT(SetMany, (), (nodes, positions, orientations, scales))
BOOST_DESCRIBE_STRUCT(DestroyMany, (), (nodes))

BOOST_DESCRIBE_STRUCT(Attach, (), (node, entity))
BOOST_DESCRIBE_STRUCT(SetEntity, (), (node, entity, value, fields))
BOOST_DESCRIBE_STRUCT(Detach, (), (node, entity))
BOOST_DESCRIBE_STRUCT(MoveEntity, (), (node, entity, to))

BOOST_DESCRIBE_STRUCT(RunAction, (), (node, action, tag))
BOOST_DESCRIBE_STRUCT(StopAction, (), (node, tag))
BOOST_DESCRIBE_STRUCT(StopAllActions, (), (node))
BOOST_DESCRIBE_STRUCT(Pause, (), (node))
BOOST_DESCRIBE_STRUCT(Resume, (), (node))

BOOST_DESCRIBE_STRUCT(AddClip, (), (name, length, mode, tracks, node))
BOOST_DESCRIBE_STRUCT(RemoveClip, (), (clip, node))
BOOST_DESCRIBE_STRUCT(Play, (), (clip, node, weight, loop, speed))
BOOST_DESCRIBE_STRUCT(Stop, (), (clip, node))
BOOST_DESCRIBE_STRUCT(Seek, (), (clip, node, time, weight, loop, speed))

BOOST_DESCRIBE_STRUCT(AddTimer, (), (name, delay, interval, count, event, data, commands, node))
BOOST_DESCRIBE_STRUCT(RemoveTimer, (), (timer, node))
BOOST_DESCRIBE_STRUCT(Emit, (), (name, data, node))
BOOST_DESCRIBE_STRUCT(SetClock, (), (time_scale, paused))

BOOST_DESCRIBE_STRUCT(Expect, (), (node, unchanged_since, properties))
BOOST_DESCRIBE_STRUCT(Undo, (), ())
BOOST_DESCRIBE_STRUCT(Redo, (), ())
BOOST_DESCRIBE_STRUCT(Tie, (), (node))

}  // namespace op

BOOST_DESCRIBE_STRUCT(Command, (), (op))

}  // namespace diorama
