package io.streamlog.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContentChecksumTest {
    private static final int PREFIX = 22;

    @ParameterizedTest
    @ValueSource(ints = {4, 5, 100, 4099, 4100, 4101, 8196, 3_000_000})
    void followsFromTheChecksumsBeforeAndAfterTheContent(int length) {
        byte[] record = new byte[PREFIX + length];
        new Random(length).nextBytes(record);
        int expected = crc(record, PREFIX, record.length);

        ContentChecksum derived = new ContentChecksum(crc(record, 0, record.length), crc(record, 0, PREFIX), length);

        assertThat(derived.value()).isEqualTo(expected);
        assertThat(ContentChecksum.of(record, PREFIX, record.length).value()).isEqualTo(expected);
    }

    private static int crc(byte[] bytes, int start, int end) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, start, end - start);
        return (int) crc.getValue();
    }
}
