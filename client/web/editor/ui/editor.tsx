import { useEffect, useLayoutEffect } from "preact/hooks";
import type { Caller } from "../../src/index.js";
import { handleKey, shortcuts, spelled } from "../model/keys.js";
import { fragmentOf, link } from "../model/visitor.js";
import type { Workspace } from "../model/workspace.js";
import { History } from "./history.js";
import { Outliner } from "./outliner.js";
import { Properties } from "./properties.js";
import { TopBar } from "./top-bar.js";
import { ViewportPanel } from "./viewport-panel.js";
import { Dialog } from "./widgets.js";

const gestures = [
    { does: "Orbit", keys: ["Drag"] },
    { does: "Pan", keys: ["Shift+Drag"] },
    { does: "Zoom", keys: ["Wheel"] },
    { does: "Select more", keys: ["Shift+Click"] },
];

export function Editor({ workspace, caller }: { workspace: Workspace; caller: Caller }) {
    const { session, viewport, tab, panelsShown, keysShown } = workspace;
    useLayoutEffect(() => {
        const listening = new AbortController();
        const { signal } = listening;
        addEventListener("keydown", (event) => handleKey(workspace, event), { signal });
        // Edits made while the connection is down exist only in this page.
        addEventListener(
            "beforeunload",
            (event) => session.unsent > 0 && session.status.value.state === "connecting" && event.preventDefault(),
            { signal },
        );
        return () => listening.abort();
    }, []);
    const streamed = viewport.streamed.value;
    useEffect(() => {
        link.value = { scene: session.client.scene, streamed };
        history.replaceState(null, "", fragmentOf(link.value));
    }, [streamed]);

    return (
        <div class={panelsShown.value ? "editor" : "editor bare"}>
            <TopBar workspace={workspace} caller={caller} />
            <aside class="panel left" aria-label="Scene" hidden={!panelsShown.value}>
                <div class="tabs row" role="tablist">
                    {(["Outliner", "History"] as const).map((name) => (
                        <button
                            key={name}
                            role="tab"
                            aria-selected={tab.value === name}
                            onClick={() => (tab.value = name)}
                        >
                            {name}
                        </button>
                    ))}
                </div>
                <div class="panel grow" role="tabpanel" aria-label="Outliner" hidden={tab.value !== "Outliner"}>
                    <Outliner workspace={workspace} />
                </div>
                {tab.value === "History" && (
                    <div class="panel grow" role="tabpanel" aria-label="History">
                        <History workspace={workspace} />
                    </div>
                )}
            </aside>
            <ViewportPanel workspace={workspace} />
            {panelsShown.value && (
                <aside class="panel right" aria-label="Properties">
                    <Properties workspace={workspace} />
                </aside>
            )}
            {keysShown.value && (
                <Dialog title="Keys" wide onClose={() => (keysShown.value = false)}>
                    <dl class="keys">
                        {[...shortcuts, ...gestures].map(({ does, keys }) => (
                            <div key={does}>
                                <dt>{does}</dt>
                                <dd>
                                    {spelled(keys[0])
                                        .split("+")
                                        .map((key) => (
                                            <kbd key={key}>{key}</kbd>
                                        ))}
                                </dd>
                            </div>
                        ))}
                    </dl>
                </Dialog>
            )}
        </div>
    );
}
