package io.streamlog.benchmarks.load;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.util.List;
import org.junit.jupiter.api.Test;

class TallyTest {
    private static final Sent FIVE_AND_TWO = new Sent(List.of(5L, 2L), 1);

    private final byte[] body = Payload.body(100);
    private final Tally tally = new Tally(body, 2);

    @Test
    void theNewestMessagesOfEachSenderPassInAnyOrder() {
        receive(0, 4, 2, 3);
        receive(1, 0, 1);

        assertThatNoException().isThrownBy(() -> tally.verify(FIVE_AND_TWO, 5));
    }

    @Test
    void aMissingMessageFails() {
        receive(0, 3, 4);

        assertThatIllegalStateException().isThrownBy(() -> tally.verify(FIVE_AND_TWO, 3));
    }

    @Test
    void aRepeatInPlaceOfAMessageFails() {
        receive(0, 2, 2, 4);

        assertThatIllegalStateException().isThrownBy(() -> tally.verify(FIVE_AND_TWO, 3));
    }

    @Test
    void anotherBodyFails() {
        assertThatIllegalStateException().isThrownBy(() -> tally.add(0, new byte[100]));
    }

    @Test
    void theBodiesOfBatchesAreCheckedByTheirOwnNumbers() {
        Batch batch = new Batch(body);
        batch.renumber(1);
        batch.bodies().forEach(tally::addNumbered);

        assertThatNoException().isThrownBy(() -> tally.verify(new Sent(List.of(1000L, 0L), 1), 500));
        assertThatIllegalStateException().isThrownBy(() -> tally.verify(new Sent(List.of(1500L, 0L), 1), 500));
    }

    private void receive(int sender, long... numbers) {
        for (long number : numbers) {
            tally.add(Payload.sequence(sender, number), body);
        }
    }
}
