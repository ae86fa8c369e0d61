import {
    Axis3d,
    Box,
    Circle,
    Cone,
    Cylinder,
    Dot,
    Folder,
    Grid3x3,
    Image,
    Lightbulb,
    type LucideIcon,
    Shapes,
    Sparkles,
    Spotlight,
    Square,
    Sun,
    Video,
} from "lucide-preact";
import type { EntityInput, SceneNode } from "../../src/index.js";

const ofShapes = {
    box: Box,
    sphere: Circle,
    plane: Square,
    cylinder: Cylinder,
    cone: Cone,
    grid: Grid3x3,
    axes: Axis3d,
};
const ofLights = { point: Lightbulb, spot: Spotlight, directional: Sun };
const ofTypes = { sprite: Image, camera: Video, emitter: Sparkles };

/** A later server may have kinds that are not known here. */
export function entityIcon(entity?: EntityInput): LucideIcon {
    if (!entity) return Folder;
    if (entity.type === "mesh") return entity.geometry ? Shapes : (ofShapes[entity.shape ?? "box"] ?? Shapes);
    return (entity.type === "light" ? ofLights[entity.kind ?? "point"] : ofTypes[entity.type]) ?? Dot;
}

export function nodeIcon({ entities, children }: SceneNode): LucideIcon {
    return entities.length + children.length > 0 ? entityIcon(entities[0]) : Dot;
}
