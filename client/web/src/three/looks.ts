import type { Mesh, Sprite } from "../commands.js";
import type { Shape, Surface, Texture } from "../generated/schema.js";
import type { AssetId } from "../values.js";
import type { Assets } from "./assets.js";
import { Form } from "./form.js";
import { Look, type LookParts, maps, plainSurface, type Uniforms } from "./look.js";
import { quadVertices, shapeVertices } from "./shapes.js";

const flatSurface: Surface = { ...plainSurface, alpha_mode: "blend", double_sided: true };
const spriteSampler: Omit<Texture, "image"> = {
    uv_set: 0,
    wrap_u: "clamp",
    wrap_v: "clamp",
    mag_filter: "linear",
    min_filter: "linear",
    mipmaps: "linear",
    offset: [0, 0],
    rotation: 0,
    scale: [1, 1],
};

/** The looks in use, each made once. */
export class Looks {
    readonly particle: Look;
    readonly #looks = new Map<string, Look>();
    readonly #shapes = new Map<Shape, Form>();
    readonly #quad = new Form(quadVertices());

    constructor(
        private readonly assets: Assets,
        private readonly shared: Uniforms,
    ) {
        const parts = { form: this.#quad, surface: flatSurface, images: [], assets: [], unlit: true };
        this.particle = new Look({ kind: "particle", ...parts }, shared);
    }

    /** Undefined while one of its assets is missing. */
    of(entity: Mesh | Sprite): Look | undefined {
        const key = entity.type === "sprite" ? entity.texture : meshKey(entity);
        const known = this.#looks.get(key);
        if (known) return known;
        const parts = entity.type === "sprite" ? this.#spriteParts(entity) : this.#meshParts(entity);
        if (!parts) return undefined;
        const look = new Look(parts, this.shared);
        this.#looks.set(key, look);
        return look;
    }

    /** Frees those that have no users, and returns the assets of the others. */
    sweep(): Set<AssetId> {
        const used = new Set<AssetId>();
        for (const [key, look] of this.#looks) {
            if (look.users > 0) {
                for (const id of look.parts.assets) used.add(id);
            } else {
                look.dispose();
                this.#looks.delete(key);
            }
        }
        return used;
    }

    dispose(): void {
        for (const look of [this.particle, ...this.#looks.values()]) look.dispose();
    }

    #spriteParts({ texture }: Sprite): LookParts | undefined {
        const base_color_texture = texture ? { ...spriteSampler, image: texture } : undefined;
        const mapped = this.#withImages({ ...flatSurface, base_color_texture });
        return mapped && { ...mapped, kind: "sprite", form: this.#quad, unlit: true };
    }

    #meshParts(mesh: Mesh): LookParts | undefined {
        const { material } = mesh;
        const form = mesh.geometry ? this.assets.form(mesh.geometry) : this.#shape(mesh.shape);
        const plain: Surface = { ...plainSurface, alpha_mode: material.color[3] < 1 ? "blend" : "opaque" };
        const surface = material.surface ? this.assets.surface(material.surface) : plain;
        const mapped = surface && this.#withImages(surface);
        if (!form || !mapped) return undefined;
        const skinned = mesh.joints.length > 0 && !!form.vertices.joints?.length;
        return {
            ...mapped,
            kind: "mesh",
            form,
            assets: [...mapped.assets, mesh.geometry, material.surface],
            unlit: material.unlit,
            skinned,
            morphed: mesh.morph_weights.length > 0 && !!form.morphTargets,
            copied: !skinned && mesh.instances !== "",
        };
    }

    #withImages(surface: Surface): Pick<LookParts, "surface" | "images" | "assets"> | undefined {
        const assets = maps.map(({ field }) => surface[field]?.image ?? "");
        const images = assets.map((id) => (id ? this.assets.image(id) : undefined));
        return assets.every((id, map) => !id || images[map]) ? { surface, images, assets } : undefined;
    }

    #shape(shape: Shape): Form {
        const form = this.#shapes.get(shape) ?? new Form(shapeVertices(shape));
        this.#shapes.set(shape, form);
        return form;
    }
}

function meshKey({ shape, geometry, material, joints, morph_weights, instances }: Mesh): string {
    const surface = material.surface || material.color[3] < 1;
    const flags = +material.unlit + (joints.length ? 2 : 0) + (morph_weights.length ? 4 : 0) + (instances ? 8 : 0);
    return `${geometry || shape} ${surface} ${flags}`;
}
