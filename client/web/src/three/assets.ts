import { TextureSource } from "three";
import { decodeGeometry, decodeMatrices, decodeSurface } from "../assets.js";
import type { Surface } from "../generated/schema.js";
import type { AssetId } from "../values.js";
import { Form } from "./form.js";
import { maps } from "./look.js";
import type { AssetSource } from "./source.js";

/** A browser fails requests once too many are waiting. */
const downloadsAtOnce = 8;

type Loaded = Form | Surface | Float32Array | TextureSource<ImageBitmap>;

export interface AssetListener {
    arrived(): void;
    failed(error: unknown): void;
}

/** Decoded assets. Asking for one that is not here starts its download, and gives undefined for now. */
export class Assets {
    readonly #loaded = new Map<AssetId, Loaded>();
    readonly #failed = new Set<AssetId>();
    /** Those that are queued or on their way. */
    readonly #coming = new Set<AssetId>();
    readonly #queue: (() => Promise<void>)[] = [];
    #closed = false;

    constructor(
        private readonly source: AssetSource,
        private readonly listener: AssetListener,
    ) {}

    get pending(): number {
        return this.#coming.size;
    }

    form(id: AssetId): Form | undefined {
        return this.#get(id, (bytes) => new Form(decodeGeometry(bytes)));
    }

    surface(id: AssetId): Surface | undefined {
        return this.#get(id, decodeSurface);
    }

    matrices(id: AssetId): Float32Array | undefined {
        return this.#get(id, decodeMatrices);
    }

    image(id: AssetId): TextureSource<ImageBitmap> | undefined {
        return this.#get(id, async (bytes) => {
            const blob = new Blob([bytes as Uint8Array<ArrayBuffer>]);
            const image = new TextureSource(
                await createImageBitmap(blob, { premultiplyAlpha: "none", colorSpaceConversion: "none" }),
            );
            image.needsUpdate = true;
            return image;
        });
    }

    /** Lets those that failed be asked for again. */
    forgive(): void {
        this.#failed.clear();
    }

    /** The images of the surfaces that are kept join `used`. */
    keepOnly(used: Set<AssetId>): void {
        for (const id of used) {
            const asset = this.#loaded.get(id);
            if (asset && "alpha_mode" in asset) for (const { field } of maps) used.add(asset[field]?.image ?? "");
        }
        for (const [id, asset] of this.#loaded) {
            if (used.has(id)) continue;
            if (asset instanceof Form) asset.dispose();
            if (asset instanceof TextureSource) asset.data.close();
            this.#loaded.delete(id);
        }
    }

    dispose(): void {
        this.#closed = true;
        this.#queue.length = 0;
        this.keepOnly(new Set());
    }

    #get<Asset extends Loaded>(id: AssetId, decode: (bytes: Uint8Array) => Asset | Promise<Asset>): Asset | undefined {
        // The server has checked that an id is used only as its own kind.
        const asset = this.#loaded.get(id) as Asset | undefined;
        if (asset || this.#coming.has(id) || this.#failed.has(id)) return asset;
        this.#coming.add(id);
        this.#queue.push(async () => {
            try {
                this.#loaded.set(id, await decode(await this.source.download(id)));
            } catch (error) {
                this.#failed.add(id);
                if (!this.#closed) this.listener.failed(error);
            }
            this.#coming.delete(id);
            if (!this.#closed) this.listener.arrived();
            void this.#queue.pop()?.();
        });
        if (this.#coming.size - this.#queue.length < downloadsAtOnce) void this.#queue.pop()?.();
        return undefined;
    }
}
