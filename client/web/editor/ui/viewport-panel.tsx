import {
    Axis3d,
    FileBox,
    Focus,
    Grid3x3,
    History,
    Magnet,
    Monitor,
    Move,
    Rotate3d,
    Scaling,
    Server,
    Unplug,
} from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { toggle } from "../model/keys.js";
import { notify } from "../model/notices.js";
import type { Session } from "../model/session.js";
import { counted, explain } from "../model/wording.js";
import type { Workspace } from "../model/workspace.js";
import { Empty, IconButton } from "./widgets.js";

const tools = [
    { tool: "translate", label: "Move", keys: "W", icon: Move },
    { tool: "rotate", label: "Rotate", keys: "E", icon: Rotate3d },
    { tool: "scale", label: "Scale", keys: "R", icon: Scaling },
] as const;

/** Takes files that are dropped anywhere on the page, and says whether some are being held over it. */
function useFileDrop(workspace: Workspace): boolean {
    const [over, setOver] = useState(false);
    useEffect(() => {
        const listening = new AbortController();
        const on = (type: "dragover" | "dragleave" | "drop", handle: (event: DragEvent) => void) =>
            addEventListener(
                type,
                (event) => {
                    if (!event.dataTransfer?.types.includes("Files")) return;
                    // Or else the browser would leave the page to show the file.
                    event.preventDefault();
                    handle(event);
                },
                { signal: listening.signal },
            );
        on("dragover", () => setOver(true));
        on("dragleave", ({ relatedTarget }) => setOver(relatedTarget !== null));
        on("drop", ({ dataTransfer }) => {
            setOver(false);
            if (workspace.session.editable.value) void workspace.import([...(dataTransfer?.files ?? [])]);
            else notify("Cannot import that. The scene is open only for viewing.", "failure");
        });
        return () => listening.abort();
    }, []);
    return over;
}

export function ViewportPanel({ workspace }: { workspace: Workspace }) {
    const { session, viewport } = workspace;
    const { gizmo, guides, streamed } = viewport;
    const frame = useRef<HTMLDivElement>(null);
    useLayoutEffect(() => frame.current?.append(viewport.element), []);
    const dropping = useFileDrop(workspace);
    void session.outlineChanges.value;
    const past = session.past.value;
    return (
        <main class={past ? "viewport past" : "viewport"}>
            <div ref={frame} />
            <div class="tools">
                <div class="island row" role="toolbar" aria-label="Tools">
                    {tools.map(({ tool, ...button }) => (
                        <IconButton
                            key={tool}
                            {...button}
                            pressed={gizmo.tool.value === tool}
                            onClick={() => (gizmo.tool.value = tool)}
                        />
                    ))}
                    <span class="divider" />
                    <IconButton
                        icon={Axis3d}
                        label="Use the node's own axes"
                        keys="X"
                        pressed={gizmo.local.value}
                        onClick={() => toggle(gizmo.local)}
                    />
                    <IconButton
                        icon={Magnet}
                        label="Snap"
                        keys="S"
                        pressed={gizmo.snapping.value}
                        onClick={() => toggle(gizmo.snapping)}
                    />
                    <span class="divider" />
                    <IconButton
                        icon={Focus}
                        label="Frame the selection"
                        keys="F"
                        onClick={() => viewport.frameSelection()}
                    />
                    <IconButton
                        icon={Grid3x3}
                        label="Grid and markers"
                        keys="G"
                        pressed={guides.value}
                        onClick={() => toggle(guides)}
                    />
                </div>
                <div class="island row" role="group" aria-label="Drawn by">
                    <button
                        title={viewport.drawsHere ? "Draw in this browser" : "This browser has no WebGL 2"}
                        aria-pressed={!streamed.value}
                        disabled={!viewport.drawsHere}
                        onClick={() => (streamed.value = false)}
                    >
                        <Monitor /> Browser
                    </button>
                    <button
                        title="Show the server’s frames, for a scene too heavy to draw here"
                        aria-pressed={streamed.value}
                        onClick={() => (streamed.value = true)}
                    >
                        <Server /> Server
                    </button>
                </div>
            </div>
            {dropping ? (
                <div class="veil drop">
                    <Empty icon={FileBox} title="Drop to import">
                        <p>A .glb, or a .gltf with its files</p>
                    </Empty>
                </div>
            ) : (
                session.client.replica.size === 0 &&
                session.editable.value && (
                    <div class="veil">
                        <Empty icon={FileBox} title="An empty stage">
                            <p>Drop a .glb here, or add a shape.</p>
                        </Empty>
                    </div>
                )
            )}
            <Banner workspace={workspace} />
        </main>
    );
}

async function restore(session: Session, revision: number, title: string): Promise<void> {
    const { client } = session;
    const restored = await session.attempt("restore that", () =>
        client.history.restore(revision).then(() => client.sync()),
    );
    if (restored === undefined) return;
    session.past.value = undefined;
    notify(`Restored ${title}. What came after it is still in the history.`);
}

/** The one thing that most needs saying about the picture. */
function Banner({ workspace: { session, viewport } }: { workspace: Workspace }) {
    const { state, reason } = session.status.value;
    const past = session.past.value;
    const task =
        session.task.value || (viewport.loading.value > 0 && `Loading ${counted(viewport.loading.value, "asset")}…`);
    if (state !== "connected") {
        return (
            <div class="banner island row" role="status">
                <Unplug class="problem" />
                <span>
                    {state === "closed"
                        ? explain(reason ?? "the connection has ended")
                        : "The connection is lost. Your edits are kept, and sent once it is back."}
                </span>
                {state === "closed" && (
                    <button class="filled" onClick={() => location.reload()}>
                        Reload
                    </button>
                )}
            </div>
        );
    }
    if (past) {
        return (
            <div class="banner island row" role="status">
                <History />
                <span class="clip">Viewing {past.title}</span>
                <button onClick={() => (session.past.value = undefined)}>Back to now</button>
                {session.client.role !== "viewer" && (
                    <button class="primary" onClick={() => void restore(session, past.revision, past.title)}>
                        Restore
                    </button>
                )}
            </div>
        );
    }
    if (task)
        return (
            <div class="banner island row" role="status">
                <span class="clip">{task}</span>
            </div>
        );
    if (viewport.struggling.value)
        return <p class="hint clip urgent">This scene is slow to draw here. Try “Server”.</p>;
    return <p class="hint clip">Drag to orbit · Shift-drag to pan · Scroll to zoom · ? for keys</p>;
}
