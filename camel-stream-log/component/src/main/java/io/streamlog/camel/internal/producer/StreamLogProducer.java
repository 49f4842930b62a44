package io.streamlog.camel.internal.producer;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Message;
import io.streamlog.Receipt;
import io.streamlog.StreamLog;
import io.streamlog.StreamWriter;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.streams.Claim;
import io.streamlog.camel.internal.streams.OpenStream;
import io.streamlog.camel.internal.streams.Shutdown;
import io.streamlog.camel.internal.streams.StreamReference;
import java.io.IOException;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.support.DefaultAsyncProducer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends each exchange's message on the caller's thread. Thread-safe. */
public final class StreamLogProducer extends DefaultAsyncProducer {
    private static final Logger LOG = LoggerFactory.getLogger(StreamLogProducer.class);

    // Allocated in advance, because Camel allocates to wrap an Error. It is shared, so it takes no suppressed ones.
    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final Exception OUT_OF_MEMORY =
            new Exception("The send failed, and there was no heap left to say why.", null, false, false) {};

    /** A writer with its stream, which is replaced when the component restarts. */
    private record SharedWriter(StreamLog log, StreamWriter writer) {}

    private final StreamReference reference;
    private final MessageMapper mapper;
    private final Object writerLock = new Object();
    private volatile @Nullable Claim claim;
    private volatile @Nullable SharedWriter shared;

    public StreamLogProducer(Endpoint endpoint, StreamReference reference, HeaderRule headerRule) {
        super(endpoint);
        this.reference = reference;
        this.mapper = new MessageMapper(
                reference.name(), headerRule, reference.streams().headerWarnings());
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        try {
            Receipt receipt = send(exchange);
            exchange.getMessage().setHeader(StreamLogConstants.OFFSET, receipt.offset());
            exchange.getMessage().setHeader(StreamLogConstants.TIMESTAMP, receipt.timestamp());
        } catch (IOException | InvalidPayloadException | RuntimeException | Error e) {
            // Camel would let an Error through and later continue the route as if the send had succeeded.
            fail(exchange, e);
        }
        callback.done(true);
        return true;
    }

    private static void fail(Exchange exchange, Throwable cause) {
        try {
            exchange.setException(cause);
        } catch (OutOfMemoryError e) {
            exchange.setException(OUT_OF_MEMORY);
        }
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        Claim started = reference.use();
        claim = started;
        try {
            sharedWriter(started.open().log());
        } catch (DiskFailedException | DiskFullException e) {
            LOG.warn("Stream '{}' cannot be written yet; each send tries again. {}", reference.name(), e.getMessage());
        }
    }

    @Override
    protected void doStop() throws Exception {
        Claim stopped = claim;
        claim = null;
        closeSharedWriter();
        if (stopped != null) {
            stopped.close();
        }
        super.doStop();
    }

    // The cache behind toD stops a producer that it evicts even while other threads send through it. Those sends must
    // succeed all the same, and do so with a writer of their own.
    private Receipt send(Exchange exchange) throws IOException, InvalidPayloadException {
        Claim held = claim;
        if (held == null) {
            try (Claim brief = reference.use()) {
                OpenStream stream = brief.open();
                return appendAlone(stream.log(), mapper.toMessage(exchange, stream.settings()), exchange);
            }
        }
        OpenStream stream = held.open();
        Message message = mapper.toMessage(exchange, stream.settings());
        StreamWriter writer = stream.mayBlock() ? null : sharedWriter(stream.log());
        if (writer != null) {
            try {
                return writer.append(message);
            } catch (IllegalStateException e) {
                if (claim == held) {
                    throw e;
                }
            }
        }
        return appendAlone(stream.log(), message, exchange);
    }

    /** Appends through a writer of this send's own, so that a stopping route ends no other route's blocked sends. */
    private Receipt appendAlone(StreamLog log, Message message, Exchange exchange) {
        Shutdown shutdown = reference.streams().shutdown();
        try (StreamWriter writer = log.writer()) {
            shutdown.watch(writer, exchange);
            try {
                return writer.append(message);
            } finally {
                shutdown.forget(writer);
            }
        }
    }

    /** Returns null once the producer is stopped. */
    private @Nullable StreamWriter sharedWriter(StreamLog log) {
        SharedWriter current = shared;
        if (current != null && current.log() == log) {
            return current.writer();
        }
        synchronized (writerLock) {
            if (claim == null) {
                return null;
            }
            current = shared;
            if (current == null || current.log() != log) {
                closeSharedWriter();
                current = new SharedWriter(log, log.writer());
                // It can block after all if another CamelContext states that for the stream.
                reference.streams().shutdown().watch(current.writer());
                shared = current;
            }
            return current.writer();
        }
    }

    private void closeSharedWriter() {
        synchronized (writerLock) {
            SharedWriter current = shared;
            shared = null;
            if (current != null) {
                reference.streams().shutdown().forget(current.writer());
                current.writer().close();
            }
        }
    }
}
