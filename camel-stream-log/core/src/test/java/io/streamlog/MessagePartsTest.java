package io.streamlog;

import static io.streamlog.Streams.dataFile;
import static io.streamlog.Streams.read;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.internal.disk.record.RecordFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Maintenance keeps a message's charset, attachments and value types, and the flag that guards them. */
class MessagePartsTest extends StoreFixture {
    private static final Message MAIL = Message.of("Köln".getBytes(ISO_8859_1))
            .withCharset("ISO-8859-1")
            .withHeader("at", new Timestamp(5))
            .withAttachments(List.of(Attachment.of("a.bin", "image/png", new byte[] {0, -1})));

    @Test
    void copyAndMoveKeepThem(@TempDir Path copied, @TempDir Path moved) throws IOException {
        write();
        StreamAdmin admin = open(builder("", directory, moved)).admin();
        admin.copy("mail", copied, Position.offset(1), Position.end(), Progress.NONE);
        admin.move("mail", moved, Progress.NONE);

        assertKept(copied, 1);
        assertKept(moved, 0);
    }

    @Test
    void repairKeepsThem() throws IOException {
        write();
        Path file = dataFile(directory.resolve("mail"), 0);
        Files.writeString(file, Files.readString(file, ISO_8859_1).replace("intact", "broken"), ISO_8859_1);

        assertThat(open("").admin().repair("mail", Progress.NONE).damage()).isNotEmpty();
        assertKept(directory, 0);
    }

    private void write() {
        try (StreamWriter writer = open("").stream("mail").writer()) {
            writer.append(List.of(Message.of("intact"), MAIL));
        }
        closeStores();
    }

    private void assertKept(Path where, long segment) throws IOException {
        StreamLog log = open(builder("", where)).stream("mail");
        StoredMessage stored = read(log, ReadOptions.from(Position.offset(1))).get(0);
        assertThat(stored.body()).isEqualTo(MAIL.body());
        assertThat(stored.headers()).isEqualTo(MAIL.headers());
        assertThat(stored.charset()).isEqualTo(MAIL.charset());
        assertThat(stored.attachments()).usingRecursiveComparison().isEqualTo(MAIL.attachments());

        String data = Files.readString(dataFile(where.resolve("mail"), segment), ISO_8859_1);
        int start = data.indexOf("Köln") + "Köln".length() - stored.size();
        assertThat((byte) data.charAt(start + RecordFormat.FLAGS_AT)).isEqualTo(RecordFormat.EXTENDED);
    }
}
