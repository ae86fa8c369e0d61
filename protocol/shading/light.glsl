// glTF's metallic-roughness model, in linear light. The daemon and the browser both draw with this text, so it must be
// valid GLSL 4.50 and GLSL ES 3.00, and read no uniform.

const float pi = 3.14159265;

struct Lamp {
    vec4 position;   // w: 0 for a directional light, else 1
    vec4 direction;  // The way it shines. w: 1 / range, or 0
    vec4 radiance;
    vec4 cone;       // The scale and offset that take the cosine from the axis to 0 at the rim and 1 at the core
};

vec3 unit_or(vec3 vector, vec3 fallback) {
    float largest = max(max(abs(vector.x), abs(vector.y)), abs(vector.z));
    return largest > 1e-30 && largest < 1e30 ? normalize(vector / largest) : fallback;
}

struct Shading {
    vec3 position;
    vec3 normal;
    vec3 to_eye;
    vec3 diffuse;
    vec3 reflectance;  // Head-on
    float roughness;
};

Shading shading_of(vec3 position, vec3 normal, vec3 to_eye, vec3 base, vec2 metal_and_roughness) {
    float metal = metal_and_roughness.x;
    // A point light's highlight on a perfect mirror would have no size.
    return Shading(position, normal, to_eye, base * (1.0 - metal), mix(vec3(0.04), base, metal),
                   max(metal_and_roughness.y, 0.05));
}

// What a light of radiance 1 from `to_light` sends to the eye: Lambert, and GGX with Smith's masking.
vec3 reflected(Shading at, vec3 to_light) {
    vec3 between = at.to_eye + to_light;
    vec3 halfway = between * inversesqrt(max(dot(between, between), 1e-12));
    float lit = clamp(dot(at.normal, to_light), 0.0, 1.0);
    float seen = clamp(dot(at.normal, at.to_eye), 1e-3, 1.0);
    float aligned = clamp(dot(at.normal, halfway), 0.0, 1.0);

    float alpha2 = at.roughness * at.roughness * at.roughness * at.roughness;
    float spread = (1.0 - aligned * aligned) + aligned * aligned * alpha2;
    float distribution = alpha2 / (pi * spread * spread);
    float visibility = 0.5 / (lit * sqrt(mix(seen * seen, 1.0, alpha2)) + seen * sqrt(mix(lit * lit, 1.0, alpha2)));
    float grazing = 1.0 - clamp(dot(at.to_eye, halfway), 0.0, 1.0);
    float grazing2 = grazing * grazing;
    vec3 fresnel = mix(at.reflectance, vec3(1), grazing2 * grazing2 * grazing);
    return ((1.0 - fresnel) * at.diffuse / pi + fresnel * (distribution * visibility)) * lit;
}

vec3 from_lamp(Shading at, Lamp lamp) {
    vec3 offset = mix(-lamp.direction.xyz, lamp.position.xyz - at.position, bvec3(lamp.position.w > 0.0));
    float distance2 = max(dot(offset, offset), 1e-8);
    vec3 to_light = offset * inversesqrt(distance2);
    float reach2 = min(distance2 * lamp.direction.w * lamp.direction.w, 1.0);
    float in_cone = clamp(dot(-to_light, lamp.direction.xyz) * lamp.cone.x + lamp.cone.y, 0.0, 1.0);
    return lamp.radiance.rgb * ((1.0 - reach2 * reach2) * in_cone * in_cone / distance2) * reflected(at, to_light);
}

// A round, soft lamp of the studio, seen through a blur. Blurring widens it and keeps its energy.
float softbox(vec3 direction, vec3 toward, float width, float blur) {
    float blurred = width + blur;
    float away = dot(direction, normalize(toward)) - 1.0;
    // A mirror shows a rim, which blurs into a plain falloff.
    float falloff = exp(away / blurred);
    return mix(smoothstep(0.2, 0.5, falloff) * 0.93, falloff, min(blur / width, 1.0)) * width / blurred;
}

// The default environment: a dim floor, a pale dome, and key, fill and rim lamps.
// `blur` is the mean of 1 - cos over the directions that are averaged.
vec3 studio(vec3 direction, float blur) {
    float horizon = 0.04 + 1.6 * sqrt(blur);
    float above = smoothstep(-horizon, horizon, direction.y);
    vec3 light = mix(vec3(0.17, 0.16, 0.15), vec3(0.40, 0.42, 0.46), above) * (1.0 + 0.3 * direction.y);
    light += vec3(7.0, 6.7, 6.2) * softbox(direction, vec3(-0.45, 0.75, 0.6), 0.045, blur);
    light += vec3(2.1, 2.2, 2.4) * softbox(direction, vec3(0.9, 0.25, 0.35), 0.05, blur);
    light += vec3(4.0) * softbox(direction, vec3(-0.2, 0.5, -0.85), 0.03, blur);
    return light;
}

vec3 from_environment(Shading at) {
    float alpha = at.roughness * at.roughness;
    float grazing = 1.0 - clamp(dot(at.normal, at.to_eye), 0.0, 1.0);
    float grazing2 = grazing * grazing;
    // A rough surface has less of a bright rim, and its reflection leans toward its normal.
    vec3 rim = max(vec3(1.0 - at.roughness), at.reflectance);
    vec3 fresnel = mix(at.reflectance, rim, grazing2 * grazing2 * grazing);
    vec3 mirrored = unit_or(mix(reflect(-at.to_eye, at.normal), at.normal, alpha), at.normal);
    const float diffuse_blur = 0.45;
    float blur = diffuse_blur * (1.0 - exp(-4.5 * alpha * alpha));
    return fresnel * studio(mirrored, blur) + (1.0 - fresnel) * at.diffuse * studio(at.normal, diffuse_blur);
}

// Leaves colours below the knee as they are. Brighter ones approach 1 with their hue kept, and fade toward white.
vec3 tone_mapped(vec3 color) {
    const float knee = 0.75;
    float peak = max(max(color.r, color.g), color.b);
    if (peak <= knee) return color;
    float excess = peak - knee;
    float new_peak = knee + (1.0 - knee) * excess / (excess + 1.0 - knee);
    float lost = peak - new_peak;
    return mix(color * (new_peak / peak), vec3(new_peak), lost / (lost + 6.0));
}
