package io.streamlog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * How store-0.2.0.zip was made: by one run of {@link #main} for release 0.2.0, on Linux with the JVM flags. The archive is never
 * written again, since it stands for the data that users have. A later release with new forms adds an archive of its own.
 */
final class SecondReleaseStore {
    static final SubscriptionOptions SHIPPING = SubscriptionOptions.named("shipping")
            .withDeadLetter("orders.dead")
            .withRetryLater(List.of(Duration.ofMinutes(1), Duration.ofHours(1)));
    static final SubscriptionOptions BILLING =
            SubscriptionOptions.named("billing").withDeadLetter("orders.dead").withMaxAttempts(5);

    private final TestClock clock = new TestClock();
    private final Path scratch;
    private final Path result;

    private SecondReleaseStore(Path scratch) throws IOException {
        this.scratch = scratch;
        this.result = Files.createDirectory(scratch.resolve("result"));
    }

    /** Takes the archive to create, and an empty directory to work in. */
    public static void main(String[] paths) throws Exception {
        SecondReleaseStore store = new SecondReleaseStore(Path.of(paths[1]));
        store.writeValuesAndTheirCopy();
        store.writeBatches();
        store.writePayments();
        store.writeAndMoveClicks();
        store.writePrices();
        store.writeOrders();
        store.zipTo(Path.of(paths[0]));
    }

    /** The plain writer's segment, closed cleanly; and a copy, which goes on in an epoch of its own. */
    private void writeValuesAndTheirCopy() throws IOException {
        Path backup = scratch.resolve("backup");
        try (StreamStore store = Streams.open(result, clock, "io=file&partitions=1")) {
            StreamLog log = store.stream("values");
            Stream.of(
                            Timestamp.from(Instant.parse("2026-02-03T04:05:06.123456789Z")),
                            new java.sql.Date(1_770_076_800_000L),
                            new Time(14_706_000),
                            ZonedDateTime.parse("2025-10-26T02:30+01:00[Europe/Berlin]"),
                            LocalTime.parse("04:05:06.000000007"),
                            Duration.ofMillis(-1500),
                            'ß',
                            URI.create("urn:order:1"))
                    .forEach(value -> send(log, Message.of(value)));
            send(log, Message.of("Köln".getBytes(ISO_8859_1)).withCharset("ISO-8859-1"));
            send(log, Message.of("Köln".getBytes(UTF_8)).withCharset("UTF-8"));
            send(log, withAttachments(Message.of("mail").withHeader("at", List.of(LocalTime.NOON))));
            store.admin().copy("values", backup, Position.offset(9), Position.end(), Progress.NONE);
        }
        try (StreamStore store = Streams.open(backup, clock, "io=file")) {
            send(store.stream("values"), Message.of("after the copy"));
        }
        Files.move(backup.resolve("values"), result.resolve("copy"));
    }

    /** Killed with a flushed batch, a whole one that is not flushed, and one whose last record is torn. */
    private void writeBatches() throws IOException {
        try (StreamStore store = Streams.open(scratch.resolve("batches"), clock, "io=mapped&sync-interval=1h")) {
            StreamWriter writer = store.stream("batches").writer();
            writer.sendBatch(messages("a1", "a2", "a3"), null);
            writer.flush();
            writer.sendBatch(messages("b1", "b2"), null);
            writer.sendBatch(messages("c1", "c2", "c3 is torn"), null);
            kill(store, result);
        }
        Path file = Streams.dataFile(result.resolve("batches"), 0);
        Streams.flipBit(file, Files.readString(file, ISO_8859_1).indexOf("c3 is torn"));
    }

    /** Ids that only the journal has, one that a repair has made a tombstone, and some that only the log has. */
    private void writePayments() throws IOException {
        Path live = scratch.resolve("payments");
        String options = "io=file&dedup-window=2h&segment-messages=4&sync-interval=1h";
        try (StreamStore store = Streams.open(live, clock, options)) {
            StreamLog log = store.stream("payments");
            send(log, Message.of("p0").withDedupId("trimmed"));
            send(log, Message.of("p1").withDedupId("damaged"));
            log.writer().sendBatch(messages("p2", "p3"), "trimmed batch");
            send(log, Message.of("p4").withDedupId("kept ü"));
            store.admin().trim("payments", Trim.before(Position.offset(4)));
        }
        int insideTheSecondEntry = 60;
        Streams.flipBit(Streams.segment(live.resolve("payments/dedup"), 0), insideTheSecondEntry);
        try (StreamStore store = Streams.open(live, clock, options)) {
            store.admin().repair("payments", Progress.NONE);
            store.stream("payments")
                    .writer()
                    .sendBatch(List.of(Message.of("p5"), Message.of("p6").withDedupId("element")), "last batch");
            kill(store, result);
        }
    }

    /** Compressed segments before one of Chronicle's appender, moved with their journal and position. */
    private void writeAndMoveClicks() throws IOException {
        Path first = Files.createDirectory(scratch.resolve("first"));
        Path second = Files.createDirectory(scratch.resolve("second"));
        String options = "io=mapped&compress=true&segment-messages=3";
        try (StreamStore store = Streams.open(first, clock, options)) {
            StreamLog log = store.stream("clicks");
            log.writer().sendBatch(messages("click".repeat(9), "clack".repeat(9)), "compressed");
            send(log, Message.of(Duration.ofDays(1)));
            send(log, Message.of("cluck"));
            store.admin().compact("clicks", Progress.NONE);
            send(log, Message.of("plain"));
            store.admin().seek("clicks", "report", Position.offset(1));
        }
        try (StreamStore store = StreamStore.open(first, second)) {
            store.admin().move("clicks", second, Progress.NONE);
        }
        Files.move(second.resolve("clicks"), result.resolve("clicks"));
    }

    /** Compacted: holes, a purged tombstone and a young one. Killed before a merge had deleted the folder that it covers. */
    private void writePrices() throws IOException {
        Path live = scratch.resolve("prices");
        Path covered = Streams.segment(live.resolve("prices"), 4);
        String options = "io=file&compact=true&tombstone-age=1h&segment-messages=4&sync-interval=1h";
        try (StreamStore store = Streams.open(live, clock, options)) {
            StreamLog log = store.stream("prices");
            send(log, Message.of("1").withKey("tea"));
            send(log, Message.of("2").withKey("milk"));
            send(log, Message.of("3").withKey("salt"));
            send(log, Message.of(null).withKey("salt"));
            store.admin().compact("prices", Progress.NONE);
            clock.advance(Duration.ofHours(2));
            send(log, Message.of("4").withKey("rice"));
            send(log, Message.of("5").withKey("tea"));
            send(log, Message.of(null).withKey("rice"));
            Streams.snapshot(covered, scratch);
            store.admin().compact("prices", Progress.NONE);
            send(log, Message.of("6").withKey("milk"));
            kill(store, result);
        }
        Streams.snapshot(scratch.resolve(covered.getFileName()), result.resolve("prices"));
    }

    /**
     * For {@code shipping}, orders 0 to 2 are dead letters, of which 0 was redriven and handled, and 1 redriven only. Order 3
     * waits for its second later retry, and 4 for its first. {@code billing} was killed twice while it handled order 0.
     */
    private void writeOrders() throws IOException, InterruptedException {
        Path live = scratch.resolve("orders");
        Path restarted = scratch.resolve("restarted");
        String options = "io=file&sync-interval=1h";
        try (StreamStore store = Streams.open(live, clock, options)) {
            StreamLog log = store.stream("orders");
            StreamLog dead = store.stream("orders.dead");
            Subscription shipping = log.subscribe(SHIPPING);
            send(log, Message.of("o0").withKey("k0"));
            send(log, Message.of("o1").withKey("k1"));
            send(log, withAttachments(Message.of("o2").withHeader(DeadLetterHeaders.FAILURE, "the sender's own")));
            failNext(shipping, 3);
            for (Duration delay : SHIPPING.retryLater()) {
                clock.advance(delay);
                failNext(shipping, 3);
            }
            dead.redrive(ReadOptions.from(Position.first()).withUntil(Position.offset(1)), false);
            shipping.poll(Duration.ofMinutes(1)).ack();

            send(log, Message.of("o3").withHeader("region", "eu"));
            failNext(shipping, 1);
            clock.advance(Duration.ofMinutes(1));
            failNext(shipping, 1);
            send(log, Message.of("o4".getBytes(UTF_8)).withCharset("UTF-8"));
            failNext(shipping, 1);
            shipping.close();
            dead.redrive(ReadOptions.from(Position.first()).withUntil(Position.offset(2)), false);

            log.subscribe(BILLING).poll(Duration.ofMinutes(1));
            kill(store, restarted);
        }
        try (StreamStore store = Streams.open(restarted, clock, options)) {
            StreamLog log = store.stream("orders");
            send(log, Message.of("o5"));
            log.subscribe(BILLING).poll(Duration.ofMinutes(1));
            kill(store, result);
        }
    }

    private void send(StreamLog log, Message message) {
        log.writer().send(message);
        clock.advance(Duration.ofSeconds(1));
    }

    private static List<Message> messages(String... bodies) {
        return Stream.of(bodies).map(Message::of).toList();
    }

    private static Message withAttachments(Message message) {
        return message.withAttachments(List.of(
                Attachment.of("logo", "image/png", "a.png", Map.of("Id", List.of("1", "2")), new byte[] {0, -1}),
                Attachment.of("empty", null, new byte[0])));
    }

    private static void failNext(Subscription subscription, int deliveries) throws InterruptedException {
        IOException down = new IOException("down");
        down.setStackTrace(new StackTraceElement[0]);
        for (int i = 0; i < deliveries; i++) {
            subscription.poll(Duration.ofMinutes(1)).nack(down);
        }
    }

    private static void kill(StreamStore store, Path leftIn) {
        store.admin()
                .streams()
                .forEach(name -> Streams.snapshot(store.admin().describe(name).folder(), leftIn));
    }

    /** Leaves out the hidden files of the directory, which name the path that it had. */
    private void zipTo(Path archive) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive, StandardOpenOption.CREATE_NEW))) {
            for (Path file : Streams.walk(result).stream().sorted().toList()) {
                String name = result.relativize(file).toString();
                if (Files.isRegularFile(file) && !name.startsWith(".")) {
                    zip.putNextEntry(new ZipEntry(name));
                    Files.copy(file, zip);
                }
            }
        }
    }
}
