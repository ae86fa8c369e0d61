// What a replica shows. docs/scene-model.md gives the meaning of each property.
import type { Entity } from "./commands.js";
import type { Attributes, SceneClock } from "./generated/schema.js";
import type { Mat4, Metadata, Quat, Ref, Vec3 } from "./values.js";

/**
 * A live node: it is the same object for as long as the node is in the replica, and always reads as it is now.
 * The values that it returns never change, so they can be kept, and compared by identity, world values excepted.
 */
export interface SceneNode extends Attributes {
    readonly id: number;
    /** False once it has been destroyed, or has left the view. */
    readonly exists: boolean;
    /** Null for the root. */
    readonly parent: SceneNode | null;
    /** Sorted by `z_order`, and then by arrival. */
    readonly children: readonly SceneNode[];
    readonly name: string;
    /** From the root, or the top of a confined token's subtree. Each "/" and "\" of a name is escaped. */
    readonly path: string;
    readonly position: Vec3;
    readonly orientation: Quat;
    readonly scale: Vec3;
    readonly metadata: Metadata;
    readonly entities: readonly Entity[];

    // World values are computed when they are asked for, and kept until the node or an ancestor moves.
    readonly world: Mat4;
    readonly world_position: Vec3;
    readonly world_orientation: Quat;
    readonly world_scale: Vec3;
    /** Writes the 16 numbers of `world` into an array, and allocates nothing. */
    copyWorld(target: { [index: number]: number }, offset?: number): void;

    /** Whether `other` is this node or lies below it. */
    contains(other: SceneNode): boolean;
}

/** The server's scene at `revision`, within the view, with this client's optimistic edits on top. */
export interface Replica {
    readonly revision: number;
    readonly clock: SceneClock;
    readonly root: SceneNode;
    /** How many nodes it has, besides the root. */
    readonly size: number;

    /** By id, path or name. Throws `ambiguous_name` if several nodes fit. */
    find(node: Ref): SceneNode | undefined;
    /** The same, but throws `not_found`. */
    get(node: Ref): SceneNode;
    /** A subtree, or by default all nodes but the root: parents first, and siblings in order. */
    nodes(top?: SceneNode): SceneNode[];
    /** The visible nodes, in the order in which they are drawn. */
    drawOrder(): SceneNode[];
}

/** `place` is the parent or the order among siblings. */
export type NodeField =
    "place" | "name" | "position" | "orientation" | "scale" | "metadata" | "entities" | keyof Attributes;

export interface NodeChange {
    readonly node: SceneNode;
    /** Only local properties: a node is not listed just because an ancestor moved. */
    readonly fields: readonly NodeField[];
}

/** The net effect of a delta, an optimistic edit or a rollback. A node is in at most one list, in no fixed order. */
export interface Update {
    /** Those that entered the view too. */
    readonly created: readonly SceneNode[];
    readonly changed: readonly NodeChange[];
    /** With all of their descendants. Each still has its last values and parent. */
    readonly destroyed: readonly SceneNode[];
    /** The same, for those that moved out of the view. */
    readonly left: readonly SceneNode[];
}
