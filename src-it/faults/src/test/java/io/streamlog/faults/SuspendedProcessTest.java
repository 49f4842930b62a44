package io.streamlog.faults;

import static io.streamlog.faults.rig.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Position;
import io.streamlog.Progress;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.faults.child.StalledTrim;
import io.streamlog.faults.rig.Child;
import io.streamlog.faults.rig.Jvm;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.Rig;
import io.streamlog.faults.rig.Shell;
import io.streamlog.faults.rig.Stores;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A trim that is suspended, as by Ctrl-Z, while it holds the stream's maintenance lock. */
class SuspendedProcessTest {
    private static final String STREAM = "orders";
    private static final String SETTINGS = "segment-messages=10&segment-bytes=64KiB";

    @RegisterExtension
    final Rig rig = new Rig();

    private final Ledger ledger = new Ledger();
    private Path data;
    private Child trim;

    @BeforeEach
    void suspendATrim() throws IOException {
        data = rig.folder();
        try (StreamStore store = Stores.open(SETTINGS, data)) {
            ledger.send(store.stream(STREAM).writer(), 35, 100);
            store.stream(STREAM).registerConsumer("billing", Position.offset(20));
        }
        trim = rig.start(Jvm.current(), StalledTrim.class, data, 10);
        assertThat(trim.nextLine()).isEqualTo("deleting");
        signal("STOP");
    }

    @Test
    void retentionByALimitGoesOn() throws IOException {
        StreamStore store = rig.closing(Stores.open(SETTINGS + "&max-messages=50", data));
        StreamLog log = store.stream(STREAM);

        ledger.send(log.writer(), 100, 100);

        assertThat(log.nextOffset() - log.firstOffset()).isBetween(40L, 60L);
        resumeTheTrim();
        ledger.check(log, ledger.end(), 40);
        assertThat(store.admin().verify(STREAM, Progress.NONE).damage()).isEmpty();
    }

    @Test
    void anExistingConsumerStartsAtOnce() throws Exception {
        StreamStore store = rig.closing(Stores.open(SETTINGS, data));
        StreamLog log = store.stream(STREAM);

        log.registerConsumer("billing", Position.first());
        Subscription subscription = log.subscribe(SubscriptionOptions.named("billing"));

        assertThat(subscription.state()).isEqualTo(Subscription.State.ACTIVE);
        assertThat(Stores.consume(subscription, 15).get(0).offset()).isEqualTo(20);
        assertThat(Stores.positionOf(store, STREAM, "billing")).isEqualTo(35);
    }

    @Test
    void deleteConsumedWaitsWithAWarningAndThenCatchesUp() throws IOException {
        Child app = rig.app(Jvm.current(), SETTINGS + "&delete-consumed=true", data);
        StreamLog log = rig.closing(Stores.open("", data)).stream(STREAM);

        assertThat(app.ask("append orders 1")).isEqualTo("end 36");

        eventually().untilAsserted(() -> assertThat(app.log()).containsPattern("WARN.*'orders'.*suspended"));
        assertThat(log.firstOffset()).isZero();
        resumeTheTrim();
        eventually().until(() -> log.firstOffset() == 20);
    }

    private void resumeTheTrim() throws IOException {
        signal("CONT");
        assertThat(trim.ask("go on")).isEqualTo("trimmed");
    }

    private void signal(String name) throws IOException {
        Shell.run("sh", "-c", "kill -" + name + " " + trim.pid());
    }
}
