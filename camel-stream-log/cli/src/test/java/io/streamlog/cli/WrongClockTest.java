package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StreamSettings;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WrongClockTest extends CommandFixture {
    private static final Instant NOW = START.plus(Duration.ofDays(1));
    private static final String REMEDY = "'stream-log repair orders --reset-time'";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void describeAndVerifyNameTheRemedyUntilItIsUsed(boolean trimmed) throws IOException {
        seed("orders", 15);
        seed("orders", 7, NOW.plus(Duration.ofDays(365)), StreamSettings.defaults());
        if (trimmed) {
            run("trim", "orders", "--before", "next", "--yes").succeeded();
        }

        for (Result result : new Result[] {run("describe", "orders"), run("verify"), run("verify", "--json")}) {
            result.succeeded();
            assertThat(result.err()).contains("ahead of this clock", REMEDY);
        }
        assertThat(run("repair", "orders", "--reset-time", "--json").json())
                .containsEntry("/timestampsReset", trimmed ? "0" : "7");

        assertThat(run("describe", "orders").err()).isEmpty();
        runWith("new", "append", "orders").succeeded();
        assertThat(StreamView.newest(info("orders"))).isEqualTo(NOW);
    }

    @Test
    void aMinuteAheadIsNotMentioned() {
        seed("orders", 1, NOW.plusSeconds(60), StreamSettings.defaults());
        assertThat(run("verify").err()).isEmpty();

        seed("orders", 1, NOW.plusSeconds(61), StreamSettings.defaults());
        assertThat(run("verify").err()).contains(REMEDY);
    }

    @Test
    void onlyTheFlagChangesTimestampsAndItRepairsFirst() throws IOException {
        Instant ahead = NOW.plus(Duration.ofDays(365));
        seed("orders", 25, ahead, StreamSettings.defaults());
        run("repair", "orders").succeeded();
        assertThat(StreamView.oldest(info("orders"))).isEqualTo(ahead);
        damage("orders", "msg19");

        assertThat(run("repair", "orders", "--reset-time").succeeded())
                .contains("now holds 24 messages", "Brought 24 messages back to now");

        assertThat(stored("orders")).hasSize(24).allMatch(message -> message.timestamp() == NOW.toEpochMilli());
        run("verify").succeeded();
    }
}
