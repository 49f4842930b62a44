package io.streamlog.faults.child;

import static io.streamlog.faults.rig.Waiting.PATIENCE;
import static io.streamlog.faults.rig.Waiting.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Delivery;
import io.streamlog.Progress;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.faults.rig.ManualClock;
import io.streamlog.faults.rig.Payloads;
import io.streamlog.faults.rig.Stores;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * An application with two senders and a named consumer, in which other code exhausts the heap again and again. It checks
 * itself, and prints how many sends were acknowledged and how many calls failed. Its arguments are the directory, the
 * sync mode, the number of spikes and a seed.
 */
public final class SpikeVictim {
    private static final String STREAM = "orders";
    private static final int MOST_MESSAGES = 400_000;
    private static final long PAUSE_NANOS = MILLISECONDS.toNanos(1);

    private static Object[] ballast;

    // The ledger: ids by offset, or 0. It takes no heap to make an entry.
    private final long[] acknowledged = new long[MOST_MESSAGES];
    private final long[] delivered = new long[MOST_MESSAGES];

    private final AtomicInteger sends = new AtomicInteger();
    private final AtomicInteger failures = new AtomicInteger();
    private final AtomicInteger conflicts = new AtomicInteger();
    private final ManualClock clock = new ManualClock();
    private final Path directory;
    private final StreamStore store;
    private final StreamLog log;
    private final StreamWriter writer;
    private final Subscription subscription;
    private volatile boolean stopped;
    private volatile Throwable lastSendFailure;

    private SpikeVictim(Path directory, String sync) {
        this.directory = directory;
        String settings =
                "segment-bytes=256KiB&segment-messages=100&delete-consumed=true&max-age=1h&sync-interval=50ms";
        this.store = Stores.builder(settings + "&sync=" + sync, directory)
                .clock(clock)
                .open();
        this.log = store.stream(STREAM);
        this.writer = log.writer();
        this.subscription = log.subscribe(SubscriptionOptions.named("billing")
                .withRetryDelay(Duration.ofMillis(5))
                .withMaxRetryDelay(Duration.ofMillis(50)));
    }

    public static void main(String[] arguments) throws InterruptedException {
        new SpikeVictim(Path.of(arguments[0]), arguments[1])
                .run(Integer.parseInt(arguments[2]), new Random(Long.parseLong(arguments[3])));
    }

    private void run(int spikes, Random random) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        threads.add(start(() -> send(1)));
        threads.add(start(() -> send(2)));
        threads.add(start(this::consume));
        // Twice, since the first deletion shows before it has finished, and what it links in a spike can fail for good.
        awaitProgress();
        awaitProgress();
        for (int spike = 0; spike < spikes; spike++) {
            exhaustHeap(random);
            awaitProgress();
            System.out.println("survived");
        }
        stopped = true;
        for (Thread thread : threads) {
            thread.join(PATIENCE.toMillis());
            assertThat(thread.getStackTrace())
                    .as("a thread that should have ended")
                    .isEmpty();
        }
        checkLedger();
        checkTimers();
        assertThat(store.admin().verify(STREAM, Progress.NONE).damage()).isEmpty();
        store.close();
        System.out.println(sends + " " + failures);
    }

    private static Thread start(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Lets go of a little now and then, so that calls fail at any depth and not only at their first allocation. */
    private static void exhaustHeap(Random random) {
        for (int round = 1 + random.nextInt(4); round > 0; round--) {
            fillHeap();
            LockSupport.parkNanos(random.nextInt(50) * PAUSE_NANOS);
            for (int piece = random.nextInt(2000); piece > 0 && ballast[0] != null; piece--) {
                ballast = (Object[]) ballast[0];
            }
            LockSupport.parkNanos(random.nextInt(50) * PAUSE_NANOS);
        }
        ballast = null;
    }

    private static void fillHeap() {
        for (int size = 1 << 16; size > 0; size >>= 6) {
            try {
                while (true) {
                    ballast = new Object[] {ballast, new byte[size]};
                }
            } catch (OutOfMemoryError full) {
                // Smaller pieces may still fit.
            }
        }
    }

    /** Waits until a segment's worth of messages has been sent, delivered and deleted. */
    private void awaitProgress() {
        long end = log.nextOffset();
        try {
            eventually("sending, delivery and retention").until(() -> log.firstOffset() > end);
        } catch (RuntimeException e) {
            if (lastSendFailure != null) {
                e.addSuppressed(lastSendFailure);
            }
            throw e;
        }
    }

    private void send(int sender) {
        for (long id = Payloads.firstIdOf(sender); !stopped; id++) {
            try {
                enter(acknowledged, writer.append(Payloads.of(id)).offset(), id);
                sends.incrementAndGet();
            } catch (RuntimeException | Error e) {
                lastSendFailure = e;
                failures.incrementAndGet();
            }
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }

    private void consume() {
        Duration wait = Duration.ofMillis(20);
        Delivery delivery = null;
        while (!stopped || delivery != null) {
            try {
                delivery = delivery != null ? delivery : subscription.poll(wait);
                if (delivery != null) {
                    handle(delivery);
                    delivery = null;
                }
            } catch (InterruptedException | RuntimeException | Error e) {
                failures.incrementAndGet();
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
    }

    private void handle(Delivery delivery) {
        enter(delivered, delivery.message().offset(), Payloads.idOf(delivery.message()));
        delivery.ack();
    }

    private void enter(long[] ledger, long offset, long id) {
        synchronized (conflicts) {
            if (ledger[(int) offset] != 0 && ledger[(int) offset] != id) {
                conflicts.incrementAndGet();
            }
            ledger[(int) offset] = id;
        }
    }

    private void checkLedger() throws InterruptedException {
        long end = log.nextOffset();
        while (subscription.status().position() < end) {
            handle(subscription.poll(PATIENCE));
        }
        assertThat(conflicts).as("offsets that stood for two messages").hasValue(0);
        for (int offset = 0; offset < MOST_MESSAGES; offset++) {
            if ((offset < end && delivered[offset] == 0)
                    || (acknowledged[offset] != 0 && acknowledged[offset] != delivered[offset])) {
                throw new AssertionError("Offset " + offset + " was acknowledged for message " + acknowledged[offset]
                        + ", and delivered message " + delivered[offset]);
            }
        }
    }

    private void checkTimers() {
        long end = writer.append(Payloads.of(0)).offset() + 1;
        eventually("a flush").until(() -> Stores.flushedOffset(directory, STREAM) == end);
        clock.advance(Duration.ofHours(2));
        eventually("max-age").until(() -> log.firstOffset() == end);
    }
}
