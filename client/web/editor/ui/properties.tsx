import { Copy, Lock, LockOpen, MousePointer2, Plus, ScanEye, Trash2, X } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { Euler, MathUtils, Quaternion } from "three";
import type { Color, Command, Entity, EntityInput, Json, SceneNode, Vec3 } from "../../src/index.js";
import { presets } from "../model/edits.js";
import type { Session } from "../model/session.js";
import { capitalised, counted, nameOf } from "../model/wording.js";
import type { Workspace } from "../model/workspace.js";
import { Clips } from "./clips.js";
import { entityFields, type FieldSpec, nodeFields } from "./field-lists.js";
import {
    ChoiceField,
    ColorField,
    type Drag,
    FlagField,
    NumberField,
    type OnEdit,
    Property,
    TextField,
    useWantedFocus,
    VectorField,
} from "./fields.js";
import { entityIcon, nodeIcon } from "./icons.js";
import { Empty, IconButton, Menu, submitting, textOf } from "./widgets.js";

interface NodeProps {
    workspace: Workspace;
    node: SceneNode;
}

/** A node can have hundreds of entities and keys. Each click on "Show more" brings this many. */
const listedAtOnce = 16;

const gestureOf = (session: Session, drag?: Drag) => drag && (drag.gesture ??= session.client.newGesture());

export function Properties({ workspace }: { workspace: Workspace }) {
    const node = workspace.session.active.value;
    if (node) return <NodePanel key={node.id} workspace={workspace} node={node} />;
    return (
        <Empty icon={MousePointer2} title="Nothing is selected">
            <p>Click something in the viewport or the outliner to see and change it.</p>
        </Empty>
    );
}

function NodePanel({ workspace, node }: NodeProps) {
    const { session, edits } = workspace;
    const [listed, setListed] = useState(listedAtOnce);
    void session.changes.value;
    const disabled = !session.mayEdit(node);
    const attach = (entity: EntityInput) => session.apply("attach that", [{ op: "attach", node: node.id, entity }]);
    const attachments = presets.slice(1).map((group) =>
        group.map(({ name, entity }) => ({
            label: name,
            icon: entityIcon(entity),
            run: () => entity && attach(entity),
        })),
    );
    return (
        <>
            <Heading workspace={workspace} node={node} />
            <fieldset class="section" aria-label="Transform" disabled={disabled}>
                <h2>Transform</h2>
                <Property label="Position">
                    <VectorField
                        label="Position"
                        value={node.position}
                        onEdit={(position, drag) => edits.set(node, { position }, gestureOf(session, drag))}
                    />
                </Property>
                <Rotation workspace={workspace} node={node} />
                <Fields
                    of={node}
                    specs={nodeFields(node)}
                    onEdit={(path, value, drag) => edits.set(node, { [path]: value }, gestureOf(session, drag))}
                />
            </fieldset>
            {node.entities.slice(0, listed).map((entity) => (
                <EntitySection key={entity.id} workspace={workspace} node={node} entity={entity} disabled={disabled} />
            ))}
            <Clips session={session} node={node} disabled={disabled} />
            <Metadata workspace={workspace} node={node} listed={listed} disabled={disabled} />
            <div class="bar row">
                <Menu label="Attach" class="filled grow" disabled={disabled} groups={attachments}>
                    <Plus /> Attach
                </Menu>
                {Math.max(node.entities.length, Object.keys(node.metadata).length) > listed && (
                    <button class="filled grow" onClick={() => setListed(listed + listedAtOnce)}>
                        Show more
                    </button>
                )}
            </div>
        </>
    );
}

function Heading({ workspace, node }: NodeProps) {
    const { session, edits } = workspace;
    const { client } = session;
    void session.changes.value;
    const Icon = nodeIcon(node);
    const nameField = useWantedFocus(workspace, "name");
    const lock = session.lockOver(node);
    const foreign = lock && lock.connection !== client.connection;
    const held = !foreign && lock?.node === node.id;
    const disabled = !session.mayEdit(node);
    const others = session.selection.value.length - 1;
    return (
        <div class="section">
            <header class="row">
                <Icon />
                <fieldset class="title grow" disabled={disabled}>
                    <TextField
                        label="Name"
                        value={node.name}
                        placeholder={nameOf(node)}
                        inputRef={nameField}
                        onEdit={(name) => edits.set(node, { name })}
                    />
                </fieldset>
                <span class="row tight">
                    <IconButton
                        icon={lock ? Lock : LockOpen}
                        label="Lock"
                        keys="L"
                        pressed={held}
                        disabled={disabled}
                        onClick={() => edits.toggleLock()}
                    />
                    <IconButton
                        icon={Copy}
                        label="Duplicate"
                        keys="Ctrl+D"
                        disabled={!session.editable.value}
                        onClick={() => edits.duplicate()}
                    />
                    <IconButton
                        icon={Trash2}
                        label="Delete"
                        keys="Delete"
                        disabled={disabled}
                        onClick={() => edits.remove()}
                    />
                </span>
            </header>
            <p class="row muted">
                <span class="clip grow" title={node.path}>
                    {node.path}
                </span>
                <span class="tag" title="The node’s id">
                    #{node.id}
                </span>
            </p>
            {others > 0 && (
                <p class="callout muted">
                    Selected with {counted(others, "other node")}. The fields below change only this one.
                </p>
            )}
            {foreign && (
                <p class="callout row" style={{ "--user": session.colorOfLock(lock) }}>
                    <span class="mark">
                        <Lock />
                    </span>
                    <span class="clip grow">Locked by {lock.user}</span>
                    {client.role === "admin" && (
                        <button
                            class="filled"
                            onClick={() => void session.attempt("break the lock", () => client.breakLock(lock.node))}
                        >
                            Break lock
                        </button>
                    )}
                </p>
            )}
        </div>
    );
}

/** In degrees. Y is applied last, so that it can make a whole turn. */
const quaternionOf = ([x, y, z]: Vec3) =>
    new Quaternion().setFromEuler(new Euler(...([x, y, z].map(MathUtils.degToRad) as [number, number, number]), "YXZ"));

function Rotation({ workspace: { session, edits }, node }: NodeProps) {
    void session.changes.value;
    // Many sets of angles give one orientation. Those that were typed stay for as long as they fit.
    const angles = useRef<Vec3>([0, 0, 0]);
    const orientation = new Quaternion(...node.orientation).normalize();
    if (quaternionOf(angles.current).angleTo(orientation) > 1e-5) {
        const { x, y, z } = new Euler().setFromQuaternion(orientation, "YXZ");
        const rounded = (radians: number) => Math.round(MathUtils.radToDeg(radians) * 100) / 100;
        angles.current = [rounded(x), rounded(y), rounded(z)];
    }
    const onEdit: OnEdit<Vec3> = (wanted, drag) => {
        const { x, y, z, w } = quaternionOf((angles.current = wanted));
        edits.set(node, { orientation: [x, y, z, w] }, gestureOf(session, drag));
    };
    return (
        <Property label="Rotation">
            <VectorField label="Rotation" value={angles.current} step={5} onEdit={onEdit} />
        </Property>
    );
}

interface FieldsProps {
    of: object;
    specs: readonly (FieldSpec | false)[];
    onEdit: (path: string, value: unknown, drag?: Drag) => void;
}

function Fields({ of, specs, onEdit }: FieldsProps) {
    const [unfolded, setUnfolded] = useState(false);
    const input = ({ path, label, choices, rare, ...range }: FieldSpec) => {
        const value = path.split(".").reduce<unknown>((part, key) => (part as Record<string, unknown>)[key], of);
        const common = { label, onEdit: (next: unknown, drag?: Drag) => onEdit(path, next, drag) };
        if (typeof value === "boolean") return <FlagField {...common} value={value} />;
        if (typeof value === "number") return <NumberField {...common} {...range} value={value} />;
        if (typeof value === "string") return <ChoiceField {...common} value={value} choices={choices ?? []} />;
        if (path.includes("color")) return <ColorField {...common} value={value as Color} />;
        return <VectorField {...common} {...range} value={value as number[]} />;
    };
    const rows = (rare: boolean) =>
        specs.flatMap((spec) =>
            spec && !!spec.rare === rare ? (
                <Property key={spec.path} label={spec.label}>
                    {input(spec)}
                </Property>
            ) : (
                []
            ),
        );
    return (
        <>
            {rows(false)}
            {specs.some((spec) => spec && spec.rare) && (
                <details onToggle={(event) => setUnfolded(event.currentTarget.open)}>
                    <summary>More</summary>
                    {unfolded && rows(true)}
                </details>
            )}
        </>
    );
}

function EntitySection({
    workspace: { session, viewport },
    node,
    entity,
    disabled,
}: NodeProps & { entity: Entity; disabled: boolean }) {
    const Icon = entityIcon(entity);
    const title = entity.type === "emitter" ? "Particles" : capitalised(entity.type);
    const onEdit = (path: string, part: unknown, drag?: Drag) => {
        const fields = path.split(".").reduceRight<unknown>((inner, key) => ({ [key]: inner }), part) as object;
        const command: Command = {
            op: "set_entity",
            node: node.id,
            entity: entity.id,
            value: { type: entity.type, ...fields },
            fields: [path],
        };
        void session.apply(`change “${nameOf(node)}”`, [command], { gesture: gestureOf(session, drag) });
    };
    const extras =
        entity.type !== "mesh"
            ? []
            : [
                  entity.geometry && "Own geometry",
                  entity.material.surface && "Surface",
                  entity.instances && "Instances",
                  entity.joints.length > 0 && counted(entity.joints.length, "joint"),
                  entity.morph_weights.length > 0 && counted(entity.morph_weights.length, "morph"),
              ].filter(Boolean);
    return (
        <section class="section" aria-label={title}>
            <header class="row">
                <Icon />
                <h2>{title}</h2>
                <span class="muted clip grow">{entity.name}</span>
                {entity.type === "camera" && (
                    <IconButton
                        icon={ScanEye}
                        label="Look through it"
                        onClick={() =>
                            viewport.lookThrough(node, entity.projection === "perspective" ? entity.fov_y : undefined)
                        }
                    />
                )}
                <IconButton
                    icon={X}
                    label={`Remove the ${title.toLowerCase()}`}
                    disabled={disabled}
                    onClick={() => session.apply("remove that", [{ op: "detach", node: node.id, entity: entity.id }])}
                />
            </header>
            {extras.length > 0 && <p class="muted">{extras.join(" · ")}</p>}
            <fieldset disabled={disabled}>
                <Fields of={entity} specs={entityFields(entity)} onEdit={onEdit} />
            </fieldset>
        </section>
    );
}

/** What is not JSON is a string, so that plain words need no quotes. */
function parsedValue(text: string): Json {
    try {
        return JSON.parse(text) as Json;
    } catch {
        return text;
    }
}

const shownValue = (value: Json) =>
    typeof value === "string" && parsedValue(value) === value ? value : JSON.stringify(value);

function Metadata({
    workspace: { session, edits },
    node,
    listed,
    disabled,
}: NodeProps & { listed: number; disabled: boolean }) {
    void session.changes.value;
    const form = useRef<HTMLFormElement>(null);
    const set = (key: string, value: Json) => edits.set(node, { metadata: { [key]: value } });
    const add = (fields: FormData) => {
        set(textOf(fields, "key"), parsedValue(textOf(fields, "value")));
        form.current?.reset();
    };
    return (
        <fieldset class="section" aria-label="Metadata" disabled={disabled}>
            <h2>Metadata</h2>
            {Object.entries(node.metadata)
                .slice(0, listed)
                .map(([key, value]) => (
                    <Property key={key} label={key}>
                        <TextField
                            label={`Value of ${key}`}
                            value={shownValue(value)}
                            onEdit={(text) => set(key, parsedValue(text))}
                        />
                        <IconButton icon={X} label={`Remove ${key}`} onClick={() => set(key, null)} />
                    </Property>
                ))}
            <form ref={form} class="property" onSubmit={submitting(add)}>
                <input name="key" aria-label="New key" placeholder="Key" autocomplete="off" required />
                <div class="row">
                    <input name="value" aria-label="New value" placeholder="Value" autocomplete="off" />
                    <button class="icon" aria-label="Add the key" title="Add the key">
                        <Plus />
                    </button>
                </div>
            </form>
        </fieldset>
    );
}
