// The binding to three.js, which docs/editor.md describes.
export { type BindingOptions, SceneBinding } from "./binding.js";
export { emitterClock, type Particle, ParticleSystem } from "./particles.js";
export type { AssetSource, DrawnNode, DrawnScene, DrawnUpdate, SceneSource } from "./source.js";
