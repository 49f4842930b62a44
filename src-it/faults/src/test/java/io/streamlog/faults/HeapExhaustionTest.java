package io.streamlog.faults;

import static io.streamlog.faults.rig.Waiting.eventually;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.streamlog.Attachment;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.faults.child.SmallHeapConsumer;
import io.streamlog.faults.child.SpikeVictim;
import io.streamlog.faults.rig.Child;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Jvm;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.Stores;
import io.streamlog.faults.rig.Writers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Processes that really run out of heap. */
class HeapExhaustionTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSpikeLosesNothingAndAllWorksAfterwards(boolean otherJdk) throws IOException {
        assumeTrue(!otherJdk || Jvm.other().isPresent(), "There is no second JDK.");
        Jvm jvm = (otherJdk ? Jvm.other().orElseThrow() : Jvm.current()).withG1("40m");
        int processes = Rounds.of(1, 10);
        int spikes = Rounds.of(3, 10);
        long sends = 0;
        long failures = 0;
        for (int round = 0; round < processes; round++) {
            String sync = round % 2 == 0 ? "interval" : "always";
            Child victim = rig.start(jvm, SpikeVictim.class, rig.folder(), sync, spikes, Rounds.SEED + round);
            List<String> lines = finish(victim);
            String[] counts = lines.get(spikes).split(" ", -1);
            sends += Long.parseLong(counts[0]);
            failures += Long.parseLong(counts[1]);
        }
        assertThat(failures).as("calls that met a spike").isPositive();
        Rounds.report(processes * spikes + " heap spikes on JDK " + jvm.version() + ": " + sends
                + " sends acknowledged, " + failures + " calls failed");
    }

    private static List<String> finish(Child victim) throws IOException {
        try {
            return victim.finish();
        } catch (AssertionError e) {
            String log = victim.wholeLog();
            boolean lossOrCrash = log.contains("checkLedger") || log.contains("# A fatal error");
            boolean linkingFailed = log.contains("LambdaConversionException")
                    || log.contains("Could not initialize class java.lang.invoke.");
            assumeTrue(
                    lossOrCrash || !linkingFailed,
                    "The JVM ran out of heap while linking a lambda, and never tries again.");
            throw e;
        }
    }

    /** A spike ends that thread only now and then, so an interrupt stands in for it. */
    @Tag(Writers.ONCE)
    @Test
    void deletedSegmentsAreUnmappedAfterChroniclesThreadHasDied() throws IOException {
        Child app = rig.app(Jvm.current(), "segment-messages=10&max-messages=10", rig.folder());
        assertThat(app.ask("append orders 1")).isEqualTo("end 1");
        assertThat(app.ask("end-thread background~resource~releaser")).isEqualTo("ended");

        assertThat(app.ask("append orders 50")).isEqualTo("end 51");

        Path mappings = Path.of("/proc/" + app.pid() + "/maps");
        eventually()
                .untilAsserted(() -> assertThat(Files.readAllLines(mappings))
                        .anyMatch(line -> line.endsWith(".cq4"))
                        .noneMatch(line -> line.endsWith(".cq4 (deleted)")));
    }

    /** In the smaller heap the record cannot be read; in the larger it can, but not be decoded. */
    @Tag(Writers.ONCE)
    @ParameterizedTest
    @CsvSource({"48m, 1, 1", "96m, 1, 8", "96m, 8, 8"})
    void aMessageTooLargeForTheHeapHoldsThePositionUntilThereIsMore(String heap, int batchSize, int inFlight)
            throws IOException {
        Path data = rig.folder();
        StreamStore store = rig.closing(Stores.open("sync-interval=1h", data));
        StreamWriter writer = store.stream("orders").writer();
        for (int offset = 0; offset < 40; offset++) {
            writer.append(Message.of(new byte[offset == 20 ? 50 << 20 : 10]));
        }

        Child small = consume(heap, data, batchSize, inFlight);

        assertThat(small.finish()).containsExactly("delivered 0 until 20, then RETRYING");
        assertThat(small.log()).contains("-Xmx");
        assertThat(Stores.positionOf(store, "orders", "billing")).isEqualTo(20);
        assertThat(consume("256m", data, batchSize, inFlight).finish()).containsExactly("delivered 20 until 40");
    }

    /** Chronicle's index has an entry for offset 15, so every seek looks at that record. */
    @Test
    void aMessageTooLargeForTheHeapHindersNeitherSeeksNorRecovery() throws IOException {
        Path original = rig.folder();
        Path data = rig.folder();
        try (StreamStore store = Stores.open("sync-interval=1h", original)) {
            StreamLog log = store.stream("orders");
            Ledger ledger = new Ledger();
            for (int offset = 0; offset < 40; offset++) {
                ledger.send(log.writer(), 1, offset == 15 || offset == 20 ? 25 << 20 : 10);
            }
            log.registerConsumer("before", Position.offset(3));
            log.registerConsumer("after", Position.offset(21));
            // A copy of an open stream is what a killed process leaves.
            Folders.copy(original, data);
        }

        Child app = rig.app(Jvm.current().withG1("24m"), "", data);

        assertThat(app.ask("consume orders before 12")).isEqualTo("offsets 3 to 14");
        assertThat(app.ask("append orders 1")).isEqualTo("end 41");
        assertThat(app.ask("consume orders after 20")).isEqualTo("offsets 21 to 40");
    }

    @Tag(Writers.ONCE)
    @Test
    void recoveryReadsTheIdsOfMessagesTooLargeForTheHeap() throws IOException {
        Path original = rig.folder();
        Path data = rig.folder();
        byte[] large = new byte[25 << 20];
        List<Message> messages = List.of(
                Message.of(large).withDedupId("body"),
                Message.of("").withKey("k".repeat(large.length)).withDedupId("key"),
                Message.of("")
                        .withAttachments(List.of(Attachment.of("file", null, null, Map.of(), large)))
                        .withDedupId("attachment"));
        try (StreamStore store = Stores.open("sync-interval=1h&segment-bytes=128MiB", original)) {
            store.stream("orders").writer().append(messages);
            Folders.copy(original, data);
        }

        Child app = rig.app(Jvm.current().withG1("24m"), "", data);

        assertThat(app.ask("append orders 1")).isEqualTo("end 4");
        app.finish();
        try (StreamStore store = Stores.open("", data)) {
            StreamWriter writer = store.stream("orders").writer();
            assertThat(messages).allMatch(message -> writer.send(message).duplicate());
        }
    }

    @Tag(Writers.ONCE)
    @Test
    void aHugeBatchOfSmallMessagesIsCutDownToFitTheHeap() throws IOException {
        Path data = rig.folder();
        Map<String, Object> headers = IntStream.range(0, 20).boxed().collect(toMap(i -> "h" + i, i -> "v"));
        try (StreamStore store = Stores.open("", data)) {
            StreamWriter writer = store.stream("orders").writer();
            for (int i = 0; i < 100_000; i++) {
                writer.append(Message.of(null, headers, i));
            }
        }

        assertThat(consume("128m", data, 100_000, 100_000).finish()).containsExactly("delivered 0 until 100000");
    }

    private Child consume(String heap, Path data, int batchSize, int inFlight) throws IOException {
        return rig.start(Jvm.current().withG1(heap), SmallHeapConsumer.class, data, batchSize, inFlight);
    }
}
