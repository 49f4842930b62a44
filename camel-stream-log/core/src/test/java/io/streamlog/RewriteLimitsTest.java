package io.streamlog;

import static io.streamlog.Streams.diskUsage;
import static io.streamlog.Streams.eventually;
import static io.streamlog.Streams.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.internal.disk.fs.Disk;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rewriting against a stream's limits. Under {@link #RARE_FLUSHES}, only a roll can have a segment flushed. */
class RewriteLimitsTest extends RewriteFixture {
    private static final String RARE_FLUSHES = "sync-interval=1h&";

    @ParameterizedTest
    @ValueSource(strings = {"compress=true&max-bytes=4MiB", "compact=true&max-messages=1000"})
    void underALimitASegmentIsRewrittenAsSoonAsItIsSealed(String options) {
        StreamStore store = open(RARE_FLUSHES + "segment-messages=100&" + options);

        send(store, 100);

        eventually().until(() -> rewrites(store).segments() == 1);
    }

    @Test
    void compressionMakesRoomInAFullStream() {
        StreamStore store = open(PLAIN + "&max-bytes=256KiB&segment-bytes=128KiB&on-limit=reject");
        assertThatThrownBy(() -> send(store, 1000)).isInstanceOf(StreamFullException.class);

        store.stream("clicks").configure(settings("compress=true"), "the test");
        catchUp(store);

        send(store, 100);
        assertThat(store.stream("clicks").firstOffset()).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "max-messages=100&segment-messages=30",
                "max-messages=100&segment-messages=500",
                "max-bytes=256KiB&segment-bytes=512KiB"
            })
    void aBlockedSendWaitsForCompactionAndNoKeyIsLost(String limit) throws Exception {
        StreamStore store = open(RARE_FLUSHES + "compact=true&on-limit=block&" + limit);
        store.stream("clicks").writer().append(Message.of("rare", Map.of(), "only value"));

        Background<Boolean> burst = new Background<>(() -> {
            send(store, 450);
            return true;
        });

        tickUntil(burst::isDone);
        assertThat(burst.result()).isTrue();
        assertThat(contents(store).get(0)).contains("only value");
        assertThat(logs.warnings()).doesNotContain("deleted");
    }

    @ParameterizedTest
    @CsvSource({"max-messages=150, on-limit=block", "max-bytes=256KiB, on-limit=block", "max-age=1h, max-age=unlimited"
    })
    void aLimitThatDeletesKeysIsWarnedOfOnce(String limit, String remedy) {
        StreamStore store = open(PLAIN);
        send(store, 601);
        clock.advance(Duration.ofHours(2));

        store.stream("clicks").configure(settings("compact=true&" + limit), "the test");

        assertThat(store.stream("clicks").firstOffset()).isGreaterThanOrEqualTo(200);
        assertThat(logs.warnings())
                .hasLineCount(1)
                .contains("'clicks' has compact=true", "99", "(" + limit.split("=", 2)[0] + ")", remedy);
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "runs du")
    void sendsDoNotTakeTheRoomOfAMergeBeforeItsOldFilesAreGone() throws Exception {
        StreamStore store = open(PLAIN + "&segment-bytes=128KiB");
        send(store, 1000);
        long limit = store.admin().describe("clicks").bytes();
        store.stream("clicks").configure(settings("compact=true&max-bytes=" + limit), "the test");
        holdRewriterAt(
                (step, path) -> step == Disk.Step.DELETE && path.toString().contains(".deleted-"), (step, path) -> {});

        Background<Boolean> burst = new Background<>(() -> {
            send(store, 900);
            return true;
        });
        eventually().until(() -> burst.isDone() || burst.isIn("SwitchCleanup.finish"));

        assertThat(diskUsage(folder())).isLessThan(limit + 2 * (128 << 10));
        resume();
        assertThat(burst.result()).isTrue();
    }

    @Test
    void aLongCompactionHoldsUpNoShortRewrite() {
        StreamStore store = open(COMPRESS);
        StreamLog large = store.stream("large");
        large.configure(settings("compact=true&segment-messages=100001&segment-bytes=16MiB"), "the test");
        large.writer().append(Collections.nCopies(100_001, Message.of("key", Map.of(), 1)));
        holdRewriterAt((step, path) -> step == Disk.Step.FORCE && isDraft(path), (step, path) -> {});

        send(store, 100);

        tickUntil(() -> rewrites(store).segments() == 1);
        assertThat(store.admin().describeRewrites("large").segments()).isZero();
    }
}
