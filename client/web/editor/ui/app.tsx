// Chooses the page: the token form, the list of scenes, or a scene.
import { CircleAlert } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { type Caller, connect, DioramaError } from "../../src/index.js";
import { daemon, link, serverOptions, token, userName } from "../model/visitor.js";
import { explain } from "../model/wording.js";
import { Workspace } from "../model/workspace.js";
import { Editor } from "./editor.js";
import { SceneList } from "./scene-list.js";
import { Empty, Notices, submitting, textOf } from "./widgets.js";

const isUnauthorized = (error: unknown) => error instanceof DioramaError && error.code === "unauthorized";

/** Runs `load` when the component appears. `close` gets its value when the component goes, or has gone. */
function useLoaded<Value>(load: () => Promise<Value>, close?: (value: Value) => void) {
    const [state, setState] = useState<{ value?: Value; error?: unknown }>({});
    useEffect(() => {
        const loading = load();
        loading.then(
            (value) => setState({ value }),
            (error: unknown) => setState({ error }),
        );
        return () => void loading.then(close, () => {});
    }, []);
    return state;
}

export function App() {
    return (
        <>
            <Gate key={token.value} />
            <Notices />
        </>
    );
}

function Gate() {
    const { value: caller, error } = useLoaded(async () => daemon().me());
    const { scene } = link.value;
    useEffect(() => void (document.title = scene ? `${scene} – Diorama` : "Diorama"), [scene]);
    if (error && !isUnauthorized(error)) return <Failure title="The server does not answer" error={error} />;
    if (error || caller?.role === null) return <TokenForm error={error} />;
    if (!caller) return null;
    return scene ? (
        <ScenePage key={`${scene}\n${userName.value}`} scene={scene} caller={caller} />
    ) : (
        <SceneList caller={caller} />
    );
}

function ScenePage({ scene, caller }: { scene: string; caller: Caller }) {
    const { value: workspace, error } = useLoaded(
        async () =>
            new Workspace(await connect({ ...serverOptions(), scene, user: userName.value }), !!link.value.streamed),
        (opened) => opened.close(),
    );
    const reason = error ?? workspace?.session.status.value.reason;
    if (isUnauthorized(reason)) return <TokenForm error={reason} />;
    if (error) return <Failure title={`Cannot open “${scene}”`} error={error} />;
    return workspace ? (
        <Editor workspace={workspace} caller={caller} />
    ) : (
        <p class="empty" role="status">
            Opening “{scene}”…
        </p>
    );
}

function Failure({ title, error }: { title: string; error: unknown }) {
    return (
        <main class="page narrow">
            <Empty icon={CircleAlert} title={title}>
                <p role="alert">{explain(error)}</p>
                <p class="row">
                    <button class="filled" onClick={() => location.reload()}>
                        Try again
                    </button>
                    <button class="filled" onClick={() => (location.hash = "")}>
                        All scenes
                    </button>
                </p>
            </Empty>
        </main>
    );
}

function TokenForm({ error }: { error: unknown }) {
    return (
        <main class="page narrow">
            <span class="brand">Diorama</span>
            <h1>This server needs a token</h1>
            <form class="stack" onSubmit={submitting((fields) => (token.value = textOf(fields, "token")))}>
                <label>
                    <span class="muted">Token</span>
                    <input
                        name="token"
                        type="password"
                        placeholder="dio_…"
                        autocomplete="off"
                        pattern="\s*[!-~]+\s*"
                        required
                        ref={(input) => input?.focus()}
                    />
                </label>
                {!!error && (
                    <p class="problem" role="alert">
                        {explain(error)}
                    </p>
                )}
                <button class="primary">Continue</button>
            </form>
            <p class="muted">
                An admin makes one with <code>diorama token create</code>. It is kept only until you close this tab.
            </p>
        </main>
    );
}
