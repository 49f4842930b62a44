package io.streamlog.faults.combined;

import static io.streamlog.faults.combined.OrderApplication.ARCHIVE;
import static io.streamlog.faults.combined.OrderApplication.DEAD;
import static io.streamlog.faults.combined.OrderApplication.ORDERS;
import static io.streamlog.faults.combined.OrderApplication.SHIPPING;
import static io.streamlog.faults.rig.Waiting.PATIENCE;
import static io.streamlog.faults.rig.Waiting.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.streamlog.Io;
import io.streamlog.StreamStore;
import io.streamlog.faults.combined.Operator.Command;
import io.streamlog.faults.combined.RunOptions.Retention;
import io.streamlog.faults.rig.Background;
import io.streamlog.faults.rig.Child;
import io.streamlog.faults.rig.Folders;
import io.streamlog.faults.rig.Jvm;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Writers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One seed: runs of the {@link OrderApplication} on the same streams, each with other options and another end. */
final class Soak {
    enum Ending {
        KILL,
        SPIKE_AND_KILL,
        KILL_WHILE_STARTING,
        STOP
    }

    private static final List<Command> COMMANDS = List.of(Command.values());
    private static final Set<Event> PROGRESS = Set.of(Event.SENT, Event.RELAYING, Event.SHIPPED, Event.MIRRORED);
    /** The JVM never tries again to link or initialise what it ran out of heap for. */
    private static final Pattern LINKAGE =
            Pattern.compile("NoClassDefFoundError|BootstrapMethodError|LambdaConversion");

    private final Rig rig;
    private final long seed;
    private final Map<String, Long> counts;
    private final Random random;
    private final Retention retention;
    private final ApplicationLedger ledger;
    private final List<Path> directories;
    private final List<String> history = new CopyOnWriteArrayList<>();
    private final Operator operator;
    /** Odd while the application is out of heap or being ended. Only then may a command fail. */
    private final AtomicInteger disturbance = new AtomicInteger();

    private Child application;
    private int starts;

    /** The counts of what was done are added to a thread-safe map. */
    Soak(Rig rig, Path folder, long seed, Map<String, Long> counts) throws IOException {
        this.rig = rig;
        this.seed = seed;
        this.counts = counts;
        // Neighbouring seeds would otherwise begin with the same choices.
        random = new Random(new SplittableRandom(seed).nextLong());
        retention = Retention.of(seed);
        ledger = new ApplicationLedger(retention);
        directories = List.of(Files.createDirectory(folder.resolve("a")), Files.createDirectory(folder.resolve("b")));
        operator = new Operator(directories, ledger, history::add);
    }

    /** Makes one run for each ending, lets a last one finish the work, and checks the outcome. */
    void run(List<Ending> endings) throws IOException {
        try {
            for (Ending ending : endings) {
                runUntil(ending);
                checkStreams();
                for (int commands = 1 + random.nextInt(4); commands > 0; commands--) {
                    command(random, "between runs");
                }
                checkStreams();
            }
            finish();
        } catch (AssertionError | RuntimeException e) {
            List<String> latest = history.subList(Math.max(0, history.size() - 40), history.size());
            throw new AssertionError(
                    "Failed with -Dfaults.seed=" + seed + ", " + retention + ": " + e + "\nThe latest steps:\n"
                            + String.join("\n", latest) + "\nThe application's log ends:\n" + application.log(),
                    e);
        }
    }

    private void runUntil(Ending ending) throws IOException {
        Set<Path> oldSockets = sockets();
        start(random.nextInt(4) > 0, ending.toString());
        if (ending == Ending.KILL_WHILE_STARTING) {
            // The start opens and recovers the streams, which is when it creates its control socket.
            eventually("the control socket").until(() -> !oldSockets.containsAll(sockets()));
            LockSupport.parkNanos(MILLISECONDS.toNanos(random.nextInt(400)));
            kill();
            return;
        }
        await(EnumSet.of(Event.STARTED));
        startSenders(false);
        Random choices = new Random(random.nextLong());
        Background commands = rig.closing(new Background("operator", () -> commandBeside(choices)));
        follow(random.nextInt(random.nextInt(4) == 0 ? 300 : 8000));
        if (ending == Ending.SPIKE_AND_KILL) {
            spike();
        }
        if (ending == Ending.STOP) {
            commands.close();
            application.finish().forEach(this::enter);
            count("clean stops");
        } else {
            disturbance.incrementAndGet();
            kill();
            commands.close();
            disturbance.incrementAndGet();
        }
    }

    private void start(boolean poisonFails, String purpose) throws IOException {
        if (application != null) {
            application.close();
        }
        // Each writer mostly continues what the other has left.
        starts += random.nextInt(4) == 0 ? 2 : 1;
        Io io = Writers.inRound(starts);
        RunOptions options = RunOptions.draw(random, retention, poisonFails);
        history.add("Start, until " + purpose + ", with " + Writers.option(io) + " and " + options);
        List<Object> arguments = new ArrayList<>(List.of(directories.get(0) + "," + directories.get(1)));
        arguments.addAll(options.arguments());
        application =
                rig.start(Jvm.current().withWriter(io).withG1("64m"), OrderApplication.class, arguments.toArray());
        count("starts with " + Writers.option(io));
    }

    private Set<Path> sockets() {
        return directories.stream()
                .flatMap(directory -> Folders.names(directory).stream()
                        .filter(name -> name.startsWith(".control-"))
                        .map(directory::resolve))
                .collect(Collectors.toSet());
    }

    /** Each sender repeats the send that was not acknowledged, and a few that were. */
    private void startSenders(boolean last) throws IOException {
        for (int sender = 0; sender < Order.SENDERS; sender++) {
            int next = ledger.nextSendOf(sender);
            int from = Math.max(0, next - random.nextInt(4));
            application.tell("send " + sender + " " + from + " " + (last ? next + 1 : Integer.MAX_VALUE));
        }
    }

    /** Requires every route to work again afterwards, unless the JVM can no longer link some code. */
    private void spike() throws IOException {
        await(EnumSet.copyOf(PROGRESS));
        history.add("Exhaust the heap");
        disturbance.incrementAndGet();
        application.tell("spike " + random.nextInt());
        await(EnumSet.of(Event.SURVIVED));
        count("heap spikes");
        Set<Event> awaited = EnumSet.copyOf(PROGRESS);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (int lines = 0; !awaited.isEmpty(); lines++) {
            if (lines % 500 == 499 && LINKAGE.matcher(application.log()).find()) {
                count("heap spikes that needed a restart");
                break;
            }
            awaited.remove(next(awaited, deadline));
        }
        follow(random.nextInt(2000));
        disturbance.incrementAndGet();
    }

    private void kill() {
        history.add("Kill");
        application.kill().forEach(this::enter);
        count("kills");
    }

    private void commandBeside(Random choices) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(choices.nextInt(200)));
        int before = disturbance.get();
        try {
            command(choices, "beside the application");
        } catch (RuntimeException e) {
            history.add("The command failed: " + e);
            if (before % 2 == 0 && before == disturbance.get()) {
                throw e;
            }
            count("commands cut short");
        }
    }

    private void command(Random choices, String when) {
        Command command = COMMANDS.get(choices.nextInt(COMMANDS.size()));
        if (operator.run(command, choices)) {
            count(command.name().toLowerCase(Locale.ROOT) + " " + when);
        }
    }

    /** With shipping fixed, repeats the sends that are in doubt, and redrives until nothing is left. */
    private void finish() throws IOException {
        do {
            start(false, "all is done");
            await(EnumSet.of(Event.STARTED));
            startSenders(true);
            for (int sender = 0; sender < Order.SENDERS; sender++) {
                await(EnumSet.of(Event.FINISHED));
            }
            eventually("the consumers to finish").until(this::redriveAndSeeIfIdle);
            application.finish().forEach(this::enter);
            // A message that was on its way from one stream to the next can have been missed while the application ran.
        } while (!redriveAndSeeIfIdle());
        checkStreams();
        try (StreamStore store = operator.open()) {
            ledger.checkOutcome(store);
            counts.merge("messages", store.stream(ORDERS).nextOffset(), Long::sum);
            counts.merge("dead letters", store.stream(DEAD).nextOffset(), Long::sum);
        }
        application.close();
    }

    private boolean redriveAndSeeIfIdle() {
        try (StreamStore store = operator.open()) {
            return List.of(ORDERS, ARCHIVE).stream()
                            .flatMap(stream -> store.admin().describe(stream).consumers().stream())
                            .allMatch(consumer -> consumer.lag() == 0)
                    && store.stream(ORDERS).waiting(SHIPPING) == 0
                    && (!store.admin().streams().contains(DEAD) || operator.redrive(store) == 0);
        }
    }

    private void checkStreams() {
        history.add("Check");
        try (StreamStore store = operator.open()) {
            ledger.checkStreams(store);
        }
    }

    private void follow(int lines) {
        for (int i = 0; i < lines; i++) {
            enter(application.nextLine());
        }
    }

    private void await(Set<Event> events) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!events.isEmpty()) {
            events.remove(next(events, deadline));
        }
    }

    private Event next(Set<Event> awaited, long deadline) {
        if (System.nanoTime() - deadline > 0) {
            throw new AssertionError("The application goes on without reporting " + awaited + ".");
        }
        return enter(application.nextLine());
    }

    private Event enter(String line) {
        Event event = ledger.enter(line);
        switch (event) {
            case RESENT -> count("repeated sends dropped");
            case RELAYED_AGAIN -> count("repeated relays dropped");
            case SHIPPED_LATE -> count("shipped on a retry");
            default -> {}
        }
        return event;
    }

    private void count(String what) {
        counts.merge(what, 1L, Long::sum);
    }
}
