import { Boxes, Plus, Search, Trash2 } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { Caller, SceneInfo, SceneSettings } from "../../src/index.js";
import { notify } from "../model/notices.js";
import { daemon, fragmentOf, token } from "../model/visitor.js";
import { counted, explain } from "../model/wording.js";
import { Dialog, Empty, IconButton, submitting, textOf } from "./widgets.js";

/** A search finds the others. */
const mostListed = 200;

const failure = (verb: string) => (error: unknown) => notify(`Cannot ${verb}. ${explain(error)}`, "failure");

export function SceneList({ caller }: { caller: Caller }) {
    const [scenes, setScenes] = useState<SceneInfo[]>();
    const [search, setSearch] = useState("");
    const [doomed, setDoomed] = useState<string>();
    const load = () => void daemon().listScenes().then(setScenes, failure("list the scenes"));
    useEffect(() => {
        load();
        // A scene is often made in a terminal, while this page waits.
        addEventListener("focus", load);
        return () => removeEventListener("focus", load);
    }, []);

    const create = (fields: FormData) => {
        const clock = textOf(fields, "clock") as SceneSettings["clock"];
        const open = ({ name }: SceneInfo) => (location.hash = fragmentOf({ scene: name }));
        daemon().createScene(textOf(fields, "name"), { clock }).then(open, failure("create the scene"));
    };
    const isAdmin = caller.role === "admin" && !caller.subtree;
    const found = scenes?.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase())) ?? [];
    return (
        <main class="page">
            <header class="row">
                <span class="brand grow">Diorama</span>
                {caller.tokens_needed && (
                    <>
                        <span class="muted clip">{caller.user}</span>
                        <button onClick={() => (token.value = "")}>Sign out</button>
                    </>
                )}
            </header>
            <h1>Scenes</h1>
            {isAdmin && !caller.scene && (
                <form class="row" onSubmit={submitting(create)}>
                    <input
                        name="name"
                        aria-label="Name of a new scene"
                        placeholder="Name a new scene"
                        autocomplete="off"
                        required
                    />
                    <select name="clock" aria-label="Clock">
                        <option value="realtime">Real time</option>
                        <option value="manual">Manual clock</option>
                    </select>
                    <button class="primary">
                        <Plus /> Create
                    </button>
                </form>
            )}
            {scenes && scenes.length > 8 && (
                <label class="field">
                    <Search />
                    <input
                        type="search"
                        aria-label="Search scenes"
                        placeholder="Search"
                        onInput={(event) => setSearch(event.currentTarget.value)}
                    />
                </label>
            )}
            {scenes && (
                <div class="scenes">
                    <ul aria-label="Scenes">
                        {found.slice(0, mostListed).map(({ name, clock, tick_rate, in_memory }) => (
                            <li key={name} class="row">
                                <a class="row grow" href={fragmentOf({ scene: name })}>
                                    <Boxes />
                                    <strong class="clip grow">{name}</strong>
                                    {in_memory && <span class="tag">Not stored</span>}
                                    <span class="tag">{clock === "manual" ? "Manual clock" : `${tick_rate} Hz`}</span>
                                </a>
                                {isAdmin && (
                                    <IconButton
                                        icon={Trash2}
                                        label={`Delete ${name}`}
                                        onClick={() => setDoomed(name)}
                                    />
                                )}
                            </li>
                        ))}
                    </ul>
                    {found.length === 0 && (
                        <Empty icon={Boxes} title={search ? "No scene has that name" : "No scenes yet"}>
                            {!search && (
                                <p>A scene is a tree of objects that people and programs edit together, live.</p>
                            )}
                        </Empty>
                    )}
                </div>
            )}
            {found.length > mostListed && (
                <p class="muted">Search to see the other {counted(found.length - mostListed, "scene")}.</p>
            )}
            {doomed && (
                <Dialog
                    title="Delete the scene?"
                    action="Delete"
                    onClose={() => setDoomed(undefined)}
                    onSubmit={() => daemon().deleteScene(doomed).then(load, failure("delete the scene"))}
                >
                    <p>“{doomed}” and its history will be gone for everyone. This cannot be undone.</p>
                </Dialog>
            )}
        </main>
    );
}
