package io.streamlog.faults.inject;

import static io.streamlog.faults.rig.Waiting.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Rounds;
import io.streamlog.faults.rig.Writers;
import io.streamlog.internal.disk.chronicle.MappedFaults;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs a scenario once to list the sites that it reaches, and then once for each fault at each of them. */
public final class Sweep {
    private static final String AFTER_COMMIT = MappedFaults.class.getSimpleName() + ".";

    /** Selects the cases whose description it matches, in place of the sample. */
    private static final String ONLY = System.getProperty("faults.only", "");

    private static final int BRIEF = 24;
    private static final int MOST_FAILURES = 5;

    private final Scenario scenario;
    private final Path root;
    private int runs;

    private Sweep(Scenario scenario, Path root) {
        this.scenario = scenario;
        this.root = root;
    }

    /** Must be called on the copy of this class that an {@link InjectingLoader} has loaded. */
    public static void run(String scenario, Path root) throws IOException, InterruptedException {
        new Sweep(Scenario.valueOf(scenario), root).run();
    }

    private void run() throws IOException, InterruptedException {
        // The first run also reaches what happens only once in a JVM.
        run(new Injector(Injector.Case.NONE));
        Injector dryRun = new Injector(Injector.Case.NONE);
        run(dryRun);
        List<AssertionError> failures = new ArrayList<>();
        int injected = 0;
        for (Injector.Case planned : select(casesOf(dryRun))) {
            Injector injector = new Injector(planned);
            try {
                run(injector);
            } catch (AssertionError e) {
                AssertionError failure = new AssertionError(planned + ": " + e.getMessage(), e.getCause());
                if (injector.firstFault() != null) {
                    failure.addSuppressed(injector.firstFault());
                }
                failures.add(failure);
            }
            injected += injector.firstFault() == null ? 0 : 1;
            if (failures.size() == MOST_FAILURES) {
                break;
            }
        }
        if (!failures.isEmpty()) {
            AssertionError all = new AssertionError(failures.size() + " of " + injected + " faults did harm.");
            failures.forEach(all::addSuppressed);
            throw all;
        }
        if (ONLY.isEmpty()) {
            assertThat(injected).as("faults thrown").isGreaterThan(Rounds.sampleSize(BRIEF) / 2);
        }
        Rounds.report(injected + " faults thrown, of " + dryRun.hits().size() + " sites reached, in " + scenario);
    }

    private static List<Injector.Case> casesOf(Injector dryRun) {
        List<Injector.Case> cases = new ArrayList<>();
        dryRun.hits().forEach((site, hits) -> {
            Random random = new Random(Rounds.SEED + site.hashCode());
            for (Injector.Fault fault : Injector.Fault.values()) {
                cases.add(new Injector.Case(fault, site, 1));
                if (hits > 1) {
                    cases.add(new Injector.Case(fault, site, 2 + random.nextInt(hits - 1)));
                }
            }
        });
        return cases;
    }

    private static List<Injector.Case> select(List<Injector.Case> cases) {
        Pattern only = Pattern.compile(ONLY);
        return ONLY.isEmpty()
                ? Stream.concat(
                                Rounds.sample(cases, BRIEF).stream(),
                                cases.stream().filter(Sweep::followsACommit))
                        .distinct()
                        .toList()
                : cases.stream()
                        .filter(each -> only.matcher(each.toString()).find())
                        .toList();
    }

    /** A record is in the file but not yet counted, so a mistake here loses a message. Every sample has these cases. */
    private static boolean followsACommit(Injector.Case planned) {
        return planned.site().startsWith(AFTER_COMMIT);
    }

    /** Runs on a thread and in a folder of its own, so that a case that hangs does not spoil the next. */
    private void run(Injector injector) throws IOException, InterruptedException {
        Path folder = root.resolve("case-" + ++runs);
        FutureTask<Void> task = new FutureTask<>(() -> {
            injector.enrol();
            try (Trial trial = new Trial(injector, folder)) {
                scenario.run(trial);
            }
            return null;
        });
        Thread thread = new Thread(task, "application");
        thread.setDaemon(true);
        thread.start();
        try {
            task.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            Writers.assertUsed(Writers.CURRENT, folder);
            Folders.delete(folder);
        } catch (ExecutionException e) {
            throw new AssertionError(e.getCause().toString(), e.getCause());
        } catch (TimeoutException e) {
            Throwable where = new Throwable("The application's thread");
            where.setStackTrace(thread.getStackTrace());
            thread.interrupt();
            throw new AssertionError("It hangs.", where);
        } finally {
            injector.disarm();
        }
    }
}
