package io.streamlog;

/** What a subscription does with a delivery that failed. */
public enum OnError {
    /** Deliver it again after a delay, and hold the position. */
    RETRY,
    /** Count it as acknowledged, with a warning. */
    SKIP,
    /** Stop, and hold the position. */
    STOP
}
