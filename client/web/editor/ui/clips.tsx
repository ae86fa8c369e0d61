import { Play, Square } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { ClipInfo, SceneNode } from "../../src/index.js";
import type { Session } from "../model/session.js";
import { IconButton } from "./widgets.js";

/** The clips that a node owns, as an imported model's group does. Deltas carry none, so they are asked for. */
export function Clips({ session, node, disabled }: { session: Session; node: SceneNode; disabled: boolean }) {
    const [clips, setClips] = useState<readonly ClipInfo[]>([]);
    const [toggles, setToggles] = useState(0);
    const connected = session.status.value.state === "connected";
    useEffect(() => {
        let wanted = connected;
        const show = (all: ClipInfo[]) => wanted && setClips(all.filter((clip) => clip.node === node.id));
        // The top bar already says when the daemon cannot be reached.
        if (wanted) session.client.clips().then(show, () => show([]));
        return () => void (wanted = false);
    }, [session, node.id, connected, toggles]);

    async function toggle({ id, playing }: ClipInfo) {
        const op = playing ? "stop" : "play";
        await session.apply(`${op} the clip`, [{ op, clip: id }]);
        setToggles((count) => count + 1);
    }

    if (clips.length === 0) return null;
    return (
        <fieldset class="section" aria-label="Clips" disabled={disabled}>
            <h2>Clips</h2>
            {clips.map((clip) => (
                <div class="row" key={clip.id}>
                    <IconButton
                        icon={clip.playing ? Square : Play}
                        label={`${clip.playing ? "Stop" : "Play"} ${clip.name}`}
                        onClick={() => void toggle(clip)}
                    />
                    <span class="clip grow">{clip.name}</span>
                    <span class="muted">{clip.length.toFixed(1)} s</span>
                </div>
            ))}
        </fieldset>
    );
}
