/** The limits of docs/limits.md that a client must keep to by itself. */
export const limits = {
    messageBytes: 128 * 2 ** 20,
    unsettledBatches: 4096,
    unsettledBytes: 256 * 2 ** 20,
    userNameBytes: 256,
    selectedNodes: 10_000,
    presenceDataBytes: 4096,
    rosterRateHz: 20,
    heartbeatMs: 5000,
    handshakeMs: 10_000,
    silenceMs: 60_000,
    /** A cluster's daemon speaks every second, so one that is silent for this long has frozen or is cut off. */
    clusterSilenceMs: 3000,
} as const;
