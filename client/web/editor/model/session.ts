import { batch, computed, type Signal, signal } from "@preact/signals";
import type {
    ApplyOptions,
    Client,
    Command,
    NodeField,
    Pose,
    Receipt,
    Roster,
    SceneLock,
    SceneNode,
    Update,
} from "../../src/index.js";
import { notify } from "./notices.js";
import type { Past } from "./past.js";
import { colorOfUser, fromHex, type Person, personOf } from "./people.js";
import { throttled } from "./throttle.js";
import { explain } from "./wording.js";

/** Panels follow a moving scene at this pace, and the viewport at the screen's. */
const panelPeriodMs = 100;
/** How much of a selection the others are shown. */
const mostShared = 256;
const outlineFields = new Set<NodeField>(["place", "z_order", "name"]);

function setIfChanged<Value>(state: Signal<Value>, value: Value): void {
    if (JSON.stringify(value) !== JSON.stringify(state.value)) state.value = value;
}

/** One open scene: its client, and the state that the panels and the viewport share. */
export class Session {
    /** The last is the one that the properties and the gizmo are about. */
    readonly selection = signal<readonly SceneNode[]>([]);
    readonly active = computed(() => this.selection.value.at(-1));
    readonly status;
    /** Rises when anything in the replica changes. Reading it makes a component follow the scene. */
    readonly changes = signal(0);
    /** Rises when nodes come, go, change places or are renamed. */
    readonly outlineChanges = signal(0);
    /** The revision that is shown in place of the present. */
    readonly past = signal<Past | undefined>(undefined);
    /** What is taking a while, such as an import. */
    readonly task = signal("");
    readonly editable = computed(
        () => this.status.value.state !== "closed" && this.client.role !== "viewer" && !this.past.value,
    );
    /** Whether this page has changed the scene. */
    edited = false;
    /** How many of its batches await their answer. */
    unsent = 0;

    /** The others. */
    readonly people = signal<readonly Person[]>([]);
    readonly locks = signal<readonly SceneLock[]>([]);

    #viewpoint?: Pose;
    #outlineChanged = false;

    constructor(readonly client: Client) {
        this.status = signal(client.status);
        client.on("connection", (status) => (this.status.value = status));
        client.on("roster", (roster) => this.#meet(roster));
        client.on("update", (update) => this.#follow(update));
        this.selection.subscribe(() => this.#share());
    }

    /** The node that new things go under: the root, or the top of a confined token's subtree. */
    get top(): SceneNode {
        return this.client.replica.find(this.client.subtree) ?? this.client.replica.root;
    }

    /** The selected nodes that are not inside another. */
    get selectedTops(): SceneNode[] {
        const selected = new Set(this.selection.value);
        return this.selection.value.filter((node) => {
            for (let above = node.parent; above; above = above.parent) if (selected.has(above)) return false;
            return true;
        });
    }

    /** With `toggle`, the node joins or leaves the selection. */
    select(node: SceneNode | undefined, toggle = false): void {
        const others = toggle ? this.selection.value.filter((other) => other !== node) : [];
        const leaves = toggle && others.length < this.selection.value.length;
        this.selection.value = node?.parent && !leaves ? [...others, node] : others;
    }

    selectIds(ids: readonly number[]): void {
        this.selection.value = ids.flatMap((id) => this.client.replica.find(id) ?? []);
    }

    /** The lock on a node or on one of its ancestors. */
    lockOver(node: SceneNode): SceneLock | undefined {
        return this.locks.value.find((lock) => this.client.replica.find(lock.node)?.contains(node));
    }

    /** A lock admits all of its user's connections. */
    mayEdit(node: SceneNode): boolean {
        const lock = this.lockOver(node);
        return this.editable.value && (!lock || lock.user === this.client.user);
    }

    colorOfLock({ connection, user }: SceneLock): string {
        return this.people.value.find((person) => person.connection === connection)?.color ?? colorOfUser(user);
    }

    lookFrom(viewpoint: Pose): void {
        this.#viewpoint = viewpoint;
        this.#share();
    }

    /** Shows a batch at once and sends it. `verb` completes "Cannot …", should it be refused. */
    apply(verb: string, commands: readonly Command[], options?: ApplyOptions): Promise<Receipt | undefined> {
        this.edited = true;
        const receipt = this.attempt(verb, () =>
            this.client.apply(commands, { optimistic: true, commit: "applied", ...options }),
        );
        ++this.unsent;
        this.#publish();
        return receipt.finally(() => --this.unsent);
    }

    /** Tells the user if `work` fails, and then gives undefined. */
    async attempt<Value>(verb: string, work: () => Promise<Value>): Promise<Value | undefined> {
        try {
            return await work();
        } catch (error) {
            const left = this.client.status.state === "closed" && !this.client.status.reason;
            if (!left) notify(`Cannot ${verb}. ${explain(error, this.client.replica)}`, "failure");
            return undefined;
        }
    }

    /** Leaves once the last edits are safe. */
    close(): void {
        const close = () => this.client.close();
        this.client.flush().then(close, close);
    }

    /** A roster also comes when only this user has moved, which must not cost another frame. */
    #meet({ participants, locks }: Roster): void {
        const others = participants.filter(({ connection }) => connection !== this.client.connection);
        setIfChanged(this.people, others.map(personOf));
        setIfChanged(
            this.locks,
            locks.map((lock) => ({ ...lock, seconds_left: 0 })),
        );
    }

    #follow({ created, changed, destroyed, left }: Update): void {
        const lost = destroyed.length + left.length > 0;
        if (lost && this.selection.value.some((node) => !node.exists)) {
            this.selection.value = this.selection.value.filter((node) => node.exists);
        }
        this.#outlineChanged ||=
            lost ||
            created.length > 0 ||
            changed.some(({ fields }) => fields.some((field) => outlineFields.has(field)));
        this.#publishSoon();
    }

    readonly #publish = () =>
        batch(() => {
            ++this.changes.value;
            if (this.#outlineChanged) ++this.outlineChanges.value;
            this.#outlineChanged = false;
        });
    readonly #publishSoon = throttled(panelPeriodMs, this.#publish);

    #share(): void {
        if (this.client.status.state === "closed") return;
        this.client.setPresence({
            color: fromHex(colorOfUser(this.client.user)),
            selection: this.selection
                .peek()
                .slice(-mostShared)
                .map((node) => node.id),
            viewpoint: this.#viewpoint,
        });
    }
}
