import { isOnThisMachine, parseAddresses } from "./addresses.js";
import type {
    ApplyOptions,
    Client,
    ClientEvents,
    ClientOptions,
    ClipInfo,
    ImportOptions,
    Rendering,
    RenderOptions,
} from "./api.js";
import type { Command } from "./commands.js";
import { DioramaError } from "./errors.js";
import type { BoxInput, MessageInput, PresenceInput, RayInput, ShotInput, SubmitInput } from "./generated/schema.js";
import { SceneHistory } from "./http/history.js";
import { step } from "./http/requests.js";
import { Server } from "./http/server.js";
import { Batches } from "./link/batches.js";
import { Watch, type FrameListener } from "./link/frames.js";
import { IdStock } from "./link/ids.js";
import type { Dial } from "./link/link.js";
import { lock, release } from "./link/locks.js";
import { Company } from "./link/presence.js";
import { Session } from "./link/session.js";
import type { Ref, Vec3 } from "./values.js";

/** api.ts says what each member does. */
class SceneClient implements Client {
    readonly history: SceneHistory;
    private readonly ids: IdStock;
    private readonly batches: Batches;
    private readonly company: Company;
    private lastGesture = 0;

    constructor(
        private readonly session: Session,
        readonly server: Server,
        readonly scene: string,
        user: string | undefined,
    ) {
        this.history = new SceneHistory(server, scene, user);
        this.ids = new IdStock(session);
        this.batches = new Batches(session, this.ids);
        this.company = new Company(session);
    }

    get replica() {
        return this.session.stream.tree;
    }
    get status() {
        return this.session.status;
    }
    get settings() {
        return this.session.welcome.settings;
    }
    get user() {
        return this.session.welcome.user;
    }
    get role() {
        return this.session.welcome.role;
    }
    get subtree() {
        return this.session.welcome.subtree;
    }
    get connection() {
        return this.session.welcome.connection;
    }
    get view() {
        return this.session.stream.roots;
    }
    get roster() {
        return this.company.roster;
    }

    on<Name extends keyof ClientEvents>(name: Name, listener: (...values: ClientEvents[Name]) => void) {
        if (name === "roster") this.company.follow();
        return this.session.listeners.add(name, listener);
    }

    async apply(commands: readonly Command[], options: ApplyOptions = {}) {
        return this.batches.submit(commands, options);
    }

    undo() {
        return this.apply([{ op: "undo" }]);
    }

    redo() {
        return this.apply([{ op: "redo" }]);
    }

    newGesture() {
        return ++this.lastGesture;
    }

    mintId() {
        return this.ids.mint();
    }

    mintIds(count: number) {
        return this.ids.mintMany(count);
    }

    sync() {
        return this.untilShown("question", (request) => ({ type: "Sync", value: { request } }));
    }

    flush() {
        return this.batches.flush();
    }

    step({ dt, ticks }: { dt?: number; ticks?: number } = {}) {
        return this.untilShown("order", (request) => ({ type: "Step", value: { request, dt, ticks } }));
    }

    async setView(roots: readonly Ref[]): Promise<void> {
        const { stream } = this.session;
        if (!stream.wanted) throw new DioramaError("invalid_argument", "this client was connected with no replica");
        const granted = await this.session.ask(
            "question",
            (request) => stream.subscription(request, roots),
            "Subscribed",
            async (answer) => {
                const { welcome } = this.session;
                await stream.nextDelta();
                return welcome === this.session.welcome || { again: answer.roots };
            },
        );
        // A connection that was lost before the delta came has resumed with the old view.
        if (granted !== true) await this.setView(granted.again);
    }

    setPresence(presence: PresenceInput | null) {
        this.company.show(presence);
    }

    lock(node: Ref, { seconds }: { seconds?: number } = {}) {
        // The roster tells of a lock that was broken.
        this.company.follow();
        return lock(this.session, node, seconds);
    }

    breakLock(node: Ref) {
        return release(this.session, node, true);
    }

    async render(shots: readonly ShotInput[], { batch: commands, atLeast }: RenderOptions = {}): Promise<Rendering> {
        const rendering = ({ revision, pictures }: Rendering) => ({ revision, pictures });
        if (!commands) {
            return this.session.ask(
                "question",
                (request) => ({ type: "Render", value: { request, shots, at_least: atLeast } }),
                "Rendered",
                rendering,
            );
        }
        // The request takes the ticket after its batch's.
        const wrap = (batch: SubmitInput & { sequence: number }): MessageInput => ({
            type: "Render",
            value: { request: batch.sequence + 1, batch, shots },
        });
        const applied = this.batches.submit(commands, { commit: "applied" }, wrap);
        const rendered = this.session.ask("order", () => undefined, "Rendered", rendering);
        return (await Promise.all([applied, rendered]))[1];
    }

    watchFrames(shot: ShotInput, listener: FrameListener, { rate }: { rate?: number } = {}) {
        return new Watch(this.session, shot, listener, rate);
    }

    async pick(origin: Vec3, direction: Vec3) {
        return (await this.query({ rays: [{ origin, direction }] })).hits[0];
    }

    query({ rays, box }: { rays?: readonly RayInput[]; box?: BoxInput }) {
        return this.session.ask(
            "question",
            (request) => ({ type: "Query", value: { request, rays, box } }),
            "Found",
            ({ revision, hits, nodes }) => ({
                revision,
                hits: hits.map((hit) => (hit.entity === 0 ? null : hit)),
                nodes,
            }),
        );
    }

    async importModel(bytes: Uint8Array, { parent, name, files: sideFiles = {} }: ImportOptions = {}) {
        const upload = async ([uri, file]: [string, Uint8Array]) => ({ uri, asset: await this.server.upload(file) });
        const model = await this.server.upload(bytes);
        const files: { uri: string; asset: string }[] = [];
        for (const entry of Object.entries(sideFiles)) files.push(await upload(entry));
        return this.session.ask(
            "order",
            (request) => ({ type: "ImportModel", value: { request, model, files, parent, name } }),
            "ModelImported",
            async ({ receipt, warnings }) => {
                await this.session.stream.reach(receipt.revision);
                return { ...receipt, warnings };
            },
        );
    }

    async clips() {
        const route = `scenes/${step(this.scene)}/clips`;
        return (await this.server.http.json<{ clips: ClipInfo[] }>("GET", route)).clips;
    }

    exportModel(node?: Ref) {
        return this.session.ask(
            "question",
            (request) => ({ type: "ExportModel", value: { request, node } }),
            "ModelExported",
            async ({ revision, model, warnings }) => ({ revision, glb: await this.server.download(model), warnings }),
        );
    }

    close() {
        this.session.close();
    }

    private untilShown(kind: "question" | "order", message: (request: number) => MessageInput): Promise<number> {
        return this.session.ask(kind, message, "Done", async ({ revision }) => {
            await this.session.stream.reach(revision);
            return revision;
        });
    }
}

export async function connectBy(dial: Dial, options: ClientOptions): Promise<Client> {
    if (!options.scene) throw new DioramaError("invalid_argument", "scene: is required", { field: "scene" });
    const server = new Server(options);
    const addresses = parseAddresses(server.address);
    const compress = options.compress ?? !addresses.every(isOnThisMachine);
    const session = new Session({ ...options, compress }, addresses, dial);
    const client = new SceneClient(session, server, options.scene, options.user);
    await session.start();
    return client;
}
