// The keyboard. One table both binds the keys and lists them.
import type { Signal } from "@preact/signals";
import { sides } from "../view/rig.js";
import type { Workspace } from "./workspace.js";

export interface Shortcut {
    /** Such as "Ctrl+Shift+Z", where Ctrl also stands for Command. The first is the one that is listed. */
    readonly keys: readonly string[];
    readonly does: string;
    /** It changes the scene, so it does nothing for a viewer. */
    readonly edits?: boolean;
    readonly run: (workspace: Workspace) => unknown;
}

export const toggle = (state: Signal<boolean>) => (state.value = !state.value);

function escape({ session, viewport }: Workspace): void {
    if (viewport.gizmo.dragging) viewport.gizmo.cancel();
    else if (session.past.value) session.past.value = undefined;
    else session.select(undefined);
}

export const shortcuts: readonly Shortcut[] = [
    { keys: ["W"], does: "Move", run: ({ viewport }) => (viewport.gizmo.tool.value = "translate") },
    { keys: ["E"], does: "Rotate", run: ({ viewport }) => (viewport.gizmo.tool.value = "rotate") },
    { keys: ["R"], does: "Scale", run: ({ viewport }) => (viewport.gizmo.tool.value = "scale") },
    { keys: ["X"], does: "Use the node's own axes", run: ({ viewport }) => toggle(viewport.gizmo.local) },
    { keys: ["S"], does: "Snap", run: ({ viewport }) => toggle(viewport.gizmo.snapping) },
    { keys: ["Ctrl+Z"], does: "Undo", edits: true, run: ({ edits }) => edits.revert("undo") },
    { keys: ["Ctrl+Shift+Z", "Ctrl+Y"], does: "Redo", edits: true, run: ({ edits }) => edits.revert("redo") },
    { keys: ["Ctrl+D"], does: "Duplicate", edits: true, run: ({ edits }) => edits.duplicate() },
    { keys: ["Delete", "Backspace"], does: "Delete", edits: true, run: ({ edits }) => edits.remove() },
    { keys: ["Ctrl+X"], does: "Cut, to reparent", edits: true, run: ({ edits }) => edits.cut() },
    { keys: ["Ctrl+V"], does: "Paste into the selected node", edits: true, run: ({ edits }) => edits.paste() },
    {
        keys: ["F2"],
        does: "Rename",
        edits: true,
        run: (workspace) => workspace.session.active.value && workspace.focus("name"),
    },
    { keys: ["H"], does: "Hide or show", edits: true, run: ({ edits }) => edits.toggleVisible() },
    { keys: ["L"], does: "Lock or unlock", edits: true, run: ({ edits }) => edits.toggleLock() },
    { keys: ["Escape"], does: "Cancel a drag, or select nothing", run: escape },
    { keys: ["F"], does: "Frame the selection", run: ({ viewport }) => viewport.frameSelection() },
    { keys: ["A"], does: "Frame everything", run: ({ viewport }) => viewport.frameAll() },
    { keys: ["1"], does: "Look from the front", run: ({ viewport }) => viewport.rig.turnTo(sides.front) },
    { keys: ["3"], does: "Look from the right", run: ({ viewport }) => viewport.rig.turnTo(sides.right) },
    { keys: ["7"], does: "Look from the top", run: ({ viewport }) => viewport.rig.turnTo(sides.top) },
    { keys: ["G"], does: "Grid and markers", run: ({ viewport }) => toggle(viewport.guides) },
    { keys: ["P"], does: "Side panels", run: ({ panelsShown }) => toggle(panelsShown) },
    { keys: ["Space"], does: "Play or pause", edits: true, run: ({ edits }) => edits.togglePause() },
    { keys: ["."], does: "Step", edits: true, run: ({ edits }) => edits.step() },
    { keys: ["/"], does: "Search", run: (workspace) => workspace.focus("search") },
    { keys: ["?"], does: "This list", run: ({ keysShown }) => toggle(keysShown) },
];

export function spelled(keys: string): string {
    return /Mac|iP/.test(navigator.platform) ? keys.replace("Ctrl", "⌘") : keys;
}

function keysOf({ key, code, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
    // A layout with no Latin letters goes by where the key is.
    const typed = /^[^ -~]$/.test(key) && code.startsWith("Key") ? code.slice(3) : key;
    const name = typed === " " ? "Space" : typed.length === 1 ? typed.toUpperCase() : typed;
    return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${name}` : name;
}

export function handleKey(workspace: Workspace, event: KeyboardEvent): void {
    if (event.defaultPrevented || event.altKey || !(event.target instanceof Element)) return;
    const keys = keysOf(event);
    const typing = event.target.closest("dialog, [role=menu], input:not([type=checkbox], [type=color])");
    const meantForControl = event.target.matches(keys === "Space" ? "button, input, select, summary" : "select");
    if (typing || (meantForControl && !keys.startsWith("Ctrl"))) return;
    const shortcut = shortcuts.find((candidate) => candidate.keys.includes(keys));
    if (!shortcut) return;
    event.preventDefault();
    if (!shortcut.edits || (workspace.session.editable.value && !workspace.viewport.gizmo.dragging))
        shortcut.run(workspace);
}
