package io.streamlog;

import static io.streamlog.Streams.append;
import static io.streamlog.Streams.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.client.DefaultStreamLog;
import io.streamlog.internal.concurrent.Signal;
import io.streamlog.internal.disk.admin.CascadingAdmin;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.engine.Log;
import io.streamlog.internal.engine.OffsetLease;
import io.streamlog.internal.text.InternalNames;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What retention and administration do to the messages that wait, on disk. */
class InternalStreamsTest extends StoreFixture {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final ReadOptions ALL = ReadOptions.from(Position.first());
    private static final SubscriptionOptions ONCE =
            SubscriptionOptions.named("shipping").withDeadLetter("dead").withMaxAttempts(1);
    private static final SubscriptionOptions LATER = ONCE.withRetryLater(List.of(HOUR, HOUR));
    private static final String STAGE_1 = InternalNames.retries("orders", "shipping", 1);
    private static final String STAGE_2 = InternalNames.retries("orders", "shipping", 2);
    private static final String LEDGER = InternalNames.ledger("orders", "shipping");
    private static final String REDRIVEN = InternalNames.redriven("orders", "shipping");

    @TempDir
    Path elsewhere;

    private StreamStore store;
    private StreamLog orders;

    /** Leaves offset 0 redriven, 1 at the second stage and 2 at the first. */
    @BeforeEach
    void leaveThreeWaiting() throws InterruptedException {
        store = open("max-age=1D&segment-messages=1");
        orders = store.stream("orders");
        fail(ONCE, 1);
        fail(LATER, 1);
        clock.advance(HOUR);
        fail(LATER, 1);
        store.stream("dead").redrive(ALL, false);
        assertThat(orders.waiting("shipping")).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"max-age=1m", "compact=true", "max-messages=1", "on-limit=drop-oldest&max-bytes=1MB"})
    void anOptionThatCouldDeleteWhatWaitsIsRefused(String option) {
        for (String name : List.of(STAGE_1, REDRIVEN, LEDGER)) {
            assertThatThrownBy(() -> store.stream(name).configure(Streams.settings(option)))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll(name, "internal", option.substring(0, option.indexOf('=')));
        }
    }

    @Test
    void aRefusedAgeDeletesNoLaterRetry() throws InterruptedException {
        assertThatThrownBy(() -> store.stream(STAGE_1).configure(Streams.settings("max-age=1m")))
                .isInstanceOf(IllegalArgumentException.class);
        try (Subscription subscription = orders.subscribe(LATER)) {
            assertThat(drain(subscription)).containsExactly(0L);
            append(orders, 1);
            take(subscription).nack(new IOException("down"));
            clock.advance(HOUR);
            store.applyRetention();
            assertThat(drain(subscription)).containsExactlyInAnyOrder(1L, 2L, 3L);
        }
    }

    @Test
    void theyAreListedAsSoundInternalStreams() throws InterruptedException {
        append(store.stream("other"), 1);
        drain(store.stream("other").subscribe(LATER));

        assertThat(store.admin().streams())
                .containsExactly(LEDGER, REDRIVEN, STAGE_1, STAGE_2, "dead", "orders", "other")
                .allMatch(name ->
                        store.admin().verify(name, Progress.NONE).damage().isEmpty())
                .filteredOn(name -> store.admin().describe(name).isInternal())
                .hasSize(4)
                .allMatch(name -> store.admin().describe(name).writer() == null);
        assertThat(InternalNames.retries("Orders", "shipping", 1)).isNotEqualToIgnoringCase(STAGE_1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"507f1f77bcf86cd799439011", "3f2504e04f8911d39a0c0305e82c3301"})
    void aUsersStreamWithANameOfTheSameShapeKeepsWhatIsConsumed(String tenant) throws InterruptedException {
        store = restart("");
        StreamLog own = store.stream("_accounts.ledger." + tenant);
        append(own, 2);
        drain(own.subscribe(SubscriptionOptions.named("audit")));
        clock.advance(HOUR);
        store.applyRetention();

        assertThat(store.admin().describe(own.name()).messages()).isEqualTo(2);
        assertThat(store.admin().describe(own.name()).isInternal()).isFalse();
    }

    @Test
    void neitherAgeNorReclaimNorTrimNorSeekTouchesThem() throws InterruptedException {
        clock.advance(Duration.ofDays(100));
        store = restart("max-age=1D");
        store.applyRetention();
        assertThat(store.admin().describe("orders").messages()).isZero();
        assertThat(store.admin().describe("dead").messages()).isEqualTo(1);
        store.admin().streams().stream()
                .filter(InternalNames::isInternal)
                .forEach(name -> store.admin().trim(name, Trim.before(Position.end())));
        assertThat(store.stream("dead").redrive(ALL, false).alreadyRedriven()).isEqualTo(1);
        store.admin().reclaim(Long.MAX_VALUE);
        store.admin().seek("orders", "shipping", Position.end());

        assertThat(drain(store.stream("orders").subscribe(LATER))).containsExactlyInAnyOrderElementsOf(range(0, 3));
    }

    @Test
    void whatIsConsumedIsDeletedByTheTimer() throws InterruptedException {
        clock.advance(HOUR);
        assertThat(drain(orders.subscribe(LATER))).hasSize(3);
        clock.advance(HOUR);
        runTimersForASecond();

        assertThat(List.of(REDRIVEN, STAGE_1, STAGE_2))
                .extracting(store.admin()::describe)
                .allMatch(stream -> stream.messages() == 0 && stream.writer() == null);
    }

    @Test
    void aCopyHasThem() throws InterruptedException {
        copyOrders();
        store.admin().copy("dead", elsewhere, Position.first(), Position.end(), Progress.NONE);
        clock.advance(HOUR);

        StreamStore restored = open(builder("", elsewhere));
        assertThat(restored.stream("dead").redrive(ALL, false).alreadyRedriven())
                .isEqualTo(1);
        assertThat(drain(restored.stream("orders").subscribe(LATER))).containsExactlyInAnyOrderElementsOf(range(0, 3));
    }

    @Test
    void aCopyThatCannotHaveThemAllLeavesNothing() throws IOException {
        try (Stream<Path> files = Files.walk(directory.resolve(STAGE_2))) {
            Path data = files.filter(file -> file.toString().endsWith(".cq4"))
                    .findFirst()
                    .orElseThrow();
            Files.write(data, new byte[0]);
        }

        assertThatThrownBy(this::copyOrders).isInstanceOf(CorruptStreamException.class);
        assertThat(elsewhere).isEmptyDirectory();
    }

    @Test
    void aCopyIsNotMixedWithThoseOfAnEarlierOne() throws IOException {
        copyOrders();
        Disk.delete(elsewhere.resolve("orders"));

        assertThatThrownBy(this::copyOrders).hasMessageContaining("stream-log delete orders -d " + elsewhere);
        assertThat(elsewhere.resolve("orders")).doesNotExist();
    }

    @Test
    void theyAreCreatedBesideTheirStream() throws InterruptedException {
        closeStores();
        store = open(builder("", directory, elsewhere));
        store.admin().forget("orders", "shipping");
        store.admin().move("orders", elsewhere, Progress.NONE);
        orders = store.stream("orders");

        fail(LATER, 1);

        assertThat(elsewhere.resolve(STAGE_1)).exists();
    }

    @Test
    void usingThemLogsNeitherTheirNamesNorTheirPositions() throws InterruptedException {
        clock.advance(HOUR);
        assertThat(drain(orders.subscribe(LATER))).hasSize(3);

        assertThat(logs.lines())
                .anyMatch(line -> line.contains("of stream 'orders' resumes at"))
                .noneMatch(line -> line.contains("INFO") && (line.contains("_orders") || line.contains(") resumes")));
    }

    @Test
    void aLedgerThatLostAnEntryClaimsNothingThatDidNotArrive() throws Exception {
        store.admin().forget("orders", "shipping");
        store.admin().delete(LEDGER);
        fail(ONCE, 0);
        store.stream(LEDGER).configure(Streams.settings("segment-messages=1"));
        appendTo(REDRIVEN);
        redriveWhileFull(REDRIVEN, 1);
        store.stream("dead").redrive(only(2), false);
        store = restart("");

        Streams.deleteTree(Streams.segment(directory.resolve(LEDGER), 1));
        assertThatThrownBy(() -> store.stream("dead").redrive(only(1), false))
                .isInstanceOf(CorruptStreamException.class)
                .hasMessageContaining("ledger");
        store.admin().repair(LEDGER, Progress.NONE);
        assertThat(store.stream("dead").redrive(only(1), false).total()).isEqualTo(1);
    }

    @Test
    void aRunThatFindsNothingLeftStillCompletesTheLedger() {
        store.admin().forget("orders", "shipping");
        store.admin().delete(LEDGER);
        orders.registerConsumer("shipping", Position.end());
        redriveWhileFull(LEDGER, 0);
        assertThat(store.stream("dead").redrive(ALL, false).alreadyRedriven()).isEqualTo(1);

        store.admin().forget("orders", "shipping");
        orders.registerConsumer("shipping", Position.end());
        assertThat(store.stream("dead").redrive(ALL, false).alreadyRedriven()).isEqualTo(1);
    }

    @Test
    void aForeignMessageInTheLedgerIsNamed() {
        appendTo(LEDGER);
        assertThatThrownBy(() -> store.stream("dead").redrive(ALL, false))
                .isInstanceOf(CorruptStreamException.class)
                .hasMessageContainingAll("offset 2", LEDGER);
    }

    @Test
    void aRedriveWaitsForAnotherWhoseWritersHaveBeenClosed() throws Exception {
        OffsetLease other = logOf(LEDGER)
                .offsets()
                .join("shipping", Position.first(), OptionalInt.empty(), "Another redrive", new Signal())
                .tryAcquire();
        Background<RedriveResult> waiting =
                Background.blockedIn(() -> store.stream("dead").redrive(ALL, false));
        other.close();
        assertThat(waiting.result().alreadyRedriven()).isEqualTo(1);
    }

    @Test
    void aResetOfTheTimeReachesARetryThatAWrongClockStamped() throws InterruptedException {
        Duration year = Duration.ofDays(365);
        store = restart("");
        orders = store.stream("orders");
        clock.advance(year);
        try (Subscription subscription = orders.subscribe(LATER.withRetryLater(List.of(HOUR, HOUR, HOUR)))) {
            takeAll(subscription).forEach(delivery -> delivery.nack(new IOException("down")));
        }
        clock.advance(year.negated());

        assertThat(store.admin().resetTime("orders", Progress.NONE)).isPositive();
        clock.advance(HOUR);
        assertThat(drain(orders.subscribe(LATER))).containsExactlyInAnyOrderElementsOf(range(0, 3));
    }

    @Test
    void aMoveTakesThemAlongUnderARunningConsumer() throws InterruptedException {
        closeStores();
        store = open(builder("", directory, elsewhere));
        Subscription subscription = store.stream("orders").subscribe(LATER);
        Delivery inFlight = take(subscription);

        store.admin().move("orders", elsewhere, Progress.NONE);

        assertThat(open(builder("", directory)).admin().streams()).containsExactly("dead");
        inFlight.ack();
        clock.advance(HOUR);
        assertThat(drain(subscription)).containsExactlyInAnyOrder(1L, 2L);
        assertThat(store.stream("orders").waiting("shipping")).isZero();
    }

    @Test
    void aConsumerIsNotHeldUpByAnotherDirectoryThatIsOffline() throws Exception {
        closeStores();
        Path second = elsewhere.resolve("second");
        store = open(builder("", directory, second));
        store.stream("orders").writer();
        store.admin().move(STAGE_2, second, Progress.NONE);
        Files.move(second, elsewhere.resolve("unmounted"));
        append(store.stream("orders"), 1);

        Subscription subscription = store.stream("orders").subscribe(LATER);
        assertThat(drain(subscription)).contains(3L);

        Files.move(elsewhere.resolve("unmounted"), second);
        clock.advance(HOUR);
        runTimersForASecond();
        assertThat(drain(subscription)).contains(1L, 2L);
    }

    @Test
    void forgettingDeletesThemWithAWarningAndItsDeadLettersAreThenReported() {
        store.admin().forget("orders", "shipping");

        assertThat(store.admin().streams()).containsExactly(LEDGER, "dead", "orders");
        assertThat(logs.warnings()).contains("Deleted 1 message of stream 'orders' that waited in '" + STAGE_2);
        assertThat(store.stream("dead").redrive(ALL, false).withoutConsumer())
                .containsExactly(new RedriveResult.Count("orders", "shipping", 1));
        orders.registerConsumer("shipping", Position.first());
        assertThat(store.stream("dead").redrive(ALL, false).alreadyRedriven()).isEqualTo(1);
    }

    @Test
    void deletingTheStreamDeletesThemButOneStageCannotStrandTheNext() {
        assertThatThrownBy(() -> store.admin().delete(STAGE_1)).hasMessageContaining(STAGE_2);
        try (Subscription running = orders.subscribe(LATER)) {
            assertThatThrownBy(() -> store.admin().delete("orders")).isInstanceOf(StreamLockedException.class);
            assertThat(running.queueStatus().waiting()).isEqualTo(3);
        }
        store.admin().delete("orders");
        assertThat(store.admin().streams()).containsExactly("dead");
    }

    @Test
    void aDeadLetterAtAReusedOffsetIsNotTakenForTheEarlierOne() throws InterruptedException {
        store.admin().delete("dead");
        fail(ONCE, 0);

        RedriveResult result = store.stream("dead").redrive(ALL, false);
        assertThat(store.stream("dead").firstOffset()).isZero();
        assertThat(List.of(result.total(), result.alreadyRedriven())).containsExactly(3L, 0L);
    }

    @Test
    void aWriterThatTheApplicationOpenedStaysOpen() throws InterruptedException {
        store.stream("dead").writer();
        fail(ONCE, 0);
        assertThat(store.admin().describe("dead").writer()).isNotNull();
    }

    @Test
    void noOperationFallsBackToItsDefault() throws NoSuchMethodException {
        for (Method method : StreamAdmin.class.getMethods()) {
            assertThat(CascadingAdmin.class
                            .getMethod(method.getName(), method.getParameterTypes())
                            .getDeclaringClass())
                    .as(method.getName())
                    .isEqualTo(CascadingAdmin.class);
        }
    }

    private void copyOrders() {
        store.admin().copy("orders", elsewhere, Position.first(), Position.end(), Progress.NONE);
    }

    private static ReadOptions only(long offset) {
        return ReadOptions.from(Position.offset(offset)).withUntil(Position.offset(offset + 1));
    }

    /** Cuts a redrive short, by letting one of its streams hold only one message. */
    private void redriveWhileFull(String stream, long offset) {
        store.stream(stream).configure(Streams.settings("on-limit=reject&max-messages=1"));
        assertThatThrownBy(() -> store.stream("dead").redrive(only(offset), false))
                .isInstanceOf(StreamFullException.class);
        store.stream(stream).configure(Streams.settings("max-messages=1000"));
    }

    private Log logOf(String stream) {
        return ((DefaultStreamLog) store.stream(stream)).log();
    }

    private void appendTo(String internal) {
        assertThat(logOf(internal)
                        .appender()
                        .newAppend(List.of(Message.of("foreign")), new ArrayList<>())
                        .attempt())
                .isNull();
    }

    /** Appends some messages, and fails all that is due. */
    private void fail(SubscriptionOptions options, int more) throws InterruptedException {
        append(orders, more);
        try (Subscription subscription = orders.subscribe(options)) {
            for (Delivery next; (next = subscription.poll(Duration.ZERO)) != null; ) {
                next.nack(new IOException("down"));
            }
        }
    }
}
