// For testing, in Node, a program that speaks to Diorama. docs/testkit.md is the guide.
export { Daemon, type DaemonOptions, type FaultCounts, type HashedView } from "./daemon.js";
export { viewHash } from "./hash.js";
