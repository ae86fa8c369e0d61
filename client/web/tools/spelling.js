// What the schemas say only in their comments, and where the JSON spelling of a value differs from its table.

/** Types that are written by hand, as [when read, when written]. src/codec/spelling.ts converts them. */
export const spelledTypes = {
    Ref: ["v.Ref", "v.Ref"],
    Metadata: ["readonly MetadataEntry[]", "v.Metadata"],
    NullableMat4: ["v.Mat4 | null", "v.Mat4 | null"],
    NullableNodeCamera: ["NodeCamera | null", "NodeCameraInput | null"],
    Entity: ["c.Entity", "c.EntityInput"],
    Entities: ["readonly c.Entity[]", "readonly c.EntityInput[]"],
    Command: ["c.Command", "c.Command"],
    Action: ["c.Action", "c.Action"],
    VariedFloat: ["VariedFloat", "VariedFloatInput | number"],
    VariedVec3: ["VariedVec3", "VariedVec3Input | v.Vec3"],
    VariedColor: ["VariedColor", "VariedColorInput | v.ColorInput"],
};

/** A field's type, where the schema's is too wide. Other 64-bit integers are below 2^53, and so are numbers. */
export function refinedType(table, { name, type }) {
    if (type === "string" && (name === "data" || (table === "Obstacle" && name === "value"))) {
        return "json";
    }
    return type === "ulong" && (table === "Identity" || name === "epoch") ? "bigint" : type;
}

const zero2 = [0, 0];
const zero3 = [0, 0, 0];
const zero4 = [0, 0, 0, 0];
const white = [1, 1, 1, 1];

/** What an absent struct or table reads as. For a table, it lists what differs from an empty one. */
export const defaults = {
    NodeCamera: { eye: [0, 0, 1], center: zero3, up: [0, 1, 0] },
    Attributes: { rotation_2d: zero2, skew: zero2, size: zero2, anchor: zero2, node_camera: null, pre_matrix: null },
    Material: { color: white },
    Mesh: { size: [1, 1, 1], material: {} },
    Sprite: { color: white, region_origin: zero2, region_size: [1, 1] },
    Light: { color: white },
    VariedVec3: { base: zero3, variance: zero3 },
    VariedColor: { base: zero4, variance: zero4 },
    Emitter: {
        lifespan: { base: 1 },
        offset: {},
        start_color: { base: white },
        end_color: { base: white },
        start_size: { base: Math.fround(0.1) },
        end_size: { base: Math.fround(0.1) },
        start_spin: {},
        end_spin: {},
        direction: { base: [0, 1, 0] },
        speed: { base: 1 },
        gravity: zero3,
        radial_acceleration: {},
        tangential_acceleration: {},
        angle: {},
        degrees_per_second: {},
        start_radius: { base: 1 },
        end_radius: { base: 1 },
    },
    Texture: { offset: zero2, scale: [1, 1] },
    Surface: { emissive: zero3 },
    SceneInfo: { settings: {} },
    Participant: { presence: {} },
    Welcome: { identity: {}, settings: {}, ids: { first: 0, end: 0 } },
    IdsReserved: { ids: { first: 0, end: 0 } },
    Failure: { error: {} },
    Refused: { error: {} },
    Applied: { receipt: {} },
    ModelImported: { receipt: {} },
    LockTaken: { lock: {} },
    Delta: { changes: {} },
    Changes: Object.fromEntries(
        "bound places names positions orientations scales attributes metadata entities"
            .split(" ")
            .map((name) => [name, {}]),
    ),
    Image: { kind: {} },
    Picture: {
        camera_to_world: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
        projection: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
        focal_length: zero2,
        principal_point: zero2,
    },
    Hit: { position: zero3, normal: zero3 },
};
