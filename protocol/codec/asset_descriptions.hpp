// The members of assets, in the order of schemas/assets.fbs.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <diorama/assets.hpp>

namespace diorama {

BOOST_DESCRIBE_ENUM(AssetKind, file, image, geometry, surface, matrices)
BOOST_DESCRIBE_ENUM(Topology, triangles, lines, points)
BOOST_DESCRIBE_ENUM(Wrap, repeat, clamp, mirror)
BOOST_DESCRIBE_ENUM(Filter, linear, nearest)
BOOST_DESCRIBE_ENUM(Mipmaps, linear, nearest, none)
BOOST_DESCRIBE_ENUM(AlphaMode, opaque, mask, blend)

BOOST_DESCRIBE_STRUCT(MorphTarget, (), (positions, normals, tangents))
BOOST_DESCRIBE_STRUCT(Geometry, (),
                      (topology, positions, normals, tangents, uv0, uv1, colors, joints, weights, indices,
                       morph_targets, point_size))
BOOST_DESCRIBE_STRUCT(Texture, (),
                      (image, uv_set, wrap_u, wrap_v, mag_filter, min_filter, mipmaps, offset, rotation, scale))
BOOST_DESCRIBE_STRUCT(Surface, (),
                      (name, base_color_texture, metallic_roughness_texture, normal_texture, normal_scale,
                       occlusion_texture, occlusion_strength, emissive_texture, emissive, emissive_strength, alpha_mode,
                       alpha_cutoff, double_sided))
BOOST_DESCRIBE_STRUCT(Matrices, (), (matrices))

}  // namespace diorama
