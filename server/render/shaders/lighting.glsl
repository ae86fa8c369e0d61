// The light of this frame: its sun, shadow and exposure.

uniform vec3 emissive;

vec3 from_sun(Shading at) { return frame.sun.radiance.rgb * reflected(at, -frame.sun.direction.xyz); }

#if SHADOW
layout(binding = 5) uniform sampler2DArrayShadow shadow_maps;

// The share of the sun that reaches a point.
float sunlit(vec3 position, vec3 normal) {
    float depth = dot(position, frame.forward.xyz);
    int cascade = 0;
    mat4 clip = frame.cascade_clips[0];
    float texel_size = frame.cascade_texel_sizes[0];
    for (int next = 1; next < MOST_CASCADES; ++next) {
        if (next < frame.cascade_count && depth > frame.cascade_ends[next - 1]) {
            cascade = next;
            clip = frame.cascade_clips[next];
            texel_size = frame.cascade_texel_sizes[next];
        }
    }
    // Lifted off the surface by more than the filter reaches, so that the surface does not shadow itself.
    vec3 in_map = (clip * vec4(position + (2.0 * normal - frame.sun.direction.xyz) * texel_size, 1)).xyz;
    vec4 center = vec4(in_map.xy * 0.5 + 0.5, cascade, in_map.z);
    float share = 0.0;
    for (int tap = 0; tap < 4; ++tap) {
        vec2 offset = (vec2(tap & 1, tap >> 1) - 0.5) * (1.5 / float(SHADOW_MAP_SIDE));
        share += texture(shadow_maps, center + vec4(offset, 0, 0));
    }
    return share / 4.0;
}
#endif

vec3 exposed(vec3 light) {
    light = min(light, 1e20) * frame.exposure;
#if TONE_MAPPING
    light = tone_mapped(light);
#endif
    return clamp(light, 0.0, 1.0);
}

vec3 to_srgb(vec3 linear) {
    vec3 curved = 1.055 * pow(max(linear, 0.003), vec3(1.0 / 2.4)) - 0.055;
    return mix(curved, linear * 12.92, lessThanEqual(linear, vec3(0.0031308)));
}
