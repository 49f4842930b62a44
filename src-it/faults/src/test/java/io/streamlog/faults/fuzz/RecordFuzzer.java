package io.streamlog.faults.fuzz;

import io.streamlog.HeaderFilter;
import io.streamlog.Message;
import io.streamlog.StoredMessage;
import io.streamlog.internal.codec.DedupIds;
import io.streamlog.internal.codec.EncodedMessage;
import io.streamlog.internal.codec.ValueReader;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.disk.record.RecordView;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Any bytes behind a good checksum decode to a message that can be stored again, or are refused as malformed. */
public final class RecordFuzzer {
    private static final HeaderFilter EVERYTHING = HeaderFilter.all(Map.of());
    private static final HeaderFilter SOME =
            HeaderFilter.any(Map.of("a", List.of("1"), "CamelStreamLogKey", List.of("k")));

    private RecordFuzzer() {}

    public static void fuzzerTestOneInput(byte[] content) {
        StoredMessage message;
        try {
            view(content).decode(SOME, 0);
            message = view(content).decode(EVERYTHING, 0);
        } catch (ValueReader.Malformed refused) {
            return;
        }
        byte[] stored = encode(message);
        if (!Arrays.equals(stored, encode(view(stored).decode(EVERYTHING, 0)))) {
            throw new AssertionError("A message changed on its way through the codec.");
        }
    }

    private static byte[] encode(StoredMessage message) {
        Message copy = Message.of(message.key(), message.headers(), message.body())
                .withCharset(message.charset())
                .withAttachments(message.attachments());
        NewRecord record =
                NewRecord.of(EncodedMessage.of(copy, DedupIds.NONE, null, RecordFormat.CONTENT_AT, 1 << 24, "limit"));
        return ByteBuffer.allocate(record.length() - RecordFormat.CONTENT_AT)
                .put(record.head(), RecordFormat.CONTENT_AT, record.headLength() - RecordFormat.CONTENT_AT)
                .put(record.tail())
                .array();
    }

    private static RecordView view(byte[] content) {
        byte[] record = new byte[RecordFormat.CONTENT_AT + content.length];
        System.arraycopy(content, 0, record, RecordFormat.CONTENT_AT, content.length);
        RecordView view = new RecordView();
        view.point(record, 0, record.length);
        return view;
    }
}
