// Morphs, skins and places a vertex. The locations are those of Attribute in vertex_input.hpp.

layout(location = 0) in vec3 vertex_position;
layout(location = 1) in vec3 vertex_normal;
layout(location = 2) in vec4 vertex_tangent;
layout(location = 3) in vec4 vertex_uvs;
layout(location = 4) in vec4 vertex_color;
layout(location = 5) in uvec4 vertex_joints;
layout(location = 6) in vec4 vertex_weights;
// Each mat3x4 holds the top three rows of an affine matrix.
layout(location = 7) in mat3x4 instance_placement;
layout(location = 10) in vec4 instance_color;
layout(location = 11) in vec4 instance_parameters;
layout(location = 12) in uvec2 instance_node;
layout(location = 13) in mat3x4 copy_placement;

uniform mat4 clip_from_eye;
uniform float handedness;
uniform float point_size;
uniform vec3 copy_size;
uniform int first_joint;
uniform ivec2 morph_range;
uniform ivec2 morph_layout;  // Vertices in a target, and floats in a vertex

#if SKIN || MORPHS
layout(std430, binding = 0) readonly buffer Deformations { vec4 deformations[]; };
#endif
#if MORPHS
layout(std430, binding = 1) readonly buffer MorphTargets { float morph_offsets[]; };
#endif

#if CORNER_COLORED
out vec3 corner_color;
#elif CORNER_LIT
out vec3 corner_light;
out vec3 corner_sunlight;
#elif VERTEX_COLORS
out vec4 tint;
#else
flat out vec4 tint;
#endif
#if WITH_POSITION
out vec3 position;
#endif
#if WITH_NORMAL
out vec3 normal;
#endif
#if TANGENTS
out vec4 tangent;
#endif
#if WITH_UVS
out vec4 uvs;
#endif
#if PIXEL_LIT
flat out vec2 metal_and_roughness;
#endif
#if DATA_PASS
flat out uvec2 node;
#endif

#if MORPHS
// `part` is 0 for the position, 1 for the normal and 2 for the tangent.
vec3 morphed(vec3 value, int part) {
    if (3 * part >= morph_layout.y) return value;
    for (int morph = morph_range.x; morph < morph_range.y; ++morph) {
        vec2 weight_and_target = deformations[morph].xy;
        int at = (int(weight_and_target.y) * morph_layout.x + gl_VertexID) * morph_layout.y + 3 * part;
        value += weight_and_target.x * vec3(morph_offsets[at], morph_offsets[at + 1], morph_offsets[at + 2]);
    }
    return value;
}
#else
vec3 morphed(vec3 value, int part) { return value; }
#endif

mat4x3 to_world() {
#if SKIN
    mat3x4 rows = mat3x4(0);
    for (int influence = 0; influence < 4; ++influence) {
        int at = first_joint + 3 * int(vertex_joints[influence]);
        rows += vertex_weights[influence] * mat3x4(deformations[at], deformations[at + 1], deformations[at + 2]);
    }
    return transpose(rows);
#elif COPIES
    mat4x3 copy = transpose(copy_placement);
    return transpose(instance_placement) * mat4(vec4(copy[0] * copy_size.x, 0), vec4(copy[1] * copy_size.y, 0),
                                                vec4(copy[2] * copy_size.z, 0), vec4(copy[3], 1));
#else
    return transpose(instance_placement);
#endif
}

// By cofactors, which unlike an inverse exist for a matrix that flattens.
vec3 turn_normal(mat3 m, vec3 n) {
    vec3 turned = n.x * cross(m[1], m[2]) + n.y * cross(m[2], m[0]) + n.z * cross(m[0], m[1]);
    return unit_or(turned * handedness, vec3(0));
}

#if CORNER_LIT
void light_corner(vec3 from_eye, vec3 facing) {
    vec3 base = clamp(instance_color.rgb, 0.0, 1.0);
    vec3 to_eye = direction_to_eye(from_eye);
    Shading at = shading_of(from_eye, facing == vec3(0) ? to_eye : facing, to_eye, base, instance_parameters.xy);
    vec3 light = emissive;
    vec3 sunlight = vec3(0);
#if ENVIRONMENT
    light += frame.environment * from_environment(at);
#endif
#if SUN
    sunlight = from_sun(at);
#endif
#if CORNER_COLORED
    corner_color = to_srgb(exposed(light + sunlight));
#else
    corner_light = light;
    corner_sunlight = sunlight;
#endif
}
#endif

void main() {
    mat4x3 world = to_world();
    mat3 linear = mat3(world);
    vec3 from_eye = linear * morphed(vertex_position, 0) + (world[3] - frame.eye.xyz);
    gl_Position = clip_from_eye * vec4(from_eye, 1);

#if CORNER_LIT
    light_corner(from_eye, turn_normal(linear, vertex_normal));
#elif VERTEX_COLORS
    tint = instance_color * vertex_color;
#else
    tint = instance_color;
#endif
#if WITH_POSITION
    position = from_eye;
#endif
#if WITH_NORMAL
    normal = turn_normal(linear, morphed(vertex_normal, 1));
#endif
#if TANGENTS
    tangent = vec4(unit_or(linear * morphed(vertex_tangent.xyz, 2), vec3(0)), vertex_tangent.w * handedness);
#endif
#if WITH_UVS && SPRITE
    uvs = vec4(instance_parameters.xy + vertex_uvs.xy * instance_parameters.zw, 0, 0);
#elif WITH_UVS
    uvs = vertex_uvs;
#endif
#if PIXEL_LIT
    metal_and_roughness = instance_parameters.xy;
#endif
#if DATA_PASS
    node = instance_node;
#endif
#if POINTS
    gl_PointSize = point_size;
#endif
}
