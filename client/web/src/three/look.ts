import * as three from "three";
import type { Surface, Texture } from "../generated/schema.js";
import type { AssetId } from "../values.js";
import type { Form } from "./form.js";
import { fragmentShader, vertexShader } from "./shaders.js";

export type Pass = "color" | "shadow" | "pick";
export type Uniforms = Record<string, three.IUniform>;

export const plainSurface: Surface = {
    name: "",
    normal_scale: 1,
    occlusion_strength: 1,
    emissive: [0, 0, 0],
    emissive_strength: 1,
    alpha_mode: "opaque",
    alpha_cutoff: 0.5,
    double_sided: false,
};

/** In the order of `mapRows` in the shader. */
export const maps = [
    { field: "base_color_texture", uniform: "baseColorMap", macro: "BASE_COLOR_MAP", srgb: true },
    { field: "metallic_roughness_texture", uniform: "metalMap", macro: "METAL_MAP", srgb: false },
    { field: "normal_texture", uniform: "normalMap", macro: "NORMAL_MAP", srgb: false },
    { field: "occlusion_texture", uniform: "occlusionMap", macro: "OCCLUSION_MAP", srgb: false },
    { field: "emissive_texture", uniform: "emissiveMap", macro: "EMISSIVE_MAP", srgb: true },
] as const;

const wraps = { repeat: three.RepeatWrapping, clamp: three.ClampToEdgeWrapping, mirror: three.MirroredRepeatWrapping };
const filters = {
    linear: {
        none: three.LinearFilter,
        nearest: three.LinearMipmapNearestFilter,
        linear: three.LinearMipmapLinearFilter,
    },
    nearest: {
        none: three.NearestFilter,
        nearest: three.NearestMipmapNearestFilter,
        linear: three.NearestMipmapLinearFilter,
    },
};

/** A blended surface can be picked wherever it could change an 8-bit colour. */
const faintestAlpha = 0.5 / 255;
const undrawn = new three.MeshBasicMaterial({ visible: false });

function sampled(image: three.TextureSource<ImageBitmap>, sampler: Texture, srgb: boolean): three.Texture {
    const texture = new three.Texture();
    texture.wrapS = wraps[sampler.wrap_u];
    texture.wrapT = wraps[sampler.wrap_v];
    texture.magFilter = filters[sampler.mag_filter].none;
    texture.minFilter = filters[sampler.min_filter][sampler.mipmaps];
    texture.generateMipmaps = sampler.mipmaps !== "none";
    texture.colorSpace = srgb ? three.SRGBColorSpace : three.NoColorSpace;
    texture.flipY = false;
    // Before it has the image, or else every texture of that image would be uploaded again.
    texture.needsUpdate = true;
    texture.source = image;
    return texture;
}

function uvRows({ rotation, scale: [x, y], uv_set }: Texture): number[] {
    const [cos, sin] = [Math.cos, Math.sin].map((part) => part(three.MathUtils.degToRad(rotation)));
    const row = (u: number, v: number) => (uv_set === 0 ? [u, v, 0, 0] : [0, 0, u, v]);
    return [...row(cos * x, sin * y), ...row(-sin * x, cos * y)];
}

export interface LookParts {
    readonly kind: "mesh" | "sprite" | "particle";
    readonly form: Form;
    readonly surface: Surface;
    /** For each of `maps`. */
    readonly images: readonly (three.TextureSource<ImageBitmap> | undefined)[];
    /** Those that it was made of. */
    readonly assets: readonly AssetId[];
    readonly unlit: boolean;
    readonly skinned?: boolean;
    readonly morphed?: boolean;
    readonly copied?: boolean;
}

/** All that things must have in common to be drawn in one call. */
export class Look {
    users = 0;
    readonly blends: boolean;
    readonly uniforms: Uniforms;
    readonly #textures: three.Texture[] = [];
    readonly #materials = new Map<Pass, three.Material>();

    /** `shared` holds the lights, which are the same for every look. */
    constructor(
        readonly parts: LookParts,
        shared: Uniforms,
    ) {
        const { surface, form } = parts;
        const mapRows = new Float32Array(8 * maps.length);
        const mapOffsets = new Float32Array(2 * maps.length);
        this.blends = surface.alpha_mode === "blend";
        this.uniforms = {
            ...shared,
            mapRows: { value: mapRows },
            mapOffsets: { value: mapOffsets },
            alphaCutoff: { value: this.blends ? faintestAlpha : surface.alpha_cutoff },
            normalScale: { value: surface.normal_scale },
            occlusionStrength: { value: surface.occlusion_strength },
            emissive: { value: surface.emissive.map((part) => part * surface.emissive_strength) },
            pointSize: { value: form.vertices.point_size ?? 1 },
            morphTargets: { value: form.morphTargets ?? null },
            morphLayout: { value: form.morphLayout },
            // A posed mesh sets these just before it is drawn.
            copiesToWorld: { value: new three.Matrix4() },
            deformations: { value: null },
            morphRange: { value: new three.Vector2() },
        };
        maps.forEach(({ field, uniform, srgb }, map) => {
            const [sampler, image] = [surface[field], parts.images[map]];
            if (!sampler || !image) return;
            const texture = sampled(image, sampler, srgb);
            this.#textures.push(texture);
            this.uniforms[uniform] = { value: texture };
            mapRows.set(uvRows(sampler), 8 * map);
            mapOffsets.set(sampler.offset, 2 * map);
        });
    }

    material(pass: Pass): three.Material {
        const casts = !this.blends && this.parts.form.vertices.topology === "triangles";
        if (pass === "shadow" ? !casts : pass === "pick" && this.parts.kind === "particle") return undrawn;
        const material = this.#materials.get(pass) ?? this.#makeMaterial(pass);
        this.#materials.set(pass, material);
        return material;
    }

    dispose(): void {
        for (const part of [...this.#textures, ...this.#materials.values()]) part.dispose();
    }

    #makeMaterial(pass: Pass): three.Material {
        const { kind, surface } = this.parts;
        const features = Object.entries(this.#features(pass));
        return new three.ShaderMaterial({
            vertexShader,
            fragmentShader,
            uniforms: this.uniforms,
            defines: Object.fromEntries(features.map(([macro, on]) => [macro, on ? 1 : 0])),
            // Either side of a triangle stops light.
            side: surface.double_sided || pass === "shadow" ? three.DoubleSide : three.FrontSide,
            transparent: this.blends,
            blending: this.blends && pass === "color" ? three.NormalBlending : three.NoBlending,
            depthTest: kind !== "sprite",
            depthWrite: !this.blends || pass === "pick",
            colorWrite: pass !== "shadow",
            polygonOffset: pass === "shadow",
            polygonOffsetFactor: 1,
            polygonOffsetUnits: 1,
            toneMapped: false,
        });
    }

    #features(pass: Pass): Record<string, boolean | undefined> {
        const { kind, surface, images, unlit, skinned, morphed, copied } = this.parts;
        const { topology, normals, tangents, colors } = this.parts.form.vertices;
        const lit = pass === "color" && !unlit && (topology === "triangles" || !!normals?.length);
        const smooth = lit && !!normals?.length;
        const masked = surface.alpha_mode === "mask" || (this.blends && pass === "pick");
        const colored = pass === "color" || masked;
        return {
            ...Object.fromEntries(maps.map(({ macro }, map) => [macro, !!images[map] && (map === 0 ? colored : lit)])),
            LIT: lit,
            NORMALS: smooth,
            TANGENTS: smooth && !!surface.normal_texture && !!tangents?.length,
            VERTEX_COLORS: !!colors?.length,
            DOUBLE_FACED: surface.double_sided && topology === "triangles",
            BLEND: this.blends,
            MASK: masked,
            POINTS: topology === "points",
            SPRITE: kind === "sprite",
            PARTICLE: kind === "particle",
            SKIN: skinned,
            MORPHS: morphed,
            COPIES: copied,
            PICK_PASS: pass === "pick",
        };
    }
}
