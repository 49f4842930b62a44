package io.streamlog.internal.disk.segment;

import static io.streamlog.internal.disk.chronicle.QueueLayout.FRAME_WORD;
import static io.streamlog.internal.disk.record.RecordFormat.CONTENT_AT;

import io.streamlog.internal.disk.chronicle.QueueLayout;
import io.streamlog.internal.disk.fs.Block;
import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.disk.record.RecordView;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Walks the records of one plain segment, trusting only their checksums and offsets. It also returns those of a partial batch,
 * which {@link CommittedCursor} does not.
 *
 * <p>It uses plain reads instead of Chronicle's tailer. A tailer follows lengths and index entries through a mapping,
 * so a damaged or shortened file, or a failing disk, would fault the JVM; here each is a short read or an exception.
 * Not thread-safe.
 */
public final class RecordCursor {
    private static final int FRAME_AND_FIXED_PART = FRAME_WORD + CONTENT_AT;
    private static final int CHECKSUM_BYTES = 4;
    /** A longer record is verified before it is loaded, so that a damaged length cannot exhaust the heap. */
    private static final int TRUSTED_LENGTH = 1 << 20;
    /** No segment spans more offsets, which lets a search dismiss nearly all noise without a checksum. */
    private static final long WIDEST_SPAN = 1L << 40;

    private final SegmentFolder segment;
    private final int salt;
    private final ReadBuffer buffer;
    private final RecordView view = new RecordView();
    private final CRC32C crc = new CRC32C();
    private long position;
    private long nextOffset;
    private long contentFrom;

    public RecordCursor(SegmentFolder segment, int salt) {
        this.segment = segment;
        this.salt = salt;
        this.buffer = new ReadBuffer(segment.dataFile());
        this.nextOffset = segment.firstOffset();
    }

    /** Returns the header in the data file, or null if it is damaged or missing. */
    public static @Nullable SegmentHeader findHeader(SegmentFolder segment) throws IOException {
        RecordCursor cursor = new RecordCursor(segment, 0);
        try {
            for (long at = 0; at <= QueueLayout.OPENING_BYTES; at += FRAME_WORD) {
                if (cursor.load(at, 0, 0, false) && cursor.view.type() == RecordFormat.SEGMENT_HEADER) {
                    RecordView record = cursor.view;
                    byte[] block = Arrays.copyOfRange(record.bytes(), record.contentStart(), record.end());
                    ByteBuffer content = Block.open(block, 0, SegmentHeader.BYTES, segment.dataFile());
                    return content == null ? null : SegmentHeader.get(content, segment.dataFile(), false);
                }
            }
            return null;
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    /** Works out the salt of a segment that has lost both headers, from two records in a row that agree on it. */
    public static OptionalInt deduceSalt(SegmentFolder segment) throws IOException {
        RecordCursor probe = new RecordCursor(segment, 0);
        for (long at = 0; probe.buffer.cover(at, FRAME_AND_FIXED_PART); at += FRAME_WORD) {
            int stored = RecordFormat.getInt(probe.buffer.bytes(), probe.buffer.indexOf(at) + FRAME_WORD);
            probe.crc.reset();
            // An unsalted load fails, but leaves the true checksum behind if the frame was plausible at all.
            if (probe.peek(at) == null && probe.crc.getValue() != 0) {
                int salt = stored ^ (int) probe.crc.getValue();
                RecordCursor trial = new RecordCursor(segment, salt);
                // Any noise passes under its own salt, so an unknown type here is no sign of a later version.
                if (trial.moveTo(at) && isKnown(trial.view) && trial.next() != null && trial.next() != null) {
                    return OptionalInt.of(salt);
                }
            }
        }
        return OptionalInt.empty();
    }

    /**
     * Has large messages below an offset verified but not loaded, so that passing one takes no heap. Their views can
     * only stream their content.
     */
    public RecordCursor withContentFrom(long offset) {
        contentFrom = offset;
        return this;
    }

    /** Sets the epoch that the records report. */
    RecordCursor withEpoch(long epoch) {
        view.setEpoch(epoch);
        return this;
    }

    SegmentFolder segment() {
        return segment;
    }

    /** Returns the offset that the next record must have. */
    public long nextOffset() {
        return nextOffset;
    }

    /** Returns the file position after the last record read. */
    public long position() {
        return position;
    }

    /**
     * Returns the next record, or null if what follows is not that record, intact. Whether this is the end, a write in
     * progress or damage, only the caller can tell. The cursor then stays put and may be asked again.
     */
    public @Nullable RecordView next() throws IOException {
        boolean wasBuffered = buffer.holds(position, FRAME_WORD);
        if (step()) {
            return view;
        }
        buffer.invalidate();
        if (wasBuffered) {
            if (step()) {
                return view;
            }
            buffer.invalidate();
        }
        return null;
    }

    /** Frees the buffer, and with it the record last returned. */
    void releaseBuffer() {
        buffer.invalidate();
        view.clear();
    }

    /** Moves past damage to the next intact record. Returns false, staying put, if the file has no more. */
    public boolean skipDamage() throws IOException {
        buffer.invalidate();
        for (long at = position; buffer.cover(at, FRAME_AND_FIXED_PART); at += FRAME_WORD) {
            if (moveTo(at)) {
                return true;
            }
        }
        buffer.invalidate();
        return false;
    }

    /**
     * Returns the record at a file position without moving, or null unless an intact one lies ahead there. A large message
     * comes without its content.
     */
    @Nullable
    RecordView peek(long at) throws IOException {
        boolean found = at >= position
                && load(at, nextOffset, nextOffset + WIDEST_SPAN, false)
                && view.type() != RecordFormat.SEGMENT_HEADER;
        return found ? view : null;
    }

    /** Makes the record at a file position the next one, if {@link #peek} finds it. */
    boolean moveTo(long at) throws IOException {
        if (peek(at) == null) {
            return false;
        }
        position = at;
        nextOffset = view.offset();
        return true;
    }

    /** Goes to a place, before or behind, at which a cursor on this file has been. */
    void jumpTo(long at, long offset) {
        position = at;
        nextOffset = offset;
    }

    private boolean step() throws IOException {
        long at = position;
        while (buffer.cover(at, FRAME_AND_FIXED_PART)) {
            int word = RecordFormat.getInt(buffer.bytes(), buffer.indexOf(at));
            if (QueueLayout.isMetadata(word)) {
                at += QueueLayout.frameBytes(word - QueueLayout.METADATA_BIT);
            } else if (!load(at, nextOffset, nextOffset, nextOffset >= contentFrom)) {
                return false;
            } else if (view.type() == RecordFormat.SEGMENT_HEADER) {
                at += QueueLayout.frameBytes(word);
            } else {
                if (!isKnown(view)) {
                    throw Block.needsNewerVersion(
                            segment.dataFile(), "record type " + view.type() + " with flags " + view.flags());
                }
                position = at + QueueLayout.frameBytes(word);
                nextOffset = view.nextOffset();
                return true;
            }
        }
        return false;
    }

    private static boolean isKnown(RecordView record) {
        return (record.flags() & ~RecordFormat.KNOWN_FLAGS) == 0
                && (record.isMessage() || record.type() == RecordFormat.GAP);
    }

    /** Points the view at the frame at {@code at}, if it is an intact header or an intact record in this range. */
    private boolean load(long at, long leastOffset, long mostOffset, boolean needsContent) throws IOException {
        if (!buffer.cover(at, FRAME_AND_FIXED_PART)) {
            return false;
        }
        byte[] bytes = buffer.bytes();
        int record = buffer.indexOf(at) + FRAME_WORD;
        int length = RecordFormat.getInt(bytes, record - FRAME_WORD);
        if (length < CONTENT_AT || length >= QueueLayout.METADATA_BIT) {
            return false;
        }
        long offset = RecordFormat.getLong(bytes, record + RecordFormat.OFFSET_AT);
        byte type = bytes[record + RecordFormat.TYPE_AT];
        boolean isHeader = type == RecordFormat.SEGMENT_HEADER && at <= QueueLayout.OPENING_BYTES;
        if (!isHeader && (type == 0 || offset < leastOffset || offset > mostOffset)) {
            return false;
        }
        int checksum = RecordFormat.getInt(bytes, record) ^ (isHeader ? 0 : salt);
        if (length > TRUSTED_LENGTH) {
            // Kept, because another read could meet the file that has replaced this one.
            byte[] start = Arrays.copyOfRange(bytes, record - FRAME_WORD, record + CONTENT_AT);
            if (!matchesOnDisk(start, at, length, checksum)) {
                return false;
            }
            if (!needsContent && type == RecordFormat.MESSAGE) {
                view.point(start, FRAME_WORD, CONTENT_AT);
                view.leaveOnDisk(length - CONTENT_AT, new LargeContent(segment.dataFile(), at, length, checksum));
                return true;
            }
        }
        if (!buffer.cover(at, FRAME_WORD + length)) {
            return false;
        }
        bytes = buffer.bytes();
        record = buffer.indexOf(at) + FRAME_WORD;
        view.point(bytes, record, length);
        crc.reset();
        crc.update(bytes, record - FRAME_WORD, FRAME_WORD);
        crc.update(bytes, record + CHECKSUM_BYTES, CONTENT_AT - CHECKSUM_BYTES);
        int prefix = (int) crc.getValue();
        crc.update(bytes, record + CONTENT_AT, length - CONTENT_AT);
        view.setChecksums(prefix, checksum);
        return (int) crc.getValue() == checksum;
    }

    private boolean matchesOnDisk(byte[] start, long at, int length, int checksum) throws IOException {
        crc.reset();
        crc.update(start, 0, FRAME_WORD);
        crc.update(start, FRAME_WORD + CHECKSUM_BYTES, CONTENT_AT - CHECKSUM_BYTES);
        return buffer.digest(crc, at + FRAME_AND_FIXED_PART, length - CONTENT_AT) && (int) crc.getValue() == checksum;
    }

    private record LargeContent(Path file, long frame, int length, int checksum) implements RecordView.StoredContent {
        @Override
        public InputStream open() throws IOException {
            CRC32C crc = new CRC32C();
            crc.update(Disk.read(file, frame, FRAME_WORD));
            InputStream in = new CheckedRegion(
                    file, frame + FRAME_WORD + CHECKSUM_BYTES, length - CHECKSUM_BYTES, crc, checksum);
            in.skipNBytes(CONTENT_AT - CHECKSUM_BYTES);
            return in;
        }
    }
}
