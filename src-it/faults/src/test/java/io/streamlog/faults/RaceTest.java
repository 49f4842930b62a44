package io.streamlog.faults;

import static io.streamlog.faults.rig.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Progress;
import io.streamlog.StreamInfo;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Trim;
import io.streamlog.faults.rig.Background;
import io.streamlog.faults.rig.Child;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Follower;
import io.streamlog.faults.rig.Jvm;
import io.streamlog.faults.rig.Payloads;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.Stores;
import io.streamlog.internal.disk.segment.SegmentFolder;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Readers in this process and in another, while retention, trims from both sides and moves take their files away. */
class RaceTest {
    private static final String STREAM = "orders";
    private static final String SETTINGS =
            "max-messages=200&segment-messages=25&segment-bytes=64KiB&sync-interval=20ms";

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void readersGetEachMessageOrAGapAndRecreateNothing() throws Exception {
        int messages = Rounds.of(4000, 50_000);
        Path[] directories = {rig.folder(), rig.folder()};
        Child remoteReader = rig.app(Jvm.current(), "", directories);
        Child remoteAdmin = rig.app(Jvm.current(), "", directories);
        StreamStore store = rig.closing(Stores.open(SETTINGS, directories));
        StreamLog log = store.stream(STREAM);
        StreamWriter writer = log.writer();
        Follower follower = rig.closing(new Follower(log));
        assertThat(remoteReader.ask("follow orders " + messages)).isEqualTo("following");
        assertThat(remoteAdmin.ask("verify orders")).isEqualTo("damage []");

        AtomicInteger moves = new AtomicInteger();
        try (Background reader = new Background("reader", follower::step);
                Background latecomers = new Background("latecomers", () -> {
                    try (Follower latecomer = new Follower(log)) {
                        latecomer.step();
                        latecomer.step();
                    }
                    StreamInfo info = store.admin().describe(STREAM);
                    assertThat(info.messages())
                            .as("messages described")
                            .isGreaterThanOrEqualTo(Math.min(1, info.nextOffset()));
                });
                Background operator = new Background("operator", () -> {
                    assertThat(remoteAdmin.ask("trim orders 100")).startsWith("segments");
                    assertThat(remoteAdmin.ask("verify orders")).isEqualTo("damage []");
                });
                Background mover = new Background("mover", () -> {
                    // An operation starts over when its stream moves, so it could never finish between unceasing moves.
                    long operatorTurns = operator.repetitions();
                    long latecomerTurns = latecomers.repetitions();
                    eventually()
                            .until(() -> operator.repetitions() > operatorTurns
                                    && latecomers.repetitions() > latecomerTurns);
                    store.admin().move(STREAM, directories[moves.incrementAndGet() % 2], Progress.NONE);
                    store.admin().trim(STREAM, Trim.maxMessages(150));
                    assertThat(store.admin().verify(STREAM, Progress.NONE).damage())
                            .isEmpty();
                })) {
            for (long id = 0; id < messages; id++) {
                assertThat(writer.append(Payloads.of(id)).offset()).isEqualTo(id);
                if (id % 500 == 499) {
                    // Keeps the writer from finishing before the others have had their turns.
                    long turns = id / 500;
                    eventually()
                            .until(() -> Stream.of(reader, latecomers, operator, mover)
                                    .allMatch(other -> other.repetitions() > turns));
                }
            }
            eventually().until(() -> reader.repetitions() > 0 && follower.position() == messages);
        }
        String remote = remoteReader.nextLine();
        assertThat(remote).startsWith("read ");
        remoteReader.finish();
        remoteAdmin.finish();

        store.close();
        StreamInfo left = rig.closing(Stores.open("", directories)).admin().describe(STREAM);
        assertThat(directories[(moves.get() + 1) % 2].resolve(STREAM)).doesNotExist();
        assertThat(Folders.names(left.folder()).stream()
                        .map(SegmentFolder::offsetOf)
                        .filter(offset -> offset >= 0))
                .containsExactlyElementsOf(left.segments().stream()
                        .map(StreamInfo.Segment::firstOffset)
                        .toList());
        Rounds.report(messages + " messages raced " + moves + " moves: this process read " + follower.messagesRead()
                + ", the other " + remote);
    }
}
