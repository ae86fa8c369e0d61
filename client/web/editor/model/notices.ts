// The short messages at the foot of the page.
import { signal } from "@preact/signals";

export interface Notice {
    readonly text: string;
    readonly failure: boolean;
}

const mostNotices = 3;
const shownMs = { news: 4000, failure: 10_000 };

export const notices = signal<readonly Notice[]>([]);

export function dismiss(notice: Notice): void {
    notices.value = notices.value.filter((other) => other !== notice);
}

/** The same text replaces itself, since each step of a drag can be refused. */
export function notify(text: string, kind: keyof typeof shownMs = "news"): void {
    const notice = { text, failure: kind === "failure" };
    notices.value = [...notices.value.filter((other) => other.text !== text), notice].slice(-mostNotices);
    setTimeout(() => dismiss(notice), shownMs[kind]);
}
