// Lists the members of each scene value once, for the code that walks them: the wire, JSON, validation and deltas.
// Members are in the order of their schema's fields, which a test checks.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <diorama/collab.hpp>
#include <diorama/commands.hpp>
#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>
#include <diorama/tree.hpp>

#include "protocol/codec/reflection.hpp"

/// BOOST_DESCRIBE_STRUCT for a template with one type parameter.
// NOLINTBEGIN(bugprone-macro-parentheses): `Template` names a template
#define DIORAMA_DESCRIBE_TEMPLATE(Template, ...)            \
    template <class T>                                      \
    BOOST_DESCRIBE_BASES(Template<T>, )                     \
    template <class T>                                      \
    BOOST_DESCRIBE_PUBLIC_MEMBERS(Template<T>, __VA_ARGS__) \
    template <class T>                                      \
    BOOST_DESCRIBE_PROTECTED_MEMBERS(Template<T>)           \
    template <class T>                                      \
    BOOST_DESCRIBE_PRIVATE_MEMBERS(Template<T>)
// NOLINTEND(bugprone-macro-parentheses)

namespace diorama {

// Nodes
BOOST_DESCRIBE_ENUM(Compose, matrix, components)
BOOST_DESCRIBE_ENUM(Space, local, parent, world)
BOOST_DESCRIBE_ENUM(NodeChange::Kind, created, changed, attached, detached, destroyed, left)
BOOST_DESCRIBE_STRUCT(NodeChange::Parts, (),
                      (parent, order, name, position, orientation, scale, attributes, metadata, entities))
BOOST_DESCRIBE_STRUCT(Pose, (), (position, orientation, scale))
BOOST_DESCRIBE_STRUCT(NodeCamera, (), (eye, center, up))
BOOST_DESCRIBE_STRUCT(Attributes, (),
                      (visible, z_order, compose, inherit_orientation, inherit_scale, rotation_2d, skew, size, anchor,
                       ignore_anchor, node_camera, pre_matrix, paused))
BOOST_DESCRIBE_STRUCT(Properties, (),
                      (name, position, orientation, scale, visible, z_order, compose, inherit_orientation,
                       inherit_scale, rotation_2d, skew, size, anchor, ignore_anchor, node_camera, pre_matrix, paused,
                       metadata))
BOOST_DESCRIBE_STRUCT(MetadataEntry, (), (key, json))
BOOST_DESCRIBE_STRUCT(Metadata, (), (entries))
DIORAMA_DESCRIBE_TEMPLATE(Nullable, value)
DIORAMA_DESCRIBE_TEMPLATE(Ref, id, name)

// Entities
BOOST_DESCRIBE_ENUM(Shape, box, sphere, plane, cylinder, cone, grid, axes)
BOOST_DESCRIBE_ENUM(Projection, perspective, orthographic, pinhole)
BOOST_DESCRIBE_ENUM(LightKind, point, directional, spot)
BOOST_DESCRIBE_ENUM(EmitterMode, gravity, radius)
BOOST_DESCRIBE_ENUM(ParticleSpace, world, parent, local)
BOOST_DESCRIBE_STRUCT(Material, (), (color, unlit, metallic, roughness, surface))
BOOST_DESCRIBE_STRUCT(Mesh, (), (shape, size, material, morph_weights, geometry, instances, joints, inverse_binds))
BOOST_DESCRIBE_STRUCT(Sprite, (), (color, texture, region_origin, region_size))
BOOST_DESCRIBE_STRUCT(Camera, (), (projection, fov_y, height, near, far, fx, fy, cx, cy))
BOOST_DESCRIBE_STRUCT(Light, (), (kind, color, intensity, range, inner_cone, outer_cone))
DIORAMA_DESCRIBE_TEMPLATE(Varied, base, variance)
BOOST_DESCRIBE_STRUCT(Emitter, (),
                      (mode, space, seed, max_particles, rate, duration, lifespan, offset, start_color, end_color,
                       start_size, end_size, start_spin, end_spin, direction, speed, gravity, radial_acceleration,
                       tangential_acceleration, angle, degrees_per_second, start_radius, end_radius, started_at,
                       paused_at))
BOOST_DESCRIBE_STRUCT(Entity, (), (id, name, data))
BOOST_DESCRIBE_STRUCT(Entities, (), (items))

// Animation
BOOST_DESCRIBE_ENUM(ActionType, delay, move_by, move_to, jump_by, bezier_by, scale_to, scale_by, skew_to, skew_by,
                    rotate_2d_by, rotate_2d_to, rotate_to, rotate_by, show, hide, fade_to, fade_by, tint_to, tint_by,
                    remove_self, emit, sequence, spawn, repeat, repeat_forever, speed, ease)
BOOST_DESCRIBE_ENUM(Curve, in, out, in_out, sine_in, sine_out, sine_in_out, exponential_in, exponential_out,
                    exponential_in_out, elastic_in, elastic_out, elastic_in_out, back_in, back_out, back_in_out,
                    bounce_in, bounce_out, bounce_in_out)
BOOST_DESCRIBE_ENUM(ClipMode, offset, absolute)
BOOST_DESCRIBE_ENUM(Interpolation, linear, step, cubic_spline)
BOOST_DESCRIBE_STRUCT(Action, (),
                      (type, duration, value, actions, height, jumps, points, axis, degrees, times, factor, curve, rate,
                       period, name, data))
BOOST_DESCRIBE_STRUCT(Tangent, (), (position, orientation, scale, morph_weights))
BOOST_DESCRIBE_STRUCT(Key, (), (time, position, orientation, scale, morph_weights, in_tangent, out_tangent))
BOOST_DESCRIBE_STRUCT(Track, (), (node, keys, interpolation))

// Scenes
BOOST_DESCRIBE_ENUM(ClockKind, realtime, manual)
BOOST_DESCRIBE_ENUM(Encoding, plain, packed, quantised)
BOOST_DESCRIBE_ENUM(EventKind, custom, action_finished, clip_ended, timer_fired)
BOOST_DESCRIBE_STRUCT(SceneSettings, (), (clock, tick_rate, in_memory))
BOOST_DESCRIBE_STRUCT(SceneInfo, (), (name, settings))
BOOST_DESCRIBE_STRUCT(SceneClock, (), (time, time_scale, paused))
BOOST_DESCRIBE_STRUCT(Event, (), (kind, revision, node, name, data, author))
BOOST_DESCRIBE_STRUCT(IdRange, (), (first, end))

// People
BOOST_DESCRIBE_ENUM(Role, viewer, editor, admin)
BOOST_DESCRIBE_STRUCT(Presence, (), (name, color, selection, viewpoint, data))
BOOST_DESCRIBE_STRUCT(Participant, (), (connection, user, presence))
BOOST_DESCRIBE_STRUCT(Lock, (), (node, connection, user, seconds_left))

// Answers
BOOST_DESCRIBE_ENUM(Errc, malformed, invalid_argument, not_found, ambiguous_name, cycle, singular_transform,
                    limit_exceeded, conflict, locked, unauthorized, forbidden, unsupported, expired, unavailable,
                    timed_out, damaged)
BOOST_DESCRIBE_STRUCT(Obstacle, (), (node, property, value, user, revision))
BOOST_DESCRIBE_STRUCT(Error, (), (code, message, command, field, obstacle))
BOOST_DESCRIBE_STRUCT(Receipt, (), (revision, created, entities, clips, timers, skipped))

namespace protocol {
template <>
inline constexpr bool is_flat_struct<Pose> = true;
template <>
inline constexpr bool is_flat_struct<IdRange> = true;
}  // namespace protocol

}  // namespace diorama
