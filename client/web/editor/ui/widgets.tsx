// The small parts that every panel uses.
import { CircleAlert, Info, type LucideIcon, X } from "lucide-preact";
import { type ComponentChildren, Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { spelled } from "../model/keys.js";
import { dismiss, notices } from "../model/notices.js";

interface IconButtonProps {
    icon: LucideIcon;
    label: string;
    keys?: string;
    pressed?: boolean;
    disabled?: boolean;
    onClick: () => unknown;
}

export function IconButton({ icon: Icon, label, keys, pressed, disabled, onClick }: IconButtonProps) {
    const title = keys ? `${label} (${spelled(keys)})` : label;
    return (
        <button
            type="button"
            class="icon"
            aria-label={label}
            aria-pressed={pressed}
            title={title}
            disabled={disabled}
            onClick={() => onClick()}
        >
            <Icon />
        </button>
    );
}

export function Empty({
    icon: Icon,
    title,
    children,
}: {
    icon: LucideIcon;
    title: string;
    children?: ComponentChildren;
}) {
    return (
        <div class="empty">
            <Icon />
            <h3>{title}</h3>
            {children}
        </div>
    );
}

export interface MenuItem {
    readonly label: string;
    readonly icon: LucideIcon;
    readonly run: () => unknown;
}

interface MenuProps {
    label: string;
    class?: string;
    disabled?: boolean;
    groups: readonly (readonly MenuItem[])[];
    children: ComponentChildren;
}

/** A button that opens a menu. */
export function Menu({ label, class: look, disabled, groups, children }: MenuProps) {
    const [open, setOpen] = useState(false);
    const button = useRef<HTMLButtonElement>(null);
    const menu = useRef<HTMLDivElement>(null);
    const items = () => [...(menu.current?.querySelectorAll("button") ?? [])];
    const close = () => {
        setOpen(false);
        button.current?.focus();
    };

    useLayoutEffect(() => {
        if (!button.current || !menu.current) return;
        const { left, top, bottom } = button.current.getBoundingClientRect();
        const { offsetWidth, offsetHeight, style } = menu.current;
        style.left = `${Math.min(left, innerWidth - offsetWidth - 8)}px`;
        style.top = `${bottom + offsetHeight + 12 < innerHeight ? bottom + 4 : Math.max(top - offsetHeight - 4, 8)}px`;
        style.maxHeight = `${innerHeight - 16}px`;
        items()[0]?.focus();
    }, [open]);

    const onKeyDown = (event: KeyboardEvent) => {
        const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (step)
            items()
                .at((items().findIndex((item) => item === event.target) + step) % items().length)
                ?.focus();
        else if (event.key === "Escape") close();
        else return;
        event.preventDefault();
    };
    const onFocusOut = ({ relatedTarget }: FocusEvent) => {
        if (relatedTarget !== button.current && !menu.current?.contains(relatedTarget as Node)) setOpen(false);
    };
    return (
        <>
            <button
                ref={button}
                class={look}
                aria-label={label}
                title={label}
                aria-haspopup="menu"
                aria-expanded={open}
                disabled={disabled}
                onClick={() => setOpen(!open)}
            >
                {children}
            </button>
            {open && (
                // A press must not move the focus, which in Safari would leave the menu and close it.
                <div
                    ref={menu}
                    class="menu"
                    role="menu"
                    aria-label={label}
                    onKeyDown={onKeyDown}
                    onFocusOut={onFocusOut}
                    onMouseDown={(event) => event.preventDefault()}
                >
                    {groups.map((group, index) => (
                        <Fragment key={index}>
                            {index > 0 && <hr />}
                            {group.map(({ label, icon: Icon, run }) => (
                                <button
                                    key={label}
                                    role="menuitem"
                                    tabIndex={-1}
                                    onPointerEnter={(event) => event.currentTarget.focus()}
                                    onClick={() => {
                                        close();
                                        run();
                                    }}
                                >
                                    <Icon /> {label}
                                </button>
                            ))}
                        </Fragment>
                    ))}
                </div>
            )}
        </>
    );
}

interface DialogProps {
    title: string;
    wide?: boolean;
    onClose: () => void;
    /** With these, it is a form with that button. */
    action?: string;
    onSubmit?: (fields: FormData) => unknown;
    children: ComponentChildren;
}

export function Dialog({ title, wide, onClose, action, onSubmit, children }: DialogProps) {
    const dialog = useRef<HTMLDialogElement>(null);
    const close = () => dialog.current?.close();
    useLayoutEffect(() => {
        dialog.current?.showModal();
        dialog.current?.querySelector("input")?.select();
        dialog.current?.querySelector("input")?.focus();
    }, []);
    return (
        <dialog ref={dialog} class={wide ? "wide" : ""} aria-label={title} onClose={onClose}>
            <form
                class="stack"
                onSubmit={submitting((fields) => {
                    close();
                    onSubmit?.(fields);
                })}
            >
                <header class="row">
                    <h2 class="grow">{title}</h2>
                    <IconButton icon={X} label="Close" onClick={close} />
                </header>
                {children}
                {action && (
                    <div class="row end">
                        <button type="button" onClick={close}>
                            Cancel
                        </button>
                        <button class="primary">{action}</button>
                    </div>
                )}
            </form>
        </dialog>
    );
}

/** A form's handler, which keeps the browser from leaving the page. */
export function submitting(handle: (fields: FormData) => unknown) {
    return (event: Event) => {
        event.preventDefault();
        handle(new FormData(event.currentTarget as HTMLFormElement));
    };
}

export const textOf = (fields: FormData, name: string) => (fields.get(name) as string).trim();

export function Notices() {
    return (
        <div class="notices" aria-live="polite">
            {notices.value.map((notice) => (
                <div key={notice.text} class="notice row" role={notice.failure ? "alert" : "status"}>
                    {notice.failure ? <CircleAlert /> : <Info />}
                    <p class="grow">{notice.text}</p>
                    <IconButton icon={X} label="Dismiss" onClick={() => dismiss(notice)} />
                </div>
            ))}
        </div>
    );
}
