package io.streamlog.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class HeaderNamesTest {
    private final HeaderNames names = new HeaderNames();

    @Test
    void readsEachNameWhateverStoodInItsPlaceBefore() {
        List<String> choices = List.of("", "type", "Type", "typ", "types", "größe", "\ud800", "n".repeat(200));
        Random random = new Random(1);
        for (int message = 0; message < 300; message++) {
            List<String> written = random.ints(random.nextInt(40), 0, choices.size())
                    .mapToObj(choices::get)
                    .toList();
            ValueWriter out = new ValueWriter(0, 1 << 20);
            written.forEach(out::writeValue);
            ValueReader in = new ValueReader(out.array(), 0, out.size());

            for (int i = 0; i < written.size(); i++) {
                assertThat(names.read(in, i)).isEqualTo(written.get(i));
            }
            assertThat(in.hasMore()).isFalse();
        }
    }

    @Test
    void reusesANameButNotOneThatIsCutShort() {
        byte[] bytes = MessageParts.encodeValue("type", null, 100);
        String first = names.read(new ValueReader(bytes, 0, bytes.length), 0);

        assertThat(names.read(new ValueReader(bytes, 0, bytes.length), 0)).isSameAs(first);
        assertThatThrownBy(() -> names.read(new ValueReader(bytes, 0, bytes.length - 1), 0))
                .isInstanceOf(ValueReader.Malformed.class);
    }
}
