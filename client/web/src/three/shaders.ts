// The server's shading (docs/shading.md), for WebGL 2. The macros in capitals are features, each 0 or 1, which
// look.ts defines. Positions are measured from the eye, along the world's axes.

import { light } from "../generated/light.js";

/** The width of the textures that hold joints and morph targets. */
export const dataWidth = 1024;
export const mostLamps = 32;
export const mostCascades = 3;
export const shadowMapSide = 2048;

const common = /* glsl */ `${light}
#define MAPPED (BASE_COLOR_MAP == 1 || METAL_MAP == 1 || NORMAL_MAP == 1 || OCCLUSION_MAP == 1 || EMISSIVE_MAP == 1)
#define WITH_UVS (MAPPED || PARTICLE == 1)

varying vec4 tint;
#if LIT
varying vec3 fromEye;
flat varying vec2 metalAndRoughness;
#endif
#if NORMALS
varying vec3 smoothNormal;
#endif
#if TANGENTS
varying vec4 smoothTangent;
#endif
#if WITH_UVS
varying vec4 uvs;
#endif
#if PICK_PASS
flat varying vec4 pickColor;
#endif
`;

export const vertexShader = /* glsl */ `${common}
attribute vec4 vertexTangent, vertexColor, vertexJoints, vertexWeights;
attribute vec2 vertexUv1;
// The top three rows of an affine matrix.
attribute vec4 row0, row1, row2;
attribute vec4 instanceTint, instanceParameters;
attribute float instanceKey;

uniform float pointSize, pixelRatio;
uniform mat4 copiesToWorld;
// Three rows for each joint, and then the weight and the number of each morph target in use.
uniform highp sampler2D deformations;
uniform ivec2 morphRange;
uniform highp sampler2D morphTargets;
uniform ivec2 morphLayout;  // Vertices in a target, and parts in a vertex

vec4 texelAt(highp sampler2D data, int at) { return texelFetch(data, ivec2(at % ${dataWidth}, at / ${dataWidth}), 0); }

// The part is 0 for the position, 1 for the normal and 2 for the tangent.
vec3 morphed(vec3 value, int part) {
#if MORPHS
  if (part >= morphLayout.y) return value;
  for (int morph = morphRange.x; morph < morphRange.y; ++morph) {
    vec2 weightAndTarget = texelAt(deformations, morph).xy;
    int at = (int(weightAndTarget.y) * morphLayout.x + gl_VertexID) * morphLayout.y + part;
    value += weightAndTarget.x * texelAt(morphTargets, at).xyz;
  }
#endif
  return value;
}

mat4x3 toWorld() {
#if SKIN
  mat3x4 rows = mat3x4(0);
  for (int influence = 0; influence < 4; ++influence) {
    int at = 3 * int(vertexJoints[influence]);
    rows += vertexWeights[influence] *
        mat3x4(texelAt(deformations, at), texelAt(deformations, at + 1), texelAt(deformations, at + 2));
  }
  return transpose(rows / dot(vertexWeights, vec4(1)));
#elif COPIES
  return mat4x3(copiesToWorld * transpose(mat4(row0, row1, row2, vec4(0, 0, 0, 1))));
#else
  return transpose(mat3x4(row0, row1, row2));
#endif
}

void main() {
  mat4x3 world = toWorld();
  mat3 m = mat3(world);
  vec3 place = m * morphed(position, 0) + (world[3] - cameraPosition);
  gl_Position = projectionMatrix * vec4(mat3(viewMatrix) * place, 1);
  // A batch's own matrix says only whether it is mirrored.
  float handedness = modelMatrix[0].x;

  tint = instanceTint;
#if VERTEX_COLORS
  tint *= vertexColor;
#endif
#if LIT
  fromEye = place;
  metalAndRoughness = instanceParameters.xy;
#endif
#if NORMALS
  // By cofactors, which unlike an inverse exist for a matrix that flattens.
  vec3 n = morphed(normal, 1);
  smoothNormal = unit_or(handedness * (n.x * cross(m[1], m[2]) + n.y * cross(m[2], m[0]) + n.z * cross(m[0], m[1])), vec3(0));
#endif
#if TANGENTS
  smoothTangent = vec4(unit_or(m * morphed(vertexTangent.xyz, 2), vec3(0)), vertexTangent.w * handedness);
#endif
#if WITH_UVS && SPRITE
  uvs = vec4(instanceParameters.xy + uv * instanceParameters.zw, 0, 0);
#elif WITH_UVS
  uvs = vec4(uv, vertexUv1);
#endif
#if PICK_PASS
  pickColor = vec4((ivec3(instanceKey) >> ivec3(0, 8, 16)) & 255, 255) / 255.0;
#endif
#if POINTS
  gl_PointSize = pointSize * pixelRatio;
#endif
}
`;

const lighting = /* glsl */ `
uniform float exposure, environment;
uniform bool toneMaps;
uniform vec3 sunDirection, sunRadiance;
// Three for each lamp: its position and 1, or 0 for a directional one; its direction and 1 / range; its radiance.
uniform vec4 lamps[${3 * mostLamps}];
// The scale and offset that take the cosine from a lamp's axis to 0 at the rim and 1 at the core.
uniform vec2 cones[${mostLamps}];
uniform int lampCount, cascadeCount;
uniform mat4 cascadeClips[${mostCascades}];
uniform vec2 cascadeSizes[${mostCascades}];  // Where it ends, and the size of a texel
uniform highp sampler2DShadow shadowMaps[${mostCascades}];

vec3 viewBack() { return vec3(viewMatrix[0].z, viewMatrix[1].z, viewMatrix[2].z); }

Lamp lampAt(int at) { return Lamp(lamps[3 * at], lamps[3 * at + 1], lamps[3 * at + 2], vec4(cones[at], 0, 0)); }

float sunlitIn(highp sampler2DShadow map, int cascade, vec3 normal) {
  // Lifted off the surface by more than the filter reaches, so that the surface does not shadow itself.
  vec3 lifted = fromEye + (2.0 * normal - sunDirection) * cascadeSizes[cascade].y;
  vec3 center = (cascadeClips[cascade] * vec4(lifted, 1)).xyz * 0.5 + 0.5;
  float share = 0.0;
  for (int tap = 0; tap < 4; ++tap) {
    vec2 offset = (vec2(tap & 1, tap >> 1) - 0.5) * (1.5 / ${shadowMapSide}.0);
    share += textureLod(map, center + vec3(offset, 0), 0.0);
  }
  return share / 4.0;
}

float sunlit(vec3 normal) {
  if (cascadeCount == 0) return 1.0;
  float depth = -dot(fromEye, viewBack());
  if (cascadeCount > 2 && depth > cascadeSizes[1].x) return sunlitIn(shadowMaps[2], 2, normal);
  if (cascadeCount > 1 && depth > cascadeSizes[0].x) return sunlitIn(shadowMaps[1], 1, normal);
  return sunlitIn(shadowMaps[0], 0, normal);
}
`;

export const fragmentShader = /* glsl */ `${common}
uniform sampler2D baseColorMap, metalMap, normalMap, occlusionMap, emissiveMap;
// Two rows for each map, which pick a uv set and transform it.
uniform vec4 mapRows[10];
uniform vec2 mapOffsets[5];
uniform float alphaCutoff, normalScale, occlusionStrength;
uniform vec3 emissive;

#if MAPPED
vec2 uvOf(int map) { return vec2(dot(mapRows[2 * map], uvs), dot(mapRows[2 * map + 1], uvs)) + mapOffsets[map]; }
#endif

#if LIT
${lighting}

float side() { return DOUBLE_FACED == 0 || gl_FrontFacing ? 1.0 : -1.0; }

vec3 surfaceNormal(vec3 toEye) {
#if NORMALS
  float length2 = dot(smoothNormal, smoothNormal);
  return length2 > 1e-12 ? smoothNormal * (side() * inversesqrt(length2)) : toEye;
#else
  vec3 across = unit_or(cross(dFdx(fromEye), dFdy(fromEye)), toEye);
  return dot(across, toEye) < 0.0 ? -across : across;
#endif
}

vec3 mappedNormal(vec3 n) {
#if NORMAL_MAP
  vec2 uv = uvOf(2);
#if TANGENTS
  vec3 alongU = smoothTangent.xyz;
  vec3 upImage = cross(n * side(), alongU) * smoothTangent.w;
#else
  vec2 uvDx = dFdx(uv);
  vec2 uvDy = dFdy(uv);
  float winding = sign(uvDx.x * uvDy.y - uvDx.y * uvDy.x);
  vec3 alongU = (dFdx(fromEye) * uvDy.y - dFdy(fromEye) * uvDx.y) * winding;
  vec3 upImage = (dFdx(fromEye) * uvDy.x - dFdy(fromEye) * uvDx.x) * winding;
#endif
  vec3 t = unit_or(alongU - n * dot(n, alongU), vec3(0));
  vec3 b = cross(n, t) * sign(dot(cross(n, t), upImage));
  vec3 bump = texture(normalMap, uv).xyz * 2.0 - 1.0;
  return unit_or((t * bump.x + b * bump.y) * (normalScale * side()) + n * bump.z, n);
#else
  return n;
#endif
}

vec3 shaded(vec3 base) {
  vec2 factors = metalAndRoughness;
#if METAL_MAP
  factors *= texture(metalMap, uvOf(1)).bg;
#endif
  vec3 toEye = isOrthographic ? viewBack() : -fromEye * inversesqrt(max(dot(fromEye, fromEye), 1e-30));
  vec3 plainNormal = surfaceNormal(toEye);
  Shading at = shading_of(fromEye, mappedNormal(plainNormal), toEye, base, factors);

  vec3 light = emissive;
#if EMISSIVE_MAP
  light *= texture(emissiveMap, uvOf(4)).rgb;
#endif
  float ambient = environment;
#if OCCLUSION_MAP
  ambient *= mix(1.0, texture(occlusionMap, uvOf(3)).r, occlusionStrength);
#endif
  light += ambient * from_environment(at);
  if (sunRadiance != vec3(0)) light += sunRadiance * reflected(at, -sunDirection) * sunlit(plainNormal);
  for (int lamp = 0; lamp < lampCount; ++lamp) light += from_lamp(at, lampAt(lamp));
  light = min(light, 1e20) * exposure;
  return clamp(toneMaps ? tone_mapped(light) : light, 0.0, 1.0);
}
#endif

void main() {
  vec4 base = tint;
#if BASE_COLOR_MAP
  base *= texture(baseColorMap, uvOf(0));
#endif
#if PARTICLE
  base.a *= 1.0 - smoothstep(0.1, 0.5, distance(uvs.xy, vec2(0.5)));
#endif
  base = clamp(base, 0.0, 1.0);
#if LIT
  base.rgb = shaded(base.rgb);
#endif
#if PICK_PASS
  gl_FragColor = pickColor;
#else
  gl_FragColor = linearToOutputTexel(vec4(base.rgb, BLEND == 1 ? base.a : 1.0));
#endif
  // Last, because derivatives are undefined once a neighbour has been discarded.
#if MASK
  if (base.a < alphaCutoff) discard;
#endif
}
`;
