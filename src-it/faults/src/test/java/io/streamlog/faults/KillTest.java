package io.streamlog.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Io;
import io.streamlog.Progress;
import io.streamlog.StreamLogException;
import io.streamlog.StreamStore;
import io.streamlog.faults.child.Victim;
import io.streamlog.faults.rig.Child;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Jvm;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.Stores;
import io.streamlog.faults.rig.Writers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kills one process after another on the same stream, so that each also starts from what the last one left. */
class KillTest {
    /** Chronicle's shortest wait for a dead process's lock or header. */
    private static final long LOCK_WAIT_MILLIS = 10_000;

    private static final List<Victim.Moment> MOMENTS = List.of(Victim.Moment.values());

    @RegisterExtension
    final Rig rig = new Rig();

    private final Random random = new Random(Rounds.SEED);
    private final Ledger ledger = new Ledger();
    private long finishedUpTo;
    private long slowestStart;
    private Io io;

    @Test
    void nothingAcknowledgedIsLostWheneverTheProcessIsKilled() throws IOException {
        killRepeatedly(Jvm.current(), Rounds.of(5, 400), "fresh pids", false);
    }

    @Test
    void aRestartWaitsOnNoLockEvenUnderThePidOfTheKilledProcess() throws IOException {
        killRepeatedly(Jvm.asProcessOne(), Rounds.of(3, 100), "always pid 1", false);
    }

    @Tag(Writers.ONCE)
    @Test
    void eachWriterContinuesWhatTheOtherLeftWhenItWasKilled() throws IOException {
        killRepeatedly(Jvm.current(), Rounds.of(4, 100), "fresh pids", true);
    }

    private void killRepeatedly(Jvm jvm, int kills, String label, boolean alternates) throws IOException {
        Path[] directories = {rig.folder(), rig.folder()};
        Map<Victim.Moment, Integer> counts = new TreeMap<>();
        for (int round = 0; round < kills; round++) {
            Victim.Moment moment = MOMENTS.get(round % MOMENTS.size());
            int steps = random.nextInt(
                    switch (moment) {
                        case RECOVERING -> 20;
                        case MOVING -> 300;
                        default -> 80;
                    });
            String sync = List.of("always", "interval", "busy").get(random.nextInt(3));
            io = alternates ? Writers.inRound(round) : Writers.CURRENT;
            try (Child victim = jvm.withWriter(io)
                    .start(Victim.class.getName(), round, moment, steps, sync, directories[0], directories[1])) {
                for (String line = victim.nextLine(); !line.equals(Victim.KILL_ME); line = victim.nextLine()) {
                    note(line);
                }
                victim.kill().forEach(this::note);
                check(directories);
            } catch (AssertionError | StreamLogException e) {
                throw new AssertionError("Kill " + round + ", " + moment + " after " + steps + " steps: " + e, e);
            }
            counts.merge(moment, 1, Integer::sum);
        }
        try (StreamStore store = Stores.open("", directories)) {
            ledger.send(store.stream(Victim.STREAM).writer());
            store.admin().move(Victim.STREAM, directories[0], Progress.NONE);
        }
        check(directories);
        // A killed process leaves its control socket, until another application listens in that directory.
        assertThat(Folders.names(directories[1]))
                .as("what the moves left")
                .allMatch(name -> name.startsWith(".stream-log") || name.startsWith(".control-"));
        Rounds.report(
                alternates ? Writers.ALTERNATING : Writers.option(Writers.CURRENT),
                kills + " kills, " + label + ": " + counts + ", " + ledger.end() + " messages, slowest start "
                        + slowestStart + " ms");
    }

    private void note(String line) {
        String[] words = line.split(" ", -1);
        switch (words[0]) {
            case "acknowledged" -> ledger.acknowledge(Long.parseLong(words[1]), Long.parseLong(words[2]));
            case "finished" -> {
                assertThat(Long.parseLong(words[1])).as("offset delivered").isGreaterThanOrEqualTo(finishedUpTo);
                finishedUpTo = Long.parseLong(words[1]) + 1;
            }
            case "started" -> slowestStart = Math.max(slowestStart, Long.parseLong(words[1]));
            case "writer" ->
                assertThat(Io.valueOf(words[1])).as("the victim's writer").isEqualTo(io);
            default -> throw new AssertionError("Unexpected output: " + line);
        }
    }

    /** Only reads, which leaves the recovery to the next process. */
    private void check(Path[] directories) {
        assertThat(slowestStart).as("milliseconds to the first acknowledgement").isLessThan(LOCK_WAIT_MILLIS);
        try (StreamStore store = Stores.open("", directories)) {
            ledger.check(store.stream(Victim.STREAM), ledger.end(), Victim.LEAST_KEPT);
            assertThat(store.admin().verify(Victim.STREAM, Progress.NONE).damage())
                    .isEmpty();
        }
    }
}
