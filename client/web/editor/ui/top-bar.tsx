import {
    Boxes,
    Download,
    Keyboard,
    LogOut,
    Pause,
    Pencil,
    Play,
    Redo2,
    SquareDashedMousePointer,
    StepForward,
    Undo2,
    Upload,
} from "lucide-preact";
import { useEffect, useMemo, useReducer, useState } from "preact/hooks";
import type { Caller } from "../../src/index.js";
import { colorOfUser } from "../model/people.js";
import { chooseFiles, exportModel } from "../model/transfer.js";
import { token, userName } from "../model/visitor.js";
import type { Workspace } from "../model/workspace.js";
import { Dialog, IconButton, Menu, textOf } from "./widgets.js";

const states = {
    connected: { state: "live", text: "Live" },
    connecting: { state: "waiting", text: "Reconnecting…" },
    closed: { state: "closed", text: "Disconnected" },
};
const speeds = [0.1, 0.25, 0.5, 1, 2, 4];
const mostAvatars = 5;

const initialOf = (name: string) => [...name][0]?.toUpperCase() ?? "?";

export function TopBar({ workspace, caller }: { workspace: Workspace; caller: Caller }) {
    const { session, edits } = workspace;
    const { client, active } = session;
    const { state, text } = states[session.status.value.state];
    const frozen = !session.editable.value;
    const exports = [
        { label: "The whole scene", icon: Boxes, run: () => exportModel(session) },
        ...(active.value
            ? [
                  {
                      label: "The selected node",
                      icon: SquareDashedMousePointer,
                      run: () => exportModel(session, active.value),
                  },
              ]
            : []),
    ];
    return (
        <header class="top">
            <div class="row">
                <a class="brand" href="#" aria-label="All scenes" title="All scenes">
                    <span class="optional">Diorama</span>
                </a>
                <span class="muted" aria-hidden="true">
                    /
                </span>
                <h1 class="clip">{client.scene}</h1>
                <span class="status row" role="status" aria-label="Connection" data-state={state}>
                    {text}
                </span>
                {client.role === "viewer" && <span class="tag">View only</span>}
            </div>
            <Transport workspace={workspace} />
            <div class="row end">
                <IconButton
                    icon={Undo2}
                    label="Undo"
                    keys="Ctrl+Z"
                    disabled={frozen}
                    onClick={() => edits.revert("undo")}
                />
                <IconButton
                    icon={Redo2}
                    label="Redo"
                    keys="Ctrl+Shift+Z"
                    disabled={frozen}
                    onClick={() => edits.revert("redo")}
                />
                <span class="divider" />
                <button
                    aria-label="Import"
                    title="Import a glTF model"
                    disabled={frozen}
                    onClick={() => chooseFiles((files) => void workspace.import(files))}
                >
                    <Upload /> <span class="optional">Import</span>
                </button>
                <Menu label="Export" groups={[exports]}>
                    <Download /> <span class="optional">Export</span>
                </Menu>
                <IconButton icon={Keyboard} label="Keys" keys="?" onClick={() => (workspace.keysShown.value = true)} />
                <span class="divider" />
                <People workspace={workspace} caller={caller} />
            </div>
        </header>
    );
}

function Transport({ workspace: { session, edits } }: { workspace: Workspace }) {
    void session.changes.value;
    const { replica, settings, subtree } = session.client;
    const { time, time_scale, paused } = replica.clock;
    const manual = settings.clock === "manual";
    const running = !manual && !paused && session.status.value.state === "connected";
    const frozen = !session.editable.value || subtree !== 0;

    // A scene in which nothing moves sends nothing, though its clock runs.
    const heardAt = useMemo(() => performance.now(), [time, running]);
    const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
    useEffect(() => {
        const timer = running ? setInterval(tick, 250) : undefined;
        return () => clearInterval(timer);
    }, [running]);
    const now = running ? time + ((performance.now() - heardAt) / 1000) * time_scale : time;
    const minutes = Math.floor(now / 60);
    const seconds = (Math.floor((now % 60) * 100 + 1e-6) / 100).toFixed(2).padStart(5, "0");

    const setSpeed = (speed: string) =>
        session.apply("set the clock", [{ op: "set_clock", time_scale: Number(speed) }]);
    return (
        <div class="transport row" role="group" aria-label="Clock">
            <IconButton
                icon={manual || paused ? Play : Pause}
                label={manual ? "This scene’s clock is manual" : paused ? "Play" : "Pause"}
                keys={manual ? undefined : "Space"}
                disabled={frozen || manual}
                onClick={() => edits.togglePause()}
            />
            <IconButton icon={StepForward} label="Step" keys="." disabled={frozen} onClick={() => edits.step()} />
            <time role="timer" aria-label="Scene time">
                {minutes}:{running ? seconds.slice(0, 2) : seconds}
            </time>
            <select
                aria-label="Clock speed"
                title="Clock speed"
                value={time_scale}
                disabled={frozen}
                onChange={(event) => void setSpeed(event.currentTarget.value)}
            >
                {[...new Set([...speeds, time_scale])]
                    .sort((a, b) => a - b)
                    .map((speed) => (
                        <option key={speed} value={speed}>
                            {speed}×
                        </option>
                    ))}
            </select>
        </div>
    );
}

function People({ workspace: { session, viewport }, caller }: { workspace: Workspace; caller: Caller }) {
    const [renaming, setRenaming] = useState(false);
    const { user } = session.client;
    const people = session.people.value;
    const account = caller.tokens_needed
        ? { label: "Sign out", icon: LogOut, run: () => (token.value = "") }
        : { label: "Change your name", icon: Pencil, run: () => setRenaming(true) };
    return (
        <div class="people row" role="group" aria-label="People">
            {people.length > mostAvatars && (
                <span
                    class="tag"
                    title={people
                        .slice(mostAvatars)
                        .map(({ name }) => name)
                        .join("\n")}
                >
                    +{people.length - mostAvatars}
                </span>
            )}
            {people.slice(0, mostAvatars).map(({ connection, name, color, viewpoint }) => (
                <button
                    key={connection}
                    class="avatar"
                    style={{ "--user": color }}
                    aria-label={name}
                    title={viewpoint ? `${name}: click to see what they see` : name}
                    onClick={() => viewpoint && viewport.rig.lookFrom(viewpoint)}
                >
                    {initialOf(name)}
                </button>
            ))}
            <span class="row" style={{ "--user": colorOfUser(user) }}>
                <Menu label={`You are ${user}`} class="avatar own" groups={[[account]]}>
                    {initialOf(user)}
                </Menu>
            </span>
            {renaming && (
                <Dialog
                    title="Your name"
                    action="Save"
                    onClose={() => setRenaming(false)}
                    onSubmit={(fields) => (userName.value = textOf(fields, "name") || user)}
                >
                    <label>
                        <span class="muted">Others see it. Your steps to undo stay with the old name.</span>
                        <input
                            name="name"
                            aria-label="Your name"
                            defaultValue={user}
                            maxLength={40}
                            autocomplete="off"
                            required
                        />
                    </label>
                </Dialog>
            )}
        </div>
    );
}
