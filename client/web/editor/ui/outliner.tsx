import { ChevronRight, Eye, EyeOff, ListTree, Lock, Plus, Search } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { SceneNode } from "../../src/index.js";
import { presets } from "../model/edits.js";
import { matchingRows, treeRows } from "../model/outline.js";
import { counted, nameOf } from "../model/wording.js";
import type { Workspace } from "../model/workspace.js";
import { useWantedFocus } from "./fields.js";
import { entityIcon, nodeIcon } from "./icons.js";
import { Empty, Menu } from "./widgets.js";

const rowHeight = 26;
/** Rows that are kept ready beyond each edge. */
const overscan = 6;
const indent = 14;
/** When the rows in view lie deeper than this, they all move to the left. */
const comfortableDepth = 5;
/** No indent leaves a row less room than this, or its name would be out of sight. */
const narrowestRow = 125;

/** Only the rows in view are in the page, so its size does not depend on the scene's. */
function useWindow() {
    const scroller = useRef<HTMLDivElement>(null);
    const [{ top, height }, setView] = useState({ top: 0, height: 0 });
    const measure = () =>
        setView({ top: scroller.current?.scrollTop ?? 0, height: scroller.current?.clientHeight ?? 0 });
    useLayoutEffect(() => {
        const resizes = new ResizeObserver(measure);
        if (scroller.current) resizes.observe(scroller.current);
        return () => resizes.disconnect();
    }, []);
    const reveal = (row: number) => {
        const list = scroller.current;
        if (list)
            list.scrollTop = Math.min(
                row * rowHeight,
                Math.max(list.scrollTop, (row + 1) * rowHeight - list.clientHeight),
            );
    };
    const first = Math.max(0, Math.floor(top / rowHeight) - overscan);
    return { scroller, measure, reveal, first, page: Math.ceil(height / rowHeight) };
}

export function Outliner({ workspace }: { workspace: Workspace }) {
    const { session, edits, viewport } = workspace;
    const [search, setSearch] = useState("");
    const [open, setOpen] = useState<ReadonlySet<SceneNode>>(new Set());
    const [drag, setDrag] = useState<{ nodes: SceneNode[]; target?: SceneNode }>();
    const { scroller, measure, reveal, first, page } = useWindow();
    const searchField = useWantedFocus(workspace, "search");
    const query = search.trim();
    const { top } = session;
    const active = session.active.value;
    const selected = useMemo(() => new Set(session.selection.value), [session.selection.value]);
    const { nodes, depths } = useMemo(() => {
        const tops = top.parent ? [top] : top.children;
        return query ? matchingRows(tops, query) : treeRows(tops, (node) => open.has(node));
    }, [session.outlineChanges.value, query, open]);
    void session.changes.value;

    const setOpened = (node: SceneNode, opened: boolean) =>
        setOpen(new Set(opened ? [...open, node] : [...open].filter((other) => other !== node && other.exists)));
    // A node that is picked in the viewport, or moved, opens its ancestors and scrolls into view.
    const unrevealed = useRef<SceneNode | undefined>(undefined);
    useLayoutEffect(() => {
        const closed: SceneNode[] = [];
        for (let above = active?.parent; above?.parent; above = above.parent) if (!open.has(above)) closed.push(above);
        if (closed.length > 0) setOpen(new Set([...open, ...closed]));
        unrevealed.current = active;
        if (query) reveal(0);
    }, [active, active?.parent, query]);
    useLayoutEffect(() => {
        const row = unrevealed.current ? nodes.indexOf(unrevealed.current) : -1;
        if (row < 0) return;
        unrevealed.current = undefined;
        reveal(row);
    }, [active, nodes]);

    /** With Shift, the selection runs from the first node that is selected to this row. */
    const choose = (row: number, { shiftKey, ctrlKey, metaKey }: MouseEvent | KeyboardEvent) => {
        const anchor = shiftKey ? nodes.indexOf(session.selection.value[0]) : -1;
        if (anchor < 0) return session.select(nodes[row], ctrlKey || metaKey);
        session.selection.value = anchor <= row ? nodes.slice(anchor, row + 1) : nodes.slice(row, anchor + 1).reverse();
    };
    const onKeyDown = (event: KeyboardEvent) => {
        const row = active ? nodes.indexOf(active) : -1;
        const goal = {
            ArrowDown: row + 1,
            ArrowUp: row - 1,
            PageDown: row + page,
            PageUp: row - page,
            Home: 0,
            End: Infinity,
        }[event.key];
        if (goal !== undefined) choose(Math.max(0, Math.min(goal, nodes.length - 1)), event);
        else if (active && event.key === "ArrowRight") setOpened(active, true);
        else if (active && event.key === "ArrowLeft" && open.has(active) && active.children.length > 0)
            setOpened(active, false);
        else if (active?.parent?.parent && event.key === "ArrowLeft") session.select(active.parent);
        else return;
        event.preventDefault();
    };
    const onSearchKey = (event: KeyboardEvent) => {
        if (event.key === "Escape") setSearch("");
        else if (event.key === "Enter" || event.key === "ArrowDown") session.select(nodes[0]);
        else return;
        event.preventDefault();
        scroller.current?.focus();
    };
    const dropsOn = (target: SceneNode) => ({
        onDragOver(event: DragEvent) {
            if (!drag) return;
            event.preventDefault();
            event.stopPropagation();
            if (drag.target !== target) setDrag({ ...drag, target });
        },
        onDrop(event: DragEvent) {
            if (!drag) return;
            event.preventDefault();
            event.stopPropagation();
            // A drag that ends where it began is a change of mind.
            if (!drag.nodes.includes(target)) edits.reparent(drag.nodes, target);
            setOpened(target, true);
            setDrag(undefined);
        },
    });

    const end = first + page + 2 * overscan;
    const depthsInView = depths.slice(first, end);
    const outdent = Math.min(Math.max(0, Math.max(...depthsInView) - comfortableDepth), ...depthsInView);
    const additions = presets.map((group) =>
        group.map((preset) => ({
            label: preset.name,
            icon: entityIcon(preset.entity),
            run: () => edits.add(preset, viewport.rig.orbit.target),
        })),
    );
    return (
        <>
            <div class="bar row">
                <label class="field">
                    <Search />
                    <input
                        ref={searchField}
                        type="search"
                        aria-label="Search nodes"
                        placeholder="Search"
                        value={search}
                        onInput={(event) => setSearch(event.currentTarget.value)}
                        onKeyDown={onSearchKey}
                    />
                </label>
                <Menu label="Add" class="filled" disabled={!session.editable.value} groups={additions}>
                    <Plus /> Add
                </Menu>
            </div>
            <div
                ref={scroller}
                class={drag?.target === top ? "scroller tree target" : "scroller tree"}
                role="tree"
                aria-label="Nodes"
                aria-multiselectable
                aria-activedescendant={active && `node-${active.id}`}
                tabIndex={0}
                onScroll={measure}
                onKeyDown={onKeyDown}
                onDragEnd={() => setDrag(undefined)}
                {...dropsOn(top)}
            >
                <div style={{ height: `${nodes.length * rowHeight}px` }} />
                {nodes.slice(first, end).map((node, offset) => {
                    const row = first + offset;
                    const expanded = !query && node.children.length > 0 ? open.has(node) : undefined;
                    const looks = {
                        "node row": true,
                        active: node === active,
                        dim: !node.visible,
                        target: drag?.target === node,
                    };
                    return (
                        <div
                            key={node.id}
                            id={`node-${node.id}`}
                            class={Object.entries(looks)
                                .flatMap(([name, on]) => (on ? name : []))
                                .join(" ")}
                            style={{
                                top: `${row * rowHeight}px`,
                                paddingLeft: `min(${2 + (depths[row] - outdent) * indent}px, 100% - ${narrowestRow}px)`,
                            }}
                            role="treeitem"
                            aria-label={nameOf(node)}
                            aria-level={depths[row] + 1}
                            aria-selected={selected.has(node)}
                            aria-expanded={expanded}
                            draggable={session.editable.value}
                            onClick={(event) => choose(row, event)}
                            onDblClick={() => viewport.frameSelection()}
                            onDragStart={(event) => {
                                event.dataTransfer?.setData("application/x-diorama-node", String(node.id));
                                setDrag({ nodes: selected.has(node) ? session.selectedTops : [node] });
                            }}
                            {...dropsOn(node)}
                        >
                            <span
                                class="twist row"
                                {...(expanded !== undefined && alone(() => setOpened(node, !expanded)))}
                            >
                                {expanded !== undefined && <ChevronRight />}
                            </span>
                            <RowBody workspace={workspace} node={node} withParent={!!query} />
                        </div>
                    );
                })}
                {nodes.length === 0 && (
                    <Empty icon={query ? Search : ListTree} title={query ? "No node has that name" : "No nodes yet"} />
                )}
            </div>
            <p class="footer clip" {...dropsOn(top)}>
                {drag
                    ? "Drop here for the top level"
                    : `${query ? `${nodes.length.toLocaleString("en")} of ` : ""}${counted(session.client.replica.size, "node")}`}
                {!drag && selected.size > 1 && ` · ${selected.size.toLocaleString("en")} selected`}
            </p>
        </>
    );
}

/** The handlers of a part of a row whose clicks are not the row's. */
function alone(act: () => void) {
    return {
        onClick(event: Event) {
            event.stopPropagation();
            act();
        },
        onDblClick: (event: Event) => event.stopPropagation(),
    };
}

function RowBody({
    workspace: { session, edits },
    node,
    withParent,
}: {
    workspace: Workspace;
    node: SceneNode;
    withParent: boolean;
}) {
    void session.changes.value;
    const Icon = nodeIcon(node);
    const lock = session.locks.value.find((held) => held.node === node.id);
    const watchers = session.people.value.filter(({ selection }) => selection.includes(node.id)).slice(0, 3);
    const mark = (label: string, color: string) =>
        ({ class: "mark", role: "img", "aria-label": label, title: label, style: { "--user": color } }) as const;
    return (
        <>
            <Icon />
            <span class={node.name ? "clip" : "clip muted"}>{nameOf(node)}</span>
            <span class="path clip">{withParent && node.parent?.name}</span>
            {watchers.map(({ connection, name, color }) => (
                <span key={connection} {...mark(`Selected by ${name}`, color)} />
            ))}
            {lock && (
                <span {...mark(`Locked by ${lock.user}`, session.colorOfLock(lock))}>
                    <Lock />
                </span>
            )}
            <button
                class={node.visible ? "icon eye shown" : "icon eye"}
                aria-label={node.visible ? "Hide" : "Show"}
                tabIndex={-1}
                disabled={!session.editable.value}
                {...alone(() => edits.toggleVisible([node]))}
            >
                {node.visible ? <Eye /> : <EyeOff />}
            </button>
        </>
    );
}
