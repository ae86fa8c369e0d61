// A page that uses the binding with no editor, as an application would.
import { PerspectiveCamera, Scene, Vector2, WebGLRenderer } from "three";
import { connect } from "../../../src/index.js";
import { SceneBinding } from "../../../src/three/index.js";

export type PlainPage = typeof plain;

const renderer = new WebGLRenderer({ antialias: false });
const camera = new PerspectiveCamera();
const scene = new Scene();
let changed = () => {};
let open: { client: Awaited<ReturnType<typeof connect>>; binding: SceneBinding } | undefined;

const plain = {
    async open(name: string, width: number, height: number) {
        plain.close();
        const client = await connect({ scene: name });
        open = { client, binding: new SceneBinding(client, { onChange: () => changed() }) };
        scene.add(open.binding.object);
        renderer.setSize(width, height);
        renderer.setClearColor("#21242b");
        camera.aspect = width / height;
    },

    close() {
        open?.binding.dispose();
        open?.client.close();
    },

    /** Draws the scene as it is now from its node "camera", and returns the PNG as base64. */
    async draw({ withAssets = true } = {}) {
        const { client, binding } = open!;
        await client.sync();
        const node = client.replica.get("/camera");
        const lens = node.entities.find((entity) => entity.type === "camera")!;
        Object.assign(camera, { fov: lens.fov_y, near: lens.near, far: lens.far }).updateProjectionMatrix();
        camera.position.fromArray(node.world_position);
        camera.quaternion.fromArray(node.world_orientation);
        for (let outdated = true; outdated;) {
            outdated = false;
            const change = new Promise<void>((resolve) => (changed = () => ((outdated = true), resolve())));
            binding.update(renderer, camera);
            if (withAssets && binding.loading > 0) await change;
        }
        renderer.render(scene, camera);
        return renderer.domElement.toDataURL().split(",")[1];
    },

    pick: (x: number, y: number) => open!.binding.pick(renderer, camera, new Vector2(x, y)),

    /** Of the last frame, and on the GPU. */
    counts: () => ({ calls: renderer.info.render.calls, ...renderer.info.memory }),
};

Object.assign(globalThis, { plain });
