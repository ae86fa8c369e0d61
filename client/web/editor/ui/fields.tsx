// The inputs of the property panel. What is being typed is never overwritten by a change from elsewhere.
import { ChevronsLeftRight } from "lucide-preact";
import type { ComponentChildren, Ref } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Color } from "../../src/index.js";
import { fromHex, toHex } from "../model/people.js";
import { capitalised } from "../model/wording.js";
import type { Workspace } from "../model/workspace.js";

/** The steps of one drag all come with the same `drag`, and so become one step to undo. */
export type OnEdit<Value> = (value: Value, drag?: Drag) => void;

export interface Drag {
    gesture?: number;
}

export interface Range {
    /** What an arrow key adds, and ten pixels of a drag. */
    readonly step?: number;
    readonly min?: number;
    readonly max?: number;
    readonly whole?: boolean;
}

export function useWantedFocus({ wantedField }: Workspace, field: "search" | "name") {
    const input = useRef<HTMLInputElement>(null);
    const wanted = wantedField.value === field;
    useLayoutEffect(() => {
        if (!wanted) return;
        input.current?.focus();
        input.current?.select();
        wantedField.value = undefined;
    }, [wanted]);
    return input;
}

export function Property({ label, children }: { label: string; children: ComponentChildren }) {
    return (
        <div class="property">
            <span class="clip" title={label}>
                {label}
            </span>
            <div class="row">{children}</div>
        </div>
    );
}

interface TextProps {
    label: string;
    value: string;
    placeholder?: string;
    inputRef?: Ref<HTMLInputElement>;
    onEdit: (text: string) => void;
    /** For the up and down keys, with the text as it stands. */
    onStep?: (text: string, steps: number) => void;
}

/** Enter or leaving the field makes the edit, and Escape drops it. */
export function TextField({ label, value, placeholder, inputRef, onEdit, onStep }: TextProps) {
    // It stands still while the field has the focus, since a new value would clear the selection of its text.
    const [draft, setDraft] = useState<string>();
    const typed = useRef(false);
    const onKeyDown = (event: KeyboardEvent) => {
        const input = event.target as HTMLInputElement;
        const steps = onStep && { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!steps && (event.isComposing || !["Enter", "Escape"].includes(event.key))) return;
        event.preventDefault();
        typed.current &&= event.key === "Enter";
        setDraft(undefined);
        if (steps) onStep(input.value, steps * (event.shiftKey ? 10 : 1));
        else input.blur();
    };
    return (
        <input
            ref={inputRef}
            aria-label={label}
            value={draft ?? value}
            placeholder={placeholder}
            spellcheck={false}
            autocomplete="off"
            onFocus={({ currentTarget }) => {
                setDraft(value);
                currentTarget.select();
            }}
            onInput={({ currentTarget }) => {
                typed.current = true;
                setDraft(currentTarget.value);
            }}
            onBlur={({ currentTarget }) => {
                if (typed.current && currentTarget.value !== value) onEdit(currentTarget.value);
                typed.current = false;
                setDraft(undefined);
            }}
            onKeyDown={onKeyDown}
        />
    );
}

/** Short, but never zero for a value that is only small. */
function formatted(value: number): string {
    const size = Math.abs(value);
    return String(size < 1e-6 ? 0 : size < 1 ? Number(value.toPrecision(3)) : Number(value.toFixed(3)));
}

interface NumberProps extends Range {
    label: string;
    /** The letter on its grip. */
    grip?: string;
    value: number;
    onEdit: OnEdit<number>;
}

export function NumberField({
    label,
    grip,
    value,
    step = 0.1,
    min = -Infinity,
    max = Infinity,
    whole,
    onEdit,
}: NumberProps) {
    const drag = useRef<Drag & { x: number; from: number }>(null);
    const edit = (wanted: number, during?: Drag) => {
        const bounded = Math.min(Math.max(whole ? Math.round(wanted) : Number(wanted.toPrecision(12)), min), max);
        if (Number.isFinite(wanted) && bounded !== value) onEdit(bounded, during);
    };
    const parsed = (text: string) => (text.trim() ? Number(text.replace(",", ".")) : NaN);
    return (
        <span class="field">
            <span
                class="grip"
                data-axis={grip}
                aria-hidden="true"
                onPointerDown={(event) => {
                    if (event.currentTarget.closest("fieldset:disabled")) return;
                    event.currentTarget.setPointerCapture(event.pointerId);
                    drag.current = { x: event.clientX, from: value };
                }}
                onPointerMove={({ clientX }) =>
                    drag.current &&
                    edit(drag.current.from + (Math.round(clientX - drag.current.x) * step) / 10, drag.current)
                }
                onLostPointerCapture={() => (drag.current = null)}
            >
                {grip ?? <ChevronsLeftRight />}
            </span>
            <TextField
                label={label}
                value={formatted(value)}
                onEdit={(text) => edit(parsed(text))}
                onStep={(text, steps) => edit(parsed(text) + steps * step)}
            />
        </span>
    );
}

interface VectorProps<Vector> extends Range {
    label: string;
    value: Vector;
    onEdit: OnEdit<Vector>;
}

export function VectorField<Vector extends readonly number[]>({ label, value, onEdit, ...range }: VectorProps<Vector>) {
    const withPart = (axis: number, part: number) =>
        Object.assign([...value], { [axis]: part }) as readonly number[] as Vector;
    return (
        <>
            {value.map((part, axis) => (
                <NumberField
                    key={axis}
                    {...range}
                    label={`${label} ${"XYZ"[axis]}`}
                    grip={"XYZ"[axis]}
                    value={part}
                    onEdit={(next, drag) => onEdit(withPart(axis, next), drag)}
                />
            ))}
        </>
    );
}

export function ColorField({ label, value, onEdit }: { label: string; value: Color; onEdit: OnEdit<Color> }) {
    const drag = useRef<Drag>({});
    return (
        <>
            <input
                type="color"
                aria-label={label}
                value={toHex(value)}
                onInput={(event) => onEdit(fromHex(event.currentTarget.value, value[3]), drag.current)}
                onChange={() => (drag.current = {})}
            />
            <NumberField
                label={`${label} alpha`}
                grip="A"
                value={value[3]}
                step={0.05}
                min={0}
                max={1}
                onEdit={(alpha, during) => onEdit([value[0], value[1], value[2], alpha], during)}
            />
        </>
    );
}

export function FlagField({ label, value, onEdit }: { label: string; value: boolean; onEdit: OnEdit<boolean> }) {
    return (
        <input
            type="checkbox"
            aria-label={label}
            checked={value}
            onChange={(event) => onEdit(event.currentTarget.checked)}
        />
    );
}

export function ChoiceField({
    label,
    value,
    choices,
    onEdit,
}: {
    label: string;
    value: string;
    choices: readonly string[];
    onEdit: OnEdit<string>;
}) {
    return (
        <select aria-label={label} value={value} onChange={(event) => onEdit(event.currentTarget.value)}>
            {[...new Set([...choices, value])].map((choice) => (
                <option key={choice} value={choice}>
                    {capitalised(choice)}
                </option>
            ))}
        </select>
    );
}
