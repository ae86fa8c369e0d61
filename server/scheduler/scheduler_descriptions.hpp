// Lists the members of the scheduler's stored state, in the order of schemas/scheduler.fbs.
#pragma once

#include "protocol/codec/command_descriptions.hpp"
#include "server/scheduler/scheduler_changes.hpp"

namespace diorama::server {

BOOST_DESCRIBE_STRUCT(Mandate, (), (token, subtree))
BOOST_DESCRIBE_STRUCT(StartedAction, (), (serial, node, tag, author, action, mandate))
BOOST_DESCRIBE_STRUCT(StartColor, (), (serial, part, entity, color))
BOOST_DESCRIBE_STRUCT(ActionChanges, (), (ended, started, serials, elapsed, words, colors))

BOOST_DESCRIBE_STRUCT(Keys, (), (items))
BOOST_DESCRIBE_STRUCT(ClipTrack, (), (node, interpolation, keys))
BOOST_DESCRIBE_STRUCT(Clip, (), (id, node, name, length, mode, tracks))
BOOST_DESCRIBE_STRUCT(Playback, (), (clip, serial, author, time, speed, weight, loop, ended, mandate))
BOOST_DESCRIBE_STRUCT(ClipChanges, (), (removed, added, stopped, played, ids, times))

BOOST_DESCRIBE_STRUCT(Timer, (), (id, node, name, author, delay, interval, count, event, data, commands, mandate))
BOOST_DESCRIBE_STRUCT(TimerChanges, (), (removed, added, ids, elapsed, beats, firings))

BOOST_DESCRIBE_STRUCT(SchedulerChanges, (), (last_serial, actions, clips, timers))

}  // namespace diorama::server
