import type { Client, ClientOptions } from "./api.js";
import { connectBy } from "./client.js";

export type * from "./api.js";
export * from "./assets.js";
export type * from "./commands.js";
export { DioramaError, type ErrorDetails } from "./errors.js";
export type {
    ActionType,
    Attributes,
    Curve,
    Encoding,
    ErrorCode,
    Event as SceneEvent,
    Geometry,
    GeometryInput,
    Hit,
    Image as PictureImage,
    KeyInput,
    Lock as SceneLock,
    Material,
    MaterialInput,
    MorphTarget,
    NodeCamera,
    Obstacle,
    Participant,
    Picture,
    Pose,
    Presence,
    PresenceInput,
    Receipt,
    Role,
    SceneClock,
    SceneSettings,
    SceneSettingsInput,
    Shape,
    ShotInput,
    Space,
    Surface,
    SurfaceInput,
    Texture,
    TextureInput,
    TrackInput,
    VariedColor,
    VariedFloat,
    VariedVec3,
} from "./generated/schema.js";
export type * from "./http/history.js";
export * from "./http/server.js";
export type * from "./scene.js";
export * from "./values.js";

/** Connects to a scene. It resolves once the replica holds its view, and rejects at once if nothing listens. */
export function connect(options: ClientOptions): Promise<Client> {
    return connectBy((url) => new WebSocket(url), options);
}
