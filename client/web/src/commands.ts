// Commands and entities, in the JSON spelling of docs/commands.md. Their fields come from the schemas.
import type * as s from "./generated/schema.js";
import type { Json } from "./values.js";

interface EntityHead<Type> {
    readonly type: Type;
    readonly id: number;
    /** Empty, or unique on its node. */
    readonly name: string;
}

export interface Mesh extends EntityHead<"mesh">, s.Mesh {}
export interface Sprite extends EntityHead<"sprite">, s.Sprite {}
export interface Camera extends EntityHead<"camera">, s.Camera {}
export interface Light extends EntityHead<"light">, s.Light {}
export interface Emitter extends EntityHead<"emitter">, s.Emitter {}
/** As a replica has it: with every field. An asset that it does not use is "". */
export type Entity = Mesh | Sprite | Camera | Light | Emitter;

/** As a command gives it: a field that is left out has its default. */
export type EntityInput = { id?: number; name?: string } & (
    | ({ type: "mesh" } & s.MeshInput)
    | ({ type: "sprite" } & s.SpriteInput)
    | ({ type: "camera" } & s.CameraInput)
    | ({ type: "light" } & s.LightInput)
    | ({ type: "emitter" } & s.EmitterInput)
);

/** Each type takes only some fields: see docs/scheduler.md. */
export interface Action extends Omit<s.ActionInput, "type" | "value" | "data"> {
    type: s.ActionType;
    value?: number | readonly number[];
    /** The child of a repeat, repeat_forever, speed or ease. */
    action?: Action;
    data?: Json;
}

export type Properties = s.PropertiesInput;

type Op<Name, Fields, Needed extends keyof Fields = never> = { op: Name } & Fields & Required<Pick<Fields, Needed>>;

export type Command =
    | Op<"create", s.CreateInput>
    | Op<"set", s.SetInput, "node">
    | Op<"ensure", s.EnsureInput, "path">
    | Op<"destroy", s.DestroyInput, "node">
    | Op<"reparent", s.ReparentInput, "node" | "parent">
    | Op<"clone", s.CloneInput, "node">
    | Op<"translate", s.TranslateInput, "node" | "by">
    | Op<"rotate", s.RotateInput, "node">
    | Op<"scale", s.ScaleInput, "node" | "by">
    | Op<"set_world", s.SetWorldInput, "node">
    | Op<"look_at", s.LookAtInput, "node" | "target">
    | Op<"save_initial", s.SaveInitialInput, "node">
    | Op<"reset_to_initial", s.ResetToInitialInput, "node">
    | Op<"create_many", s.CreateManyInput>
    | Op<"set_many", s.SetManyInput, "nodes">
    | Op<"destroy_many", s.DestroyManyInput, "nodes">
    | Op<"attach", s.AttachInput, "node" | "entity">
    | Op<"set_entity", s.SetEntityInput, "value">
    | Op<"detach", s.DetachInput>
    | Op<"move_entity", s.MoveEntityInput, "to">
    | Op<"run_action", s.RunActionInput, "node" | "action">
    | Op<"stop_action", s.StopActionInput, "node" | "tag">
    | Op<"stop_all_actions", s.StopAllActionsInput, "node">
    | Op<"pause", s.PauseInput, "node">
    | Op<"resume", s.ResumeInput, "node">
    | Op<"add_clip", s.AddClipInput, "name" | "tracks">
    | Op<"remove_clip", s.RemoveClipInput, "clip">
    | Op<"play", s.PlayInput, "clip">
    | Op<"stop", s.StopInput, "clip">
    | Op<"seek", s.SeekInput, "clip">
    | Op<"add_timer", s.AddTimerInput>
    | Op<"remove_timer", s.RemoveTimerInput, "timer">
    | Op<"emit", s.EmitInput, "name">
    | Op<"set_clock", s.SetClockInput>
    | Op<"expect", s.ExpectInput, "node">
    | Op<"undo", s.UndoInput>
    | Op<"redo", s.RedoInput>
    | Op<"tie", s.TieInput, "node">;

/** One kind of command, as in `CommandOf<"set">`. */
export type CommandOf<Name extends Command["op"]> = Extract<Command, { op: Name }>;
