package io.streamlog.camel.internal.producer;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Message;
import io.streamlog.OnFull;
import io.streamlog.SendResult;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import io.streamlog.StreamWriter;
import io.streamlog.camel.StreamLogConstants;
import io.streamlog.camel.internal.format.BodyFormat;
import io.streamlog.camel.internal.options.ProducerConfig;
import io.streamlog.camel.internal.streams.Continuations;
import io.streamlog.camel.internal.streams.ShutdownTracker;
import io.streamlog.camel.internal.streams.StreamReference.Lease;
import io.streamlog.camel.internal.streams.StreamSpec;
import io.streamlog.internal.client.DefaultStreamLog;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.support.DefaultAsyncProducer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends each exchange's message on the caller's thread, which waits for the result unless {@code synchronous=false}. Thread-safe. */
public final class StreamLogProducer extends DefaultAsyncProducer {
    private static final Logger LOG = LoggerFactory.getLogger(StreamLogProducer.class);

    // Allocated in advance, because Camel allocates to wrap an Error. Shared, so suppression is disabled.
    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final Exception OUT_OF_MEMORY =
            new Exception("The send failed, and there was no heap left to say why.", null, false, false) {};

    /** A writer with its stream, which is replaced when the component restarts. */
    private record SharedWriter(StreamLog log, StreamWriter writer) {}

    private final StreamSpec spec;
    private final MessageMapper mapper;
    private final @Nullable DedupHeader dedup;
    private final @Nullable BatchMapper batches;
    private final @Nullable BodyFormat format;
    private final boolean synchronous;
    private final boolean setsSync;
    private final Object writerLock = new Object();
    private volatile @Nullable Lease lease;
    private volatile @Nullable SharedWriter shared;

    public StreamLogProducer(
            Endpoint endpoint,
            StreamSpec spec,
            ProducerConfig config,
            StoredHeaderFilter storedHeaderFilter,
            @Nullable BodyFormat format) {
        super(endpoint);
        this.spec = spec;
        this.format = format;
        this.mapper = new MessageMapper(
                spec.name(), storedHeaderFilter, spec.streams().headerWarnings(), format);
        this.dedup = config.dedupHeader() == null ? null : new DedupHeader(endpoint, spec, config.dedupHeader());
        this.setsSync = spec.settings().stated().containsKey("sync");
        this.batches = config.batch() ? new BatchMapper(mapper, dedup) : null;
        this.synchronous = config.synchronous();
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        // A transaction belongs to its thread.
        if (!synchronous && !exchange.isTransacted()) {
            return processWithoutWaiting(exchange, callback);
        }
        sendAndReport(exchange, null);
        callback.done(true);
        return true;
    }

    private boolean processWithoutWaiting(Exchange exchange, AsyncCallback callback) {
        Continuations continuations = spec.streams().continuations();
        AtomicReference<@Nullable Supplier<SendResult>> started = new AtomicReference<>();
        sendAndReport(exchange, started);
        Supplier<SendResult> acknowledgement = started.get();
        if (acknowledgement == null && continuations.isCaughtUp()) {
            callback.done(true);
            return true;
        }
        // A send that had to wait is done by now, but its route must not overtake those of earlier ones.
        continuations.add(() -> {
            try {
                if (acknowledgement != null) {
                    report(acknowledgement.get(), exchange);
                }
            } catch (RuntimeException | Error e) {
                fail(exchange, e);
            }
            callback.done(false);
        });
        return false;
    }

    /** Given {@code started}, it may leave there what waits for the result, and then reports nothing yet. */
    private void sendAndReport(Exchange exchange, @Nullable AtomicReference<@Nullable Supplier<SendResult>> started) {
        try {
            // An earlier send's answer must not pass for this one's, even if this one fails.
            exchange.getMessage().removeHeader(StreamLogConstants.DUPLICATE);
            SendResult result = send(
                    exchange,
                    started == null ? Send.Single::new : message -> new Send.Pipelined(message, started::set));
            if (started == null || started.get() == null) {
                report(result, exchange);
            }
        } catch (StreamLockedException e) {
            fail(exchange, e);
            spec.streams().awaitedWriters().add(spec);
        } catch (IOException | InvalidPayloadException | RuntimeException | Error e) {
            // Camel would let an Error through and later continue the route as if the send had succeeded.
            fail(exchange, e);
        }
    }

    private void report(@Nullable SendResult result, Exchange exchange) {
        SingleUseBodies.forgetReplacement(exchange);
        Map<String, Object> headers = exchange.getMessage().getHeaders();
        if (result == null) {
            headers.remove(StreamLogConstants.PARTITION);
            headers.remove(StreamLogConstants.OFFSET);
            headers.remove(StreamLogConstants.TIMESTAMP);
        } else {
            headers.put(StreamLogConstants.PARTITION, result.partition());
            headers.put(StreamLogConstants.OFFSET, result.offset());
            headers.put(StreamLogConstants.TIMESTAMP, result.timestamp());
        }
        if (dedup != null) {
            headers.put(StreamLogConstants.DUPLICATE, result != null && result.duplicate());
        }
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
        Lease started = acquire();
        lease = started;
        try {
            sharedWriter(started.open());
        } catch (DiskFailedException | DiskFullException | BrokerUnavailableException e) {
            LOG.warn("Stream '{}' cannot be written yet; each send tries again. {}", spec.name(), e.getMessage());
        } catch (StreamLockedException e) {
            spec.streams().awaitedWriters().add(spec);
            throw e;
        }
    }

    @Override
    protected void doStop() throws Exception {
        Lease stopped = lease;
        lease = null;
        closeSharedWriter();
        if (stopped != null) {
            release(stopped);
        }
        super.doStop();
    }

    private Lease acquire() {
        Lease acquired = spec.acquire();
        try {
            if (format != null) {
                format.acquire();
            }
            return acquired;
        } catch (RuntimeException | Error e) {
            acquired.close();
            throw e;
        }
    }

    private void release(Lease acquired) {
        try (acquired) {
            if (format != null) {
                format.release();
            }
        }
    }

    // The cache behind toD stops a producer that it evicts even while other threads send through it. Those sends must
    // succeed all the same, and do so with a writer of their own.
    private @Nullable SendResult send(Exchange exchange, Function<Message, Send> single)
            throws IOException, InvalidPayloadException {
        Lease held = lease;
        if (held == null) {
            Lease temporary = acquire();
            try {
                DefaultStreamLog stream = temporary.open();
                return appendWithOwnWriter(stream, toSend(exchange, stream.settings(), Send.Single::new), exchange);
            } finally {
                release(temporary);
            }
        }
        DefaultStreamLog stream = held.open();
        StreamSettings settings = stream.settings();
        Send send = toSend(exchange, settings, single);
        boolean mayBlock = settings.onLimit() == OnFull.BLOCK || settings.onDiskFull() == OnFull.BLOCK;
        // A writer reports a loss to only one flush, so senders that flush cannot share one.
        StreamWriter writer = mayBlock || mustFlush(exchange) ? null : sharedWriter(stream);
        if (writer != null) {
            try {
                return append(writer, send, exchange);
            } catch (IllegalStateException e) {
                if (lease == held) {
                    throw e;
                }
            }
        }
        return appendWithOwnWriter(stream, send, exchange);
    }

    private Send toSend(Exchange exchange, StreamSettings settings, Function<Message, Send> single)
            throws IOException, InvalidPayloadException {
        Object original = SingleUseBodies.restoreReplacement(exchange);
        try {
            return batches != null ? batches.toBatch(exchange, settings) : single.apply(toMessage(exchange, settings));
        } finally {
            SingleUseBodies.rememberReplacement(exchange, original);
        }
    }

    private Message toMessage(Exchange exchange, StreamSettings settings) throws IOException, InvalidPayloadException {
        Message message = mapper.toMessage(exchange, settings);
        if (dedup != null) {
            message = message.withDedupId(dedup.idOf(exchange));
            if (message.dedupId() == null) {
                dedup.noteMissing();
            }
        }
        return message;
    }

    /** Appends through a writer of this send's own, so that a stopping route ends no other route's blocked sends. */
    private @Nullable SendResult appendWithOwnWriter(StreamLog log, Send send, Exchange exchange) {
        ShutdownTracker shutdown = spec.streams().shutdown();
        try (StreamWriter writer = log.writer()) {
            shutdown.watch(writer, exchange);
            try {
                SendResult result = append(writer, send, exchange);
                if (mustFlush(exchange)) {
                    writer.flush();
                }
                return result;
            } finally {
                shutdown.forget(writer);
            }
        }
    }

    /** The source's position can reach the disk as soon as the exchange is done, so its message must be there first. */
    private boolean mustFlush(Exchange exchange) {
        return dedup != null && !setsSync && dedup.isRelayed(exchange);
    }

    private @Nullable SendResult append(StreamWriter writer, Send send, Exchange exchange) {
        SendResult result = append(writer, send);
        if (dedup != null) {
            dedup.checkUnshared(send, exchange);
        }
        return result;
    }

    private static @Nullable SendResult append(StreamWriter writer, Send send) {
        try {
            return send.to(writer);
        } catch (IllegalArgumentException e) {
            if (send.messages().stream().allMatch(message -> Message.isStorable(message.body()))) {
                throw e;
            }
            throw new IllegalArgumentException(
                    e.getMessage() + " To have the endpoint marshal it, add an option such as data-format=jackson.",
                    e.getCause());
        }
    }

    /** Returns null once the producer is stopped. */
    private @Nullable StreamWriter sharedWriter(StreamLog log) {
        SharedWriter current = shared;
        if (current != null && current.log().equals(log)) {
            return current.writer();
        }
        synchronized (writerLock) {
            if (lease == null) {
                return null;
            }
            current = shared;
            if (current == null || !current.log().equals(log)) {
                closeSharedWriter();
                current = new SharedWriter(log, log.writer());
                // Its sends can still wait: for a repair, or if another endpoint has just set on-limit=block.
                spec.streams().shutdown().watch(current.writer(), null);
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
                spec.streams().shutdown().forget(current.writer());
                current.writer().close();
            }
        }
    }
}
