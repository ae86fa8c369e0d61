// What the entity commands do to a replica.
import { isObject } from "../codec/checks.js";
import { spelledFields } from "../codec/spelling.js";
import { asReceived } from "../codec/writer.js";
import type { CommandOf, Entity, EntityInput } from "../commands.js";
import { DioramaError } from "../errors.js";
import type { Node } from "../replica/node.js";
import type { Tree } from "../replica/tree.js";
import type { Ref } from "../values.js";

const complete = (entity: EntityInput) => asReceived("Entity", entity) as Entity;

function findEntity(tree: Tree, { node, entity }: { node?: Ref; entity?: Ref }): [Node, Entity] {
    const fits = ({ id, name }: Entity) => entity === undefined || entity === id || entity === name;
    const holders = node !== undefined ? [tree.get(node)] : typeof entity === "number" ? tree.byId.values() : [];
    for (const holder of holders) {
        const [found, other] = holder.entities.filter(fits);
        if (found && !other) return [holder, found];
    }
    throw new DioramaError("not_found", "no one entity fits");
}

/** A copy of `into`, with the value at a path such as ["material", "color"] taken from `from`. */
function withField(into: unknown, from: unknown, [key, ...deeper]: string[]): unknown {
    if (key === undefined) return from;
    if (!isObject(into) || !isObject(from)) throw new DioramaError("invalid_argument", "the entity has no such field");
    return { ...into, [key]: withField(into[key], from[key], deeper) };
}

function replace(tree: Tree, node: Node, old: Entity, entity: Entity): void {
    tree.set(node, { entities: node.entities.map((other) => (other === old ? entity : other)) });
}

export function attach(tree: Tree, command: CommandOf<"attach">): void {
    const node = tree.get(command.node);
    let entity = complete(command.entity);
    if (entity.type === "emitter") entity = { ...entity, started_at: tree.clock.time };
    const namesake = node.entities.find(({ name }) => name !== "" && name === entity.name);
    if (namesake) replace(tree, node, namesake, { ...entity, id: namesake.id });
    else if (entity.id !== 0) tree.set(node, { entities: [...node.entities, entity] });
}

export function setEntity(tree: Tree, command: CommandOf<"set_entity">): void {
    const [node, old] = findEntity(tree, command);
    if (command.value.type !== old.type) throw new DioramaError("invalid_argument", "the entity is of another type");
    const value = complete(command.value);
    const paths = command.fields ?? spelledFields(command.value);
    const changed = paths.reduce<unknown>(
        (entity, path) => withField(entity, value, path.split(".")),
        paths.length > 0 ? old : { ...value, name: old.name },
    );
    const clock = old.type === "emitter" && { started_at: old.started_at, paused_at: old.paused_at };
    replace(tree, node, old, complete({ ...(changed as Entity), ...clock, id: old.id }));
}

export function detach(tree: Tree, command: { node?: Ref; entity?: Ref }): Entity {
    const [node, entity] = findEntity(tree, command);
    tree.set(node, { entities: node.entities.filter((other) => other !== entity) });
    return entity;
}

export function moveEntity(tree: Tree, command: CommandOf<"move_entity">): void {
    const entity = detach(tree, command);
    const target = tree.get(command.to);
    tree.set(target, { entities: [...target.entities, entity] });
}
