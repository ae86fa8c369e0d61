import { type Box3, MathUtils, Matrix4, PerspectiveCamera, Quaternion, Sphere, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { Pose } from "../../src/index.js";

const usualFov = 40;
/** A framed box reaches this share of the way to the edge of the view. */
const framingFill = 0.95;

/** The bits of a corner's index say on which axes it is at the maximum. */
export function cornersOf({ min, max }: Box3): Vector3[] {
    return Array.from(
        { length: 8 },
        (_, bits) => new Vector3(bits & 1 ? max.x : min.x, bits & 2 ? max.y : min.y, bits & 4 ? max.z : min.z),
    );
}

/** Where the camera is, as seen from what it looks at. */
export const sides = {
    corner: new Vector3(0.55, 0.42, 1).normalize(),
    front: new Vector3(0, 0, 1),
    right: new Vector3(1, 0, 0),
    // Not quite straight down, which would leave the orbit no way to tell which way is forward.
    top: new Vector3(0, 1, 1e-4),
};

/** The viewport's camera, and the orbit that moves it. */
export class Rig {
    readonly camera = new PerspectiveCamera(usualFov);
    readonly orbit: OrbitControls;

    constructor(surface: HTMLElement) {
        this.camera.position.copy(sides.corner).multiplyScalar(10);
        this.orbit = new OrbitControls(this.camera, surface);
        this.orbit.zoomToCursor = true;
        this.orbit.minDistance = 1e-4;
        this.orbit.maxDistance = 1e12;
        this.orbit.listenToKeyEvents(surface);
    }

    get pose(): Pose {
        const { position, quaternion } = this.camera;
        return {
            position: position.toArray(),
            orientation: [quaternion.x, quaternion.y, quaternion.z, quaternion.w],
            scale: [1, 1, 1],
        };
    }

    /** Keeps the planes in proportion to the orbit, so that depth is as exact for a screw as for a city. */
    fitPlanes(scene: Box3): void {
        const { camera } = this;
        const distance = this.orbit.getDistance();
        const sphere = scene.getBoundingSphere(new Sphere());
        camera.near = distance / 100;
        camera.far = Math.max(distance * 1000, 2 * (sphere.center.distanceTo(camera.position) + sphere.radius));
        camera.updateProjectionMatrix();
        camera.updateMatrixWorld();
    }

    /** Fills the view with a box. A mere point keeps the distance. */
    frame(box: Box3, side = this.camera.position.clone().sub(this.orbit.target).normalize()): void {
        const { camera } = this;
        camera.fov = usualFov;
        const { center, radius } = box.getBoundingSphere(new Sphere());
        const toView = new Matrix4().lookAt(side, new Vector3(), camera.up).transpose();
        const slope = Math.tan(MathUtils.degToRad(camera.fov / 2)) * framingFill;
        const distances = cornersOf(box).map((corner) => {
            const { x, y, z } = corner.sub(center).applyMatrix4(toView);
            return z + Math.max(Math.abs(x) / camera.aspect, Math.abs(y)) / slope;
        });
        this.#place(center, side, radius > 0 ? Math.max(...distances, 1.5 * radius) : this.orbit.getDistance());
    }

    turnTo(side: Vector3): void {
        this.#place(this.orbit.target.clone(), side, this.orbit.getDistance());
    }

    /** Goes to a pose, but stays upright. */
    lookFrom({ position, orientation }: Pick<Pose, "position" | "orientation">, fov = usualFov): void {
        const back = new Vector3(0, 0, 1).applyQuaternion(new Quaternion(...orientation).normalize());
        const eye = new Vector3(...position);
        const distance = Math.max(eye.clone().sub(this.orbit.target).dot(back), this.orbit.getDistance() / 4);
        this.camera.fov = fov;
        this.#place(eye.addScaledVector(back, -distance), back, distance);
    }

    #place(target: Vector3, side: Vector3, distance: number): void {
        if (!Number.isFinite(target.length() + distance)) return;
        this.orbit.target.copy(target);
        this.camera.position.copy(target).addScaledVector(side, distance);
        // It tells of a change only if the pose is another, but the lens may be.
        if (!this.orbit.update()) this.orbit.dispatchEvent({ type: "change" });
    }
}
