package io.streamlog.internal.disk.log;

import static io.streamlog.Streams.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@SuppressWarnings("ThreadPriorityCheck") // A yield stands for the flush, to let other senders arrive.
class GroupCommitTest {
    private static final long FLUSH_NANOS = 1_000_000;

    private final AtomicLong nanos = new AtomicLong();
    private final AtomicInteger looksAtTheClock = new AtomicInteger();
    private final GroupCommit turns = new GroupCommit(0, () -> {
        looksAtTheClock.incrementAndGet();
        return nanos.get();
    });

    @Test
    void aLoneSenderNeverWaits() throws Exception {
        for (long offset = 1; offset <= 3; offset++) {
            assertThat(turns.await(offset, true)).isTrue();
            finishFlush(offset);
        }
        assertThat(turns.await(3, true)).isFalse();
    }

    @Test
    void theLastSenderToComeBackFlushesForAll() throws Exception {
        flushFor(3);

        FutureTask<Boolean> first = waitingFor(4);
        FutureTask<Boolean> second = waitingFor(5);
        assertThat(turns.await(6, true)).isTrue();
        finishFlush(6);

        assertThat(List.of(first.get(), second.get())).containsOnly(false);
    }

    @Test
    void aSenderThatMissedAFlushWaitsForTheOthersOnlyAsLongAsItTook() throws Exception {
        assertThat(turns.await(1, true)).isTrue();
        FutureTask<Boolean> missed = waitingFor(2);
        finishFlush(1);
        int looks = looksAtTheClock.get();
        eventually().until(() -> looksAtTheClock.get() > looks + 2);
        assertThat(missed).isNotDone();

        nanos.addAndGet(FLUSH_NANOS);

        assertThat(missed.get()).isTrue();
    }

    @Test
    void sendersThatKeepFailingToComeBackAreNotAwaitedForAWhile() throws Exception {
        flushFor(2);
        nanos.addAndGet(FLUSH_NANOS);
        flushFor(2);
        nanos.addAndGet(FLUSH_NANOS);
        flushFor(2);

        // The clock stands still, so this would wait for ever for the other sender.
        assertThat(turns.await(turns.flushedOffset() + 1, true)).isTrue();
    }

    @Test
    void aCheckpointDoesNotWaitForSenders() throws Exception {
        flushFor(3);
        FutureTask<Boolean> sender = waitingFor(4);

        assertThat(turns.await(Long.MAX_VALUE, false)).isTrue();
        finishFlush(4);

        assertThat(sender.get()).isFalse();
    }

    @Test
    void aFailedFlushFailsThoseWhoWaitAndThoseWhoComeLater() throws Exception {
        assertThat(turns.await(1, true)).isTrue();
        List<FutureTask<Boolean>> waiting = List.of(waitingFor(1), waitingFor(2), waitingFor(3));

        turns.end(2, new IOException("Input/output error"));

        waiting.forEach(sender -> assertThatThrownBy(sender::get).hasRootCauseMessage("Input/output error"));
        assertThatThrownBy(() -> turns.await(1, true)).hasMessage("Input/output error");
        assertThat(turns.flushedOffset()).isZero();
    }

    @Test
    void anInterruptedSenderWaitsAllTheSameAndKeepsItsInterrupt() throws Exception {
        assertThat(turns.await(1, true)).isTrue();
        FutureTask<Boolean> sender = waitingIn(() -> {
            Thread.currentThread().interrupt();
            return !turns.await(1, true) && turns.flushedOffset() == 1 && Thread.interrupted();
        });

        finishFlush(1);

        assertThat(sender.get()).isTrue();
    }

    @Test
    void sendersThatComeAndGoAreAllServedAndNeverFlushTogether() throws Exception {
        GroupCommit real = new GroupCommit(0, System::nanoTime);
        AtomicLong appended = new AtomicLong();
        AtomicInteger flushing = new AtomicInteger();
        List<FutureTask<Boolean>> senders = new ArrayList<>();
        for (int seed = 0; seed < 8; seed++) {
            Random random = new Random(seed);
            FutureTask<Boolean> sender = new FutureTask<>(() -> {
                for (int left = random.nextInt(5000); left > 0; left--) {
                    long offset = appended.incrementAndGet();
                    if (real.await(offset, random.nextInt(20) > 0)) {
                        long upTo = appended.get();
                        assertThat(flushing.incrementAndGet()).isOne();
                        Thread.yield();
                        flushing.decrementAndGet();
                        real.end(upTo, null);
                    }
                    assertThat(real.flushedOffset()).isGreaterThanOrEqualTo(offset);
                }
                return true;
            });
            senders.add(sender);
            new Thread(sender).start();
        }
        for (FutureTask<Boolean> sender : senders) {
            sender.get();
        }
        assertThat(real.flushedOffset()).isEqualTo(appended.get());
    }

    /** Has this thread flush at once for itself and the other senders. */
    private void flushFor(int senders) throws Exception {
        long from = turns.flushedOffset();
        assertThat(turns.await(from + 1, true)).isTrue();
        List<FutureTask<Boolean>> others = new ArrayList<>();
        for (int i = 2; i <= senders; i++) {
            others.add(waitingFor(from + i));
        }
        finishFlush(from + senders);
        for (FutureTask<Boolean> other : others) {
            assertThat(other.get()).isFalse();
        }
    }

    private void finishFlush(long upTo) {
        nanos.addAndGet(FLUSH_NANOS);
        turns.end(upTo, null);
    }

    private FutureTask<Boolean> waitingFor(long offset) {
        return waitingIn(() -> turns.await(offset, true));
    }

    private FutureTask<Boolean> waitingIn(Callable<Boolean> work) {
        FutureTask<Boolean> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        eventually().until(() -> task.isDone() || turns.equals(LockSupport.getBlocker(thread)));
        assertThat(task).as("a sender that has to wait").isNotDone();
        return task;
    }
}
