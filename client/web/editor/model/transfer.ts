// Models in and out.
import type { SceneNode } from "../../src/index.js";
import { notify } from "./notices.js";
import type { Session } from "./session.js";
import { nameOf } from "./wording.js";

const modelEnding = /\.(glb|gltf)$/i;

const bytesOf = async (file: Blob) => new Uint8Array(await file.arrayBuffer());

async function during<Value>(session: Session, task: string, verb: string, work: () => Promise<Value>) {
    session.task.value = task;
    const value = await session.attempt(verb, work);
    session.task.value = "";
    return value;
}

/** The files that a .gltf names, among those that came with it. A browser tells only their names, not their folders. */
async function sideFiles(model: File, files: readonly File[]): Promise<Record<string, Uint8Array>> {
    if (!/\.gltf$/i.test(model.name) || files.length === 1) return {};
    const { buffers = [], images = [] } = JSON.parse(await model.text()) as Record<string, { uri?: string }[]>;
    const found: [string, Uint8Array][] = [];
    for (const { uri } of [...buffers, ...images]) {
        const name = uri?.split("/").pop();
        const file = files.find((other) => other.name === name || other.name === decodeURIComponent(name ?? ""));
        if (uri && file) found.push([uri, await bytesOf(file)]);
    }
    return Object.fromEntries(found);
}

/** Imports each model among the files, selects what came, and says whether anything did. */
export async function importFiles(session: Session, files: readonly File[]): Promise<boolean> {
    const models = files.filter(({ name }) => modelEnding.test(name));
    if (models.length === 0) notify("Cannot import that. Bring a .glb, or a .gltf together with its files.", "failure");
    const groups: number[] = [];
    for (const model of models) {
        const receipt = await during(session, `Importing ${model.name}…`, `import ${model.name}`, async () => {
            const options = { name: model.name.replace(modelEnding, ""), parent: session.top.id };
            return session.client.importModel(await bytesOf(model), {
                ...options,
                files: await sideFiles(model, files),
            });
        });
        if (!receipt) continue;
        groups.push(receipt.created[0]);
        notify([`Imported ${model.name}.`, ...receipt.warnings].join("\n"));
    }
    if (groups.length > 0) session.selectIds(groups);
    return groups.length > 0;
}

export function chooseFiles(onChosen: (files: File[]) => void): void {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
    input.accept = ".glb,.gltf,.bin,.png,.jpg,.jpeg";
    input.onchange = () => onChosen([...(input.files ?? [])]);
    input.click();
}

/** Downloads a subtree, or the whole scene. */
export async function exportModel(session: Session, node?: SceneNode): Promise<void> {
    const model = await during(session, "Exporting…", "export", () => session.client.exportModel(node?.id));
    if (!model) return;
    const download = `${node ? nameOf(node) : session.client.scene}.glb`;
    const href = URL.createObjectURL(new Blob([model.glb as Uint8Array<ArrayBuffer>], { type: "model/gltf-binary" }));
    Object.assign(document.createElement("a"), { href, download }).click();
    // No event tells when the browser has read it.
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    notify([`Exported ${download}.`, ...model.warnings].join("\n"));
}
