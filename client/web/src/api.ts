// The client's interface. docs/typescript-client.md is its manual.
import type { Command } from "./commands.js";
import type { DioramaError } from "./errors.js";
import type * as s from "./generated/schema.js";
import type { SceneHistory } from "./http/history.js";
import type { Server, ServerOptions } from "./http/server.js";
import type { Replica, Update } from "./scene.js";
import type { Ref, Vec3 } from "./values.js";

export interface ClipInfo {
    readonly id: number;
    /** The node that owns it. */
    readonly node: number;
    readonly name: string;
    readonly length: number;
    readonly playing: boolean;
}

export interface ClientOptions extends ServerOptions {
    scene: string;
    /** The author of its batches, unless the token names one. */
    user?: string;
    /** Creates the scene if it is missing, with these settings or the default ones. */
    create?: boolean | s.SceneSettingsInput;
    /** The tops of the subtrees to replicate. By default, the whole scene. */
    view?: readonly Ref[];
    /** False for a pure writer, whose replica stays empty. */
    subscribe?: boolean;
    /** By default "packed", which is lossless. */
    encoding?: s.Encoding;
    /** Whether snapshots are compressed. By default they are, unless the server is on this machine. */
    compress?: boolean;
    /** At most this many deltas a second. By default, one each tick. */
    rate?: number;
    /** False to close when the connection is lost. */
    reconnect?: boolean;
    /** The client has a viewer's rights, whatever its token allows. On a relay it then costs the owner nothing. */
    readOnly?: boolean;
}

export interface ApplyOptions {
    /**
     * When the promise resolves: once the batch will survive a crash ("durable", the default), or once it is in the
     * scene ("applied"). A "transient" batch only sets properties, is not stored, and is not sent again.
     */
    commit?: "durable" | "applied" | "transient";
    /** Shows the batch in the replica at once, and takes it back if it is refused. */
    optimistic?: boolean;
    /** From `newGesture`. A run of batches with the same one is one step to undo. */
    gesture?: number;
}

export interface ConnectionStatus {
    readonly state: "connecting" | "connected" | "closed";
    /** Why it is not connected. Absent after `close()`. */
    readonly reason?: DioramaError;
}

/** Who is in the scene, this client included, and every lock that is held. */
export interface Roster {
    readonly participants: readonly s.Participant[];
    readonly locks: readonly s.Lock[];
}

export interface ClientEvents {
    /** After each delta, even one that only moves the clock, and after each optimistic edit and rollback. */
    update: [update: Update];
    event: [event: s.Event];
    /** Some events may be lost to this client: it was too far behind, or the scene was loaded again. */
    eventsMissed: [];
    connection: [status: ConnectionStatus];
    /** The roster is followed from when this is first listened to, or a presence is first set. */
    roster: [roster: Roster];
}

/** A lock that the client renews until it is released or lost. It is lost with its connection. */
export interface Lease {
    readonly node: number;
    readonly held: boolean;
    /** Resolves once the lock is no longer held: with the reason, unless it was released. */
    readonly ended: Promise<DioramaError | undefined>;
    release(): Promise<void>;
}

export interface RenderOptions {
    /** The shots show exactly the revision that this batch makes. */
    batch?: readonly Command[];
    /** With no batch, any revision from this one on will do, so a render worker that has it need not ask the owner. */
    atLeast?: number;
}

export interface Rendering {
    readonly revision: number;
    /** One for each shot. */
    readonly pictures: readonly s.Picture[];
}

/** It starts again after a reconnect. */
export interface FrameWatch {
    /** Resolves once no more frames will come: with the reason, unless it was stopped. */
    readonly ended: Promise<DioramaError | undefined>;
    /** Changes the shot. It may be called at any rate: the next frame has the latest. */
    aim(shot: s.ShotInput): void;
    stop(): void;
}

export interface ImportOptions {
    parent?: Ref;
    /** Of the new group node. */
    name?: string;
    /** What a .gltf means by each of its URIs. */
    files?: Readonly<Record<string, Uint8Array>>;
}

/** A connection to one scene. Its promises reject with a `DioramaError`. */
export interface Client {
    readonly scene: string;
    readonly replica: Replica;
    readonly status: ConnectionStatus;
    readonly settings: s.SceneSettings;
    /** The author of this client's batches. */
    readonly user: string;
    readonly role: s.Role;
    /** The node to whose subtree the token is confined, or the root's id. */
    readonly subtree: number;
    /** Stands for this client in the roster. It changes with each reconnect. */
    readonly connection: number;
    /** The ids of the view's tops. */
    readonly view: readonly number[];
    readonly roster: Roster;
    /** The daemon's scenes and assets. */
    readonly server: Server;
    readonly history: SceneHistory;

    /** Adds a listener, and returns a function that removes it. */
    on<Name extends keyof ClientEvents>(name: Name, listener: (...values: ClientEvents[Name]) => void): () => void;

    /** Applies a batch exactly once, after this client's earlier ones. When it resolves, the replica shows it. */
    apply(commands: readonly Command[], options?: ApplyOptions): Promise<s.Receipt>;
    /** Reverts this user's last step. The receipt's `skipped` lists what others have changed since. */
    undo(): Promise<s.Receipt>;
    redo(): Promise<s.Receipt>;
    newGesture(): number;
    /** An id for a new node or entity, which later commands can use with no round trip. */
    mintId(): number;
    /** The first of `count` consecutive ids. */
    mintIds(count: number): Promise<number>;

    /** Resolves, with the revision, once the replica has all that the server had when it was called. */
    sync(): Promise<number>;
    /** Resolves once each batch given so far is durable, refused or given up. */
    flush(): Promise<void>;
    /** Runs ticks on a manual or paused scene: by default one, of the scene's period. */
    step(options?: { dt?: number; ticks?: number }): Promise<number>;
    /** Changes the subtrees that are replicated. None is the whole scene. */
    setView(roots: readonly Ref[]): Promise<void>;

    /** Shows this user to the others, or with null no longer. It may be called at any rate. */
    setPresence(presence: s.PresenceInput | null): void;
    /** Keeps others from changing a subtree. If the client dies, the lock lapses within `seconds`, by default 30. */
    lock(node: Ref, options?: { seconds?: number }): Promise<Lease>;
    /** Ends someone else's lock. It takes an admin. */
    breakLock(node: Ref): Promise<void>;

    /** Draws the scene as it is after this client's earlier batches. */
    render(shots: readonly s.ShotInput[], options?: RenderOptions): Promise<Rendering>;
    /** Brings a frame now and after each change. If the listener returns a promise, the next frame waits for it. */
    watchFrames(
        shot: s.ShotInput,
        listener: (picture: s.Picture, revision: number) => void | Promise<void>,
        options?: { rate?: number },
    ): FrameWatch;
    /** The nearest triangle along a ray in world space. */
    pick(origin: Vec3, direction: Vec3): Promise<s.Hit | null>;
    /** A hit or null for each ray, and the visible nodes whose world bounds touch the box. */
    query(query: {
        rays?: readonly s.RayInput[];
        box?: s.BoxInput;
    }): Promise<{ revision: number; hits: (s.Hit | null)[]; nodes: readonly number[] }>;

    /** Adds a .glb or .gltf under a new group node, which is the first one created. */
    importModel(model: Uint8Array, options?: ImportOptions): Promise<s.Receipt & { warnings: readonly string[] }>;
    /** A subtree, or by default the whole scene, as a .glb. */
    exportModel(node?: Ref): Promise<{ revision: number; glb: Uint8Array; warnings: readonly string[] }>;

    /** The scene's clips, an imported model's among them. */
    clips(): Promise<ClipInfo[]>;

    /** Ends the connection at once. To lose no batch, await `flush()` first. */
    close(): void;
}
