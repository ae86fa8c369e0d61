import { emptyTable, fieldsOf } from "../codec/reader.js";
import type { Entity } from "../commands.js";
import type { Attributes, MetadataEntry } from "../generated/schema.js";
import { noRotation } from "../math/vector.js";
import type { SceneNode } from "../scene.js";
import type { Json, Metadata, Quat, Vec3 } from "../values.js";
import { worldOf, worldParts, worldPosition, type World } from "./world.js";

/** All of a node's local values. An edit replaces the whole, so keeping the old one is all that undoing it takes. */
export interface NodeState {
    readonly parent: Node | null;
    readonly arrival: number;
    readonly name: string;
    readonly position: Vec3;
    readonly orientation: Quat;
    readonly scale: Vec3;
    readonly attributes: Attributes;
    readonly metadata: Metadata;
    /** As the server last sent it. A view's hash needs the very text, which parsing loses. */
    readonly metadataText: readonly MetadataEntry[];
    readonly entities: readonly Entity[];
}

export const defaultState: NodeState = {
    parent: null,
    arrival: 0,
    name: "",
    position: Object.freeze([0, 0, 0] as const),
    orientation: noRotation,
    scale: Object.freeze([1, 1, 1] as const),
    attributes: emptyTable("Attributes") as unknown as Attributes,
    metadata: Object.freeze({}),
    metadataText: Object.freeze([]),
    entities: Object.freeze([]),
};

/** It names each field because a spread takes several times as long, and this runs for each row of a delta. */
export function changed(state: NodeState, values: Partial<NodeState>): NodeState {
    return {
        parent: values.parent ?? state.parent,
        arrival: values.arrival ?? state.arrival,
        name: values.name ?? state.name,
        position: values.position ?? state.position,
        orientation: values.orientation ?? state.orientation,
        scale: values.scale ?? state.scale,
        attributes: values.attributes ?? state.attributes,
        metadata: values.metadata ?? state.metadata,
        metadataText: values.metadataText ?? state.metadataText,
        entities: values.entities ?? state.entities,
    };
}

export function parseMetadata(entries: readonly MetadataEntry[]): Metadata {
    return Object.fromEntries(entries.map(({ key, json }) => [key, JSON.parse(json) as Json]));
}

const noChildren: readonly Node[] = Object.freeze([]);

/** A base class with a getter for each attribute of the schema, so that a new one needs no code. */
function withAttributes(): new () => Attributes {
    class Base {}
    for (const { name } of fieldsOf("Attributes")) {
        Object.defineProperty(Base.prototype, name, {
            get(this: Node) {
                return this.state.attributes[name as keyof Attributes];
            },
        });
    }
    return Base as new () => Attributes;
}

function bySiblingOrder({ state: a }: Node, { state: b }: Node): number {
    return a.attributes.z_order - b.attributes.z_order || a.arrival - b.arrival;
}

/** Only its Tree changes it. */
export class Node extends withAttributes() implements SceneNode {
    state = defaultState;
    exists = false;
    /** What listeners know of it, and whether it has been edited since. */
    reported: NodeState | undefined;
    touched = false;
    /** The children, in no order. */
    below: Set<Node> | undefined;
    sortedBelow: readonly Node[] | undefined;
    cachedWorld: World | undefined;
    stale = true;

    constructor(
        readonly id: number,
        /** Paths start here. */
        readonly isTop: boolean,
    ) {
        super();
    }

    get children(): readonly Node[] {
        if (!this.below) return noChildren;
        this.sortedBelow ??= [...this.below].sort(bySiblingOrder);
        return this.sortedBelow;
    }

    get path(): string {
        if (this.isTop) return "/";
        const names = [this.name];
        for (let above = this.parent; above && !above.isTop; above = above.parent) names.push(above.name);
        return names
            .reverse()
            .map((name) => `/${name.replace(/[/\\]/g, "\\$&")}`)
            .join("");
    }

    contains(other: SceneNode): boolean {
        let above: SceneNode | null = other;
        while (above && above !== this) above = above.parent;
        return above !== null;
    }

    copyWorld(target: { [index: number]: number }, offset = 0): void {
        const { matrix } = worldOf(this);
        for (let index = 0; index < 16; ++index) target[offset + index] = matrix[index];
    }

    get world() {
        return worldOf(this).matrix.slice();
    }
    get world_position() {
        return worldPosition(this);
    }
    get world_orientation() {
        return worldParts(this).orientation;
    }
    get world_scale() {
        return worldParts(this).scale;
    }

    get parent() {
        return this.state.parent;
    }
    get name() {
        return this.state.name;
    }
    get position() {
        return this.state.position;
    }
    get orientation() {
        return this.state.orientation;
    }
    get scale() {
        return this.state.scale;
    }
    get metadata() {
        return this.state.metadata;
    }
    get entities() {
        return this.state.entities;
    }
}
