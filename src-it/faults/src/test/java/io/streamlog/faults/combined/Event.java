package io.streamlog.faults.combined;

/** What the application reports. A line has the event, an order's number, its offset and its message id. */
enum Event {
    STARTED,
    /** The send that begins with this order was acknowledged, and stored. */
    SENT,
    /** The same, as a duplicate. */
    RESENT,
    /** The relay has the order, and is about to send it to the archive. */
    RELAYING,
    /** The relay's send was a duplicate. */
    RELAYED_AGAIN,
    SHIPPED,
    /** Shipping succeeded after a failure or a crash. */
    SHIPPED_LATE,
    /** The archive's consumer has the order. */
    MIRRORED,
    /** A consumer got other content than was sent. */
    GARBLED,
    /** A consumer was told of a gap. */
    SKIPPED,
    /** The heap is free again. */
    SURVIVED,
    /** A sender has made its last send. */
    FINISHED
}
