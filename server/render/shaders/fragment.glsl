// Shades a fragment for one of three passes: colour, data (depth, ids and normals), or a shadow map.

#if CORNER_COLORED
in vec3 corner_color;
#elif CORNER_LIT
in vec3 corner_light;
in vec3 corner_sunlight;
#elif VERTEX_COLORS
in vec4 tint;
#else
flat in vec4 tint;
#endif
#if WITH_POSITION
in vec3 position;
#endif
#if WITH_NORMAL
in vec3 normal;
#endif
#if TANGENTS
in vec4 tangent;
#endif
#if WITH_UVS
in vec4 uvs;
#endif
#if PIXEL_LIT
flat in vec2 metal_and_roughness;
#endif

#if DATA_PASS
flat in uvec2 node;
layout(location = 0) out float out_depth;
layout(location = 1) out uvec2 out_node;
layout(location = 2) out vec4 out_normal;
#elif !SHADOW_PASS
layout(location = 0) out vec4 out_color;  // sRGB, times alpha
#endif

// In the order of maps_of() in programs.hpp.
layout(binding = 0) uniform sampler2D base_color_map;
layout(binding = 1) uniform sampler2D metal_map;
layout(binding = 2) uniform sampler2D normal_map;
layout(binding = 3) uniform sampler2D occlusion_map;
layout(binding = 4) uniform sampler2D emissive_map;
// Each picks a uv set and transforms it.
uniform mat4x2 map_transforms[5];
uniform vec2 map_offsets[5];
uniform float alpha_cutoff;
uniform float normal_scale;
uniform float occlusion_strength;

#if MAPPED
vec2 uv_of(int map) { return map_transforms[map] * uvs + map_offsets[map]; }
#endif

#if !CORNER_LIT
vec4 base_color() {
    vec4 color = tint;
#if BASE_COLOR_MAP
    color *= texture(base_color_map, uv_of(0));
#endif
#if PARTICLE
    color.a *= 1.0 - smoothstep(0.1, 0.5, distance(uvs.xy, vec2(0.5)));
#endif
    return clamp(color, 0.0, 1.0);
}
#endif

#if WITH_POSITION
float side() { return DOUBLE_SIDED == 0 || gl_FrontFacing ? 1.0 : -1.0; }

// Of the side that is seen, before the normal map.
vec3 surface_normal(vec3 to_eye) {
#if NORMALS
    float length2 = dot(normal, normal);
    return length2 > 1e-12 ? normal * (side() * inversesqrt(length2)) : to_eye;
#elif TRIANGLES
    vec3 across = unit_or(cross(dFdx(position), dFdy(position)), to_eye);
    return dot(across, to_eye) < 0.0 ? -across : across;
#else
    return to_eye;
#endif
}

vec3 mapped_normal(vec3 n) {
#if NORMAL_MAP
    vec2 uv = uv_of(2);
#if TANGENTS
    vec3 along_u = tangent.xyz;
    vec3 up_image = cross(n * side(), along_u) * tangent.w;
#else
    vec2 uv_dx = dFdx(uv);
    vec2 uv_dy = dFdy(uv);
    float winding = sign(uv_dx.x * uv_dy.y - uv_dx.y * uv_dy.x);
    vec3 along_u = (dFdx(position) * uv_dy.y - dFdy(position) * uv_dx.y) * winding;
    vec3 up_image = (dFdx(position) * uv_dy.x - dFdy(position) * uv_dx.x) * winding;
#endif
    vec3 t = unit_or(along_u - n * dot(n, along_u), vec3(0));
    vec3 b = cross(n, t) * sign(dot(cross(n, t), up_image));
    vec3 bump = texture(normal_map, uv).xyz * 2.0 - 1.0;
    return unit_or((t * bump.x + b * bump.y) * (normal_scale * side()) + n * bump.z, n);
#else
    return n;
#endif
}
#endif

#if PIXEL_LIT
vec3 shaded(vec3 base) {
    vec2 factors = metal_and_roughness;
#if METAL_MAP
    factors *= texture(metal_map, uv_of(1)).bg;
#endif
    vec3 to_eye = direction_to_eye(position);
    vec3 plain_normal = surface_normal(to_eye);
    Shading at = shading_of(position, mapped_normal(plain_normal), to_eye, base, factors);

    vec3 light = emissive;
#if EMISSIVE_MAP
    light *= texture(emissive_map, uv_of(4)).rgb;
#endif
#if ENVIRONMENT
    float ambient = frame.environment;
#if OCCLUSION_MAP
    ambient *= mix(1.0, texture(occlusion_map, uv_of(3)).r, occlusion_strength);
#endif
    light += ambient * from_environment(at);
#endif
#if SUN
    vec3 sunlight = from_sun(at);
#if SHADOW
    sunlight *= sunlit(position, plain_normal);
#endif
    light += sunlight;
#endif
#if LAMPS
    for (int lamp = 0; lamp < frame.lamp_count; ++lamp) light += from_lamp(at, frame.lamps[lamp]);
#endif
    return exposed(light);
}
#endif

#if CORNER_COLORED
void main() { out_color = vec4(corner_color, 1); }
#elif CORNER_LIT
void main() {
    float share = sunlit(position, surface_normal(direction_to_eye(position)));
    out_color = vec4(to_srgb(exposed(corner_light + share * corner_sunlight)), 1);
}
#else
void main() {
    vec4 base = base_color();
#if DATA_PASS
    out_depth = dot(position, frame.forward.xyz);
    out_node = node;
    out_normal = vec4(mapped_normal(surface_normal(direction_to_eye(position))), 0);
#elif !SHADOW_PASS
#if LIT
    base.rgb = shaded(base.rgb);
#endif
    float alpha = BLEND == 1 ? base.a : 1.0;
    out_color = vec4(to_srgb(base.rgb) * alpha, alpha);
#endif
    // Last, because derivatives are undefined once a neighbour has been discarded.
#if MASK
    if (base.a < alpha_cutoff) discard;
#endif
}
#endif
