import { Bookmark, History as HistoryIcon } from "lucide-preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { HistoryEntry, Version } from "../../src/index.js";
import { Past } from "../model/past.js";
import type { Session } from "../model/session.js";
import { throttled } from "../model/throttle.js";
import { authorOf, describeEntry, describeTime, explain } from "../model/wording.js";
import type { Workspace } from "../model/workspace.js";
import { Empty, submitting, textOf } from "./widgets.js";

const pageEntries = 200;
const refreshPeriodMs = 1000;
/** Like edits this close together are one drag. */
const dragGapMs = 1000;
/** Motion is listed no more often than this. */
const motionGapMs = 60_000;

interface Listing {
    readonly entries: readonly HistoryEntry[];
    readonly more: boolean;
}

/** A drag is many batches, and a running scene adds motion each second. Only the last of each run is of interest. */
function withoutRepeats(entries: readonly HistoryEntry[]): HistoryEntry[] {
    const likeness = ({ author, summary, nodes, fields }: HistoryEntry) =>
        JSON.stringify([author, summary, nodes, fields]);
    let later: HistoryEntry | undefined;
    let lastShown = Infinity;
    const isShown = (entry: HistoryEntry) => {
        // A batch's revision holds all the motion before it.
        if (entry.kind === "motion") return lastShown - Date.parse(entry.time) >= motionGapMs;
        const repeated =
            later &&
            /^set/.test(entry.summary) &&
            likeness(later) === likeness(entry) &&
            Date.parse(later.time) - Date.parse(entry.time) < dragGapMs;
        later = entry;
        return !repeated;
    };
    return entries.filter((entry) => {
        if (!isShown(entry)) return false;
        lastShown = Date.parse(entry.time);
        return true;
    });
}

/** The newest entries, joined to those already here if the two meet. */
function refreshed(newest: Listing, known?: Listing): Listing {
    const oldest = newest.entries.at(-1)?.revision ?? 0;
    if (!known || (known.entries[0]?.revision ?? -1) < oldest) return newest;
    return {
        entries: [...newest.entries, ...known.entries.filter(({ revision }) => revision < oldest)],
        more: known.more,
    };
}

function useHistory(session: Session) {
    const { history } = session.client;
    const [listing, setListing] = useState<Listing>();
    const [versions, setVersions] = useState<readonly Version[]>([]);
    const [error, setError] = useState<unknown>();
    const load = async () => {
        const [newest, named] = await Promise.all([history.list({ limit: pageEntries }), history.versions()]);
        setListing((known) => refreshed(newest, known));
        setVersions(named.reverse());
        setError(undefined);
    };
    const refresh = useMemo(
        () =>
            throttled(
                refreshPeriodMs,
                () => void (session.client.status.state === "connected" && load().catch(setError)),
            ),
        [],
    );
    useEffect(refresh, [session.changes.value, session.status.value]);

    const loadOlder = async () => {
        const older = await session.attempt("read the history", () =>
            history.list({ before: listing?.entries.at(-1)?.revision, limit: 5 * pageEntries }),
        );
        if (older)
            setListing(
                (known) => known && refreshed(known, { ...older, entries: [...known.entries, ...older.entries] }),
            );
    };
    return { listing, versions, error, refresh, loadOlder };
}

export function History({ workspace }: { workspace: Workspace }) {
    const { settings, subtree } = workspace.session.client;
    if (!settings.in_memory && subtree === 0) return <Timeline workspace={workspace} />;
    return (
        <Empty icon={HistoryIcon} title="No history here">
            <p>
                {settings.in_memory
                    ? "This scene lives only in memory."
                    : "A token for part of a scene cannot see its past."}
            </p>
        </Empty>
    );
}

function Timeline({ workspace: { session, viewport } }: { workspace: Workspace }) {
    const { client } = session;
    const { listing, versions, error, refresh, loadOlder } = useHistory(session);
    const form = useRef<HTMLFormElement>(null);
    const wanted = useRef(0);
    const shown = session.past.value?.revision;

    const view = async (revision: number, title: string) => {
        wanted.current = revision;
        const past = await session.attempt("show that revision", () => Past.load(client, revision, title));
        if (past && wanted.current === revision) session.past.value = past;
    };
    const name = async (fields: FormData) => {
        if (
            await session.attempt("name the version", () => client.history.createVersion(textOf(fields, "name"), shown))
        )
            form.current?.reset();
        refresh();
    };
    const row = (revision: number, time: string, what: string, who: string, title: string) => (
        <li key={title}>
            <button
                class="entry"
                title={what}
                aria-pressed={revision === shown}
                onClick={() => void view(revision, title)}
            >
                <span class="clip">{what}</span>
                <small class="clip">
                    #{revision} · {who}
                </small>
                <small>{describeTime(time)}</small>
            </button>
        </li>
    );
    return (
        <>
            {client.role !== "viewer" && (
                <form ref={form} class="bar row" onSubmit={submitting(name)}>
                    <label class="field">
                        <Bookmark />
                        <input
                            name="name"
                            aria-label="Name of a version"
                            placeholder={shown === undefined ? "Name this version" : `Name revision ${shown}`}
                            autocomplete="off"
                            required
                        />
                    </label>
                    <button class="filled">Save</button>
                </form>
            )}
            <div class="scroller history">
                {!!error && (
                    <p class="callout problem" role="alert">
                        {explain(error)}
                    </p>
                )}
                {!viewport.drawsHere && <p class="callout muted">Without WebGL, the picture stays in the present.</p>}
                {versions.length > 0 && <h3>Versions</h3>}
                <ul aria-label="Versions">
                    {versions.map(({ revision, time, name }) =>
                        row(revision, time, name, "Named version", `“${name}”`),
                    )}
                </ul>
                {listing?.entries.length === 0 ? <Empty icon={HistoryIcon} title="No changes yet" /> : <h3>Changes</h3>}
                <ul aria-label="Changes">
                    {withoutRepeats(listing?.entries ?? []).map((entry) =>
                        row(
                            entry.revision,
                            entry.time,
                            describeEntry(entry, client.replica),
                            authorOf(entry),
                            `revision ${entry.revision}`,
                        ),
                    )}
                </ul>
                {listing?.more && (
                    <p class="bar row">
                        <button class="filled grow" onClick={() => void loadOlder()}>
                            Show older
                        </button>
                    </p>
                )}
            </div>
        </>
    );
}
