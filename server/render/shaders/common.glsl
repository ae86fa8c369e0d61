// Shared by both stages. The macros in capitals are features, each 0 or 1, and limits: programs.cpp defines them.
// Positions are measured from the eye, along the world's axes.

// FrameBlock in frame_block.hpp has the same layout.
layout(std140, binding = 0) uniform Frame {
    vec4 eye;      // In the world. w: 1 if orthographic
    vec4 forward;
    float exposure;
    float environment;
    int lamp_count;
    int cascade_count;
    vec4 cascade_ends;
    vec4 cascade_texel_sizes;
    mat4 cascade_clips[MOST_CASCADES];
    Lamp sun;
    Lamp lamps[MOST_LAMPS];
} frame;

// Which values pass between the stages. A software rasteriser pays for each, for every triangle.
#define MAPPED (BASE_COLOR_MAP == 1 || METAL_MAP == 1 || NORMAL_MAP == 1 || OCCLUSION_MAP == 1 || EMISSIVE_MAP == 1)
#define WITH_UVS (MAPPED || PARTICLE == 1)
// With CORNER_LIT the vertex stage works out the light, and leaves at most the shadow to the fragment stage.
#define CORNER_COLORED (CORNER_LIT == 1 && SHADOW == 0)
#define PIXEL_LIT (LIT == 1 && CORNER_LIT == 0)
#define WITH_POSITION ((LIT == 1 && !CORNER_COLORED) || DATA_PASS == 1)
#define WITH_NORMAL (NORMALS == 1 && !CORNER_COLORED)

vec3 direction_to_eye(vec3 position) {
    return frame.eye.w > 0.0 ? -frame.forward.xyz : -position * inversesqrt(max(dot(position, position), 1e-30));
}
