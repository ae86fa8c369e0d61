// What the binding reads. A `Client` has all of it, and so can a stand-in, such as a past revision.
import type { ConnectionStatus } from "../api.js";
import type { Entity } from "../commands.js";
import type { SceneClock } from "../generated/schema.js";
import type { NodeField } from "../scene.js";
import type { AssetId, Mat4, Vec2 } from "../values.js";

export interface DrawnNode {
    readonly id: number;
    readonly parent: DrawnNode | null;
    readonly children: readonly DrawnNode[];
    readonly visible: boolean;
    readonly size: Vec2;
    readonly entities: readonly Entity[];
    readonly world: Mat4;
    copyWorld(target: { [index: number]: number }): void;
}

export interface DrawnScene {
    readonly root: DrawnNode;
    readonly clock: Pick<SceneClock, "time">;
    find(id: number): DrawnNode | undefined;
    drawOrder(): readonly DrawnNode[];
}

export interface DrawnUpdate {
    readonly created: readonly DrawnNode[];
    readonly changed: readonly { readonly node: DrawnNode; readonly fields: readonly NodeField[] }[];
    readonly destroyed: readonly DrawnNode[];
    readonly left: readonly DrawnNode[];
}

export interface AssetSource {
    download(id: AssetId): Promise<Uint8Array>;
}

export interface SceneSource {
    readonly replica: DrawnScene;
    readonly server: AssetSource;
    /** Absent if the scene never changes. */
    on?: {
        (name: "update", listener: (update: DrawnUpdate) => void): () => void;
        (name: "connection", listener: (status: ConnectionStatus) => void): () => void;
    };
}
