package io.streamlog.faults;

import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Inspection;
import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamStore;
import io.streamlog.faults.rig.FailingDisk;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs a scenario once to count its disk steps, and then again for each way to fail one of them. */
abstract class FailingStepFixture {
    @RegisterExtension
    final Rig rig = new Rig();

    Path root;
    Path home;
    Path elsewhere;
    FailingDisk disk;

    /** Does some work with the disk failing, and checks what it has left. */
    interface Scenario {
        void run(FailingDisk.Case planned) throws Exception;
    }

    @BeforeEach
    final void nameFolders() throws IOException {
        root = rig.folder().resolve("case");
        home = root.resolve("home");
        elsewhere = root.resolve("elsewhere");
    }

    /** Called before each run of a scenario, when {@link #root} does not exist. */
    abstract void prepareCase() throws IOException;

    /** Outside a soak, tries {@code brief} failures of the disk and as many unchecked ones. */
    final void sweep(String operation, int brief, Scenario scenario) throws Exception {
        run(scenario, FailingDisk.Case.NONE);
        int failed = 0;
        Map<Boolean, List<FailingDisk.Case>> byKind = disk.cases().stream()
                .collect(partitioningBy(each -> each.fault().isUnchecked()));
        for (List<FailingDisk.Case> cases : byKind.values()) {
            for (FailingDisk.Case planned : Rounds.sample(cases, brief)) {
                run(scenario, planned);
                failed += disk.hasFailed() ? 1 : 0;
            }
        }
        assertThat(failed).isPositive();
        Rounds.report(failed + " failed steps while " + operation);
    }

    final FailingDisk failAt(FailingDisk.Case planned) {
        disk = FailingDisk.at(planned);
        return disk;
    }

    /** Copies a stream of {@link #home}, and has the copy checked if there is one or should be. */
    final void copyAndCheck(String stream, FailingDisk.Case planned, Consumer<StreamStore> check) {
        boolean succeeded;
        try (StreamStore store = Stores.open("", home);
                FailingDisk ignored = failAt(planned)) {
            succeeded = disk.attemptDurably(
                    () -> store.admin().copy(stream, elsewhere, Position.first(), Position.end(), Progress.NONE));
        }
        if (succeeded || Files.exists(elsewhere.resolve(stream))) {
            try (StreamStore copy = Stores.open("", elsewhere)) {
                check.accept(copy);
            }
        }
    }

    /** Repairs a stream with the disk failing, and then again. It must end up with its {@code intact} messages. */
    final void repairAndCheck(StreamStore store, String stream, FailingDisk.Case planned, long intact) {
        try (FailingDisk ignored = failAt(planned)) {
            if (disk.attemptDurably(() -> store.admin().repair(stream, Progress.NONE))) {
                assertThat(store.admin().verify(stream, Progress.NONE).damage()).isEmpty();
            }
        }
        store.admin().repair(stream, Progress.NONE);
        Inspection after = store.admin().verify(stream, Progress.NONE);
        assertThat(after.damage()).isEmpty();
        assertThat(after.messages()).isEqualTo(intact);
    }

    private void run(Scenario scenario, FailingDisk.Case planned) throws Exception {
        Folders.delete(root);
        prepareCase();
        try {
            scenario.run(planned);
        } catch (AssertionError | RuntimeException | OutOfMemoryError e) {
            throw new AssertionError(disk + ": " + e, e);
        }
    }
}
