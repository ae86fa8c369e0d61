// Which fields of nodes and entities the property panel shows, and how. A field's input follows from its value's type.
import type { Entity, SceneNode } from "../../src/index.js";
import type { Range } from "./fields.js";

export interface FieldSpec extends Range {
    readonly label: string;
    /** As in a command, such as "material.color". */
    readonly path: string;
    readonly choices?: readonly string[];
    /** It is folded away until it is asked for. */
    readonly rare?: boolean;
}

type Specs = readonly (FieldSpec | false)[];

const share = { min: 0, max: 1, step: 0.05 };
const positive = { min: 0 };
const degrees = { step: 5 };

const varied = (label: string, path: string, options: Partial<FieldSpec> = {}): FieldSpec[] => [
    { label, path: `${path}.base`, ...options },
    { label: `${label} ±`, path: `${path}.variance`, step: options.step, rare: true },
];

export function nodeFields({ compose, entities }: SceneNode): Specs {
    const flat = entities.some(({ type }) => type === "sprite");
    const matrix = compose === "matrix";
    return [
        { label: "Scale", path: "scale" },
        { label: "2D size", path: "size", rare: !flat },
        matrix && { label: "Anchor", path: "anchor", rare: !flat },
        { label: "Z order", path: "z_order", whole: true, step: 1, rare: !flat },
        { label: "Visible", path: "visible" },
        { label: "Paused", path: "paused", rare: true },
        matrix && { label: "2D rotation", path: "rotation_2d", ...degrees, rare: true },
        matrix && { label: "Skew", path: "skew", ...degrees, rare: true },
        { label: "By corner", path: "ignore_anchor", rare: true },
        { label: "Compose", path: "compose", choices: ["matrix", "components"], rare: true },
        !matrix && { label: "Inherit turn", path: "inherit_orientation", rare: true },
        !matrix && { label: "Inherit scale", path: "inherit_scale", rare: true },
    ];
}

export function entityFields(entity: Entity): Specs {
    switch (entity.type) {
        case "mesh":
            return [
                !entity.geometry && {
                    label: "Shape",
                    path: "shape",
                    choices: ["box", "sphere", "cylinder", "cone", "plane", "grid", "axes"],
                },
                { label: "Size", path: "size" },
                { label: "Colour", path: "material.color" },
                !entity.material.unlit && { label: "Metallic", path: "material.metallic", ...share },
                !entity.material.unlit && { label: "Roughness", path: "material.roughness", ...share },
                { label: "Unlit", path: "material.unlit" },
            ];
        case "sprite":
            return [
                { label: "Colour", path: "color" },
                !!entity.texture && { label: "Region at", path: "region_origin", step: 0.05 },
                !!entity.texture && { label: "Region size", path: "region_size", step: 0.05 },
            ];
        case "camera":
            return [
                { label: "Projection", path: "projection", choices: ["perspective", "orthographic"] },
                entity.projection === "perspective" && {
                    label: "Field of view",
                    path: "fov_y",
                    min: 1,
                    max: 179,
                    ...degrees,
                },
                entity.projection === "orthographic" && { label: "Height", path: "height", min: 0.001 },
                ...["fx", "fy", "cx", "cy"].map(
                    (path) => entity.projection === "pinhole" && { label: path, path, step: 10 },
                ),
                { label: "Near", path: "near", ...positive },
                { label: "Far", path: "far", ...positive, step: 10 },
            ];
        case "light":
            return [
                { label: "Kind", path: "kind", choices: ["point", "spot", "directional"] },
                { label: "Colour", path: "color" },
                { label: "Intensity", path: "intensity", ...positive, step: 1 },
                entity.kind !== "directional" && { label: "Range", path: "range", ...positive, step: 1 },
                entity.kind === "spot" && {
                    label: "Inner cone",
                    path: "inner_cone",
                    min: 0,
                    max: entity.outer_cone,
                    ...degrees,
                },
                entity.kind === "spot" && {
                    label: "Outer cone",
                    path: "outer_cone",
                    min: entity.inner_cone,
                    max: 90,
                    ...degrees,
                },
            ];
        case "emitter":
            return [
                { label: "Mode", path: "mode", choices: ["gravity", "radius"] },
                { label: "Particles", path: "max_particles", whole: true, min: 1, step: 10 },
                ...varied("Lifespan", "lifespan", positive),
                { label: "Start colour", path: "start_color.base" },
                { label: "End colour", path: "end_color.base" },
                ...varied("Start size", "start_size", positive),
                ...varied("End size", "end_size", positive),
                ...(entity.mode === "gravity"
                    ? [
                          ...varied("Direction", "direction"),
                          ...varied("Speed", "speed"),
                          { label: "Gravity", path: "gravity" },
                          ...varied("Radial", "radial_acceleration", { rare: true }),
                          ...varied("Tangential", "tangential_acceleration", { rare: true }),
                      ]
                    : [
                          ...varied("Angle", "angle", degrees),
                          ...varied("Turn rate", "degrees_per_second", degrees),
                          ...varied("Start radius", "start_radius"),
                          ...varied("End radius", "end_radius"),
                      ]),
                ...varied("Offset", "offset", { rare: true }),
                { label: "Space", path: "space", choices: ["world", "parent", "local"], rare: true },
                { label: "Seed", path: "seed", whole: true, min: 0, step: 1, rare: true },
            ];
        default:
            return [];
    }
}
