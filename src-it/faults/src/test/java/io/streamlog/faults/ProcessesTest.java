package io.streamlog.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Io;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Trim;
import io.streamlog.faults.rig.Child;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Jvm;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Shell;
import io.streamlog.faults.rig.Stores;
import io.streamlog.faults.rig.Writers;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.segment.SegmentFolder;
import io.streamlog.internal.disk.state.LogScan;
import io.streamlog.internal.disk.state.StreamFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several processes, and several accounts, on one stream. */
class ProcessesTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private final Ledger ledger = new Ledger();

    @Test
    void aSecondWriterIsRefusedWithThePidAndHostOfTheFirstUntilThatDies() throws IOException {
        Path data = rig.folder();
        Child first = rig.app(Jvm.current(), "", data);
        assertThat(first.ask("append orders 10")).isEqualTo("end 10");
        StreamLog log = rig.closing(Stores.open("", data)).stream("orders");

        assertThatThrownBy(log::writer)
                .isInstanceOf(StreamLockedException.class)
                .hasMessageContaining("pid " + first.pid() + " on host " + Shell.run("uname", "-n"));
        assertThat(first.ask("append orders 1")).isEqualTo("end 11");

        first.kill();
        assertThat(log.writer().append(Message.of("mine")).offset()).isEqualTo(11);
    }

    @Test
    void theWritersLockOutlastsAllElseThatItsProcessDoesToTheStream() throws Exception {
        Path data = rig.folder();
        StreamStore store = rig.closing(Stores.open("segment-messages=10", data));
        ledger.send(store.stream("orders").writer(), 50, 100);
        try (StreamStore second = Stores.open("", data)) {
            second.stream("orders").writer().close();
            Stores.consume(second.stream("orders").subscribe(SubscriptionOptions.named("billing")), 30);
            second.admin().trim("orders", Trim.maxMessages(30));
            second.admin().verify("orders", Progress.NONE);
            second.admin().copy("orders", rig.folderForCopies(), Position.first(), Position.end(), Progress.NONE);
        }

        assertThat(rig.app(Jvm.current(), "", data).ask("append orders 1"))
                .startsWith("StreamLockedException")
                .contains("pid " + ProcessHandle.current().pid());
    }

    @Test
    void anotherProcessReadsLiveThroughAReadOnlyMount() throws IOException {
        Path data = rig.folder();
        Path view = rig.folder();
        rig.bind(data, view, "ro");
        Child reader = rig.app(Jvm.current(), "", view);
        assertThat(reader.ask("follow orders 500")).isEqualTo("following");

        // Nothing is flushed or closed, so the reader can only be following the writer's appends.
        ledger.send(
                rig.closing(Stores.open("segment-messages=70&sync-interval=1h", data)).stream("orders")
                        .writer(),
                500,
                300);

        assertThat(reader.nextLine()).isEqualTo("read 500");
        assertThat(reader.ask("verify orders")).isEqualTo("damage []");
        assertThat(reader.ask("directories")).isEqualTo("READ_ONLY");
    }

    @Test
    void aStandbyTakesOverFromAKilledConsumerAtItsFirstUnfinishedMessage() throws IOException {
        Path data = rig.folder();
        ledger.send(
                rig.closing(Stores.open("segment-messages=30", data)).stream("orders")
                        .writer(),
                100,
                100);
        Child holder = rig.app(Jvm.current(), "", data);
        Child standby = rig.app(Jvm.current(), "", data);
        assertThat(holder.ask("consume orders billing 42")).isEqualTo("offsets 0 to 41");
        assertThat(holder.ask("take orders billing")).isEqualTo("offset 42");
        assertThat(standby.ask("state orders billing")).isEqualTo("STANDBY");
        standby.tell("consume orders billing 58");

        holder.kill();

        assertThat(standby.nextLine()).isEqualTo("offsets 42 to 99");
    }

    @Test
    void whatRootCreatesTakesTheOwnerOfTheStream() throws IOException {
        Path data = rig.unprivilegedFolder();
        Child app = rig.app(Jvm.unprivileged(), "segment-messages=10", data);
        assertThat(app.ask("append orders 35")).isEqualTo("end 35");
        app.finish();
        Path second = rig.folderForCopies().resolve("second");
        Path backup = rig.folderForCopies().resolve("backups/today");
        Files.delete(SegmentFolder.in(data.resolve("orders"), 10).summaryFile());

        try (StreamStore store = Stores.open("segment-messages=10", data, second)) {
            assertThat(store.admin().repair("orders", Progress.NONE).damage()).hasSize(1);
            ledger.send(store.stream("orders").writer(), 20, 100);
            store.admin().seek("orders", "billing", Position.offset(50));
            store.admin().copy("orders", backup, Position.first(), Position.end(), Progress.NONE);
            assertNobodyOwns(data.resolve("orders"));
            store.admin().move("orders", second, Progress.NONE);
        }

        assertNobodyOwns(data);
        assertNobodyOwns(second);
        assertNobodyOwns(backup.getParent());
        Child restarted = rig.app(Jvm.unprivileged(), "", data, second);
        assertThat(restarted.ask("append orders 5")).isEqualTo("end 60");
        assertThat(restarted.ask("consume orders billing 10")).isEqualTo("offsets 50 to 59");
        assertThat(restarted.ask("directories")).isEqualTo("ONLINE ONLINE");
    }

    @Test
    void anotherAccountCannotReadAStream() throws IOException {
        Path data = rig.folder();
        ledger.send(rig.closing(Stores.open("", data)).stream("orders").writer());

        assertThat(rig.app(Jvm.unprivileged(), "", data).ask("read orders"))
                .startsWith("DiskFailedException")
                .contains("permissions");
    }

    /** The pages beyond a file's end fault as those of a failed disk do. A plain write there would leave a hole. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSegmentThatIsCutShortFailsTheSendAndSparesTheJvm(boolean otherJdk) throws IOException {
        Path data = rig.folder();
        Child app = rig.app(otherJdk ? Jvm.other().orElse(Jvm.current()) : Jvm.current(), "", data);
        assertThat(app.ask("append orders 3000")).isEqualTo("end 3000");

        StreamFolder stream = new StreamFolder("orders", data.resolve("orders"));
        for (int fault = 0; fault < 5; fault++) {
            List<LogScan.Segment> segments =
                    LogScan.of(stream, stream.readState()).segments();
            LogScan.Segment active = segments.get(segments.size() - 1);
            // Every record so far stays whole, and one of the next runs into the missing page.
            Shell.run(
                    "truncate",
                    "--size=" + Disk.wholePages(active.metadata().dataEnd()),
                    active.folder().dataFile());

            assertThat(app.ask("append orders 200")).startsWith("DiskFailedException");
            assertThat(app.ask("check orders")).isEqualTo("nothing lost");
            assertThat(app.ask("append orders 1000")).startsWith("end");
        }
        app.finish();
    }

    @Tag(Writers.ONCE)
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFaultInAMappedPositionStopsOnlyThatConsumer(boolean otherJdk) throws IOException {
        Path data = rig.folder();
        Child app = rig.app(otherJdk ? Jvm.other().orElse(Jvm.current()) : Jvm.current(), "", data);
        assertThat(app.ask("append orders 3010")).isEqualTo("end 3010");
        assertThat(app.ask("consume orders billing 3000")).isEqualTo("offsets 0 to 2999");

        Shell.run("truncate", "--size=0", data.resolve("orders/consumers/billing.position"));

        assertThat(app.ask("consume orders billing 1")).isEqualTo("offsets 3000 to 3000");
        assertThat(app.ask("state orders billing")).isEqualTo("OFFLINE");
        assertThat(app.ask("consume orders audit 10")).isEqualTo("offsets 0 to 9");
        app.finish();
    }

    @Tag(Writers.ONCE)
    @Test
    void aPlainWriteRestoresAPositionThatWasCutShort() throws IOException {
        Path data = rig.folder();
        Child app = rig.app(Jvm.current().withWriter(Io.FILE), "", data);
        assertThat(app.ask("append orders 20")).isEqualTo("end 20");
        assertThat(app.ask("consume orders billing 10")).isEqualTo("offsets 0 to 9");

        Shell.run("truncate", "--size=0", data.resolve("orders/consumers/billing.position"));

        assertThat(app.ask("consume orders billing 1")).isEqualTo("offsets 10 to 10");
        app.kill();
        assertThat(Stores.positionOf(rig.closing(Stores.open("", data)), "orders", "billing"))
                .isEqualTo(11);
    }

    private static void assertNobodyOwns(Path folder) {
        assertThat(Folders.walk(folder))
                .allSatisfy(path -> assertThat(Files.getAttribute(path, "unix:uid"))
                        .as("owner of %s", path)
                        .isEqualTo(Jvm.NOBODY));
    }
}
