package io.streamlog.internal.disk.log;

import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.Message;
import io.streamlog.SendResult;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLogException;
import io.streamlog.internal.codec.DedupHash;
import io.streamlog.internal.codec.DedupIds;
import io.streamlog.internal.codec.EncodedMessage;
import io.streamlog.internal.disk.fs.DiskErrors;
import io.streamlog.internal.disk.record.NewRecord;
import io.streamlog.internal.disk.record.RecordFormat;
import io.streamlog.internal.engine.Appender;
import io.streamlog.internal.engine.Keys;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Appends a list of messages through as many writers as it takes, since one can close halfway. Not thread-safe. */
final class DiskAppend implements Appender.Append {
    private final WriterLease lease;
    private final List<Message> messages;
    private final boolean atomic;
    private final @Nullable DedupHash batchId;
    private final List<SendResult> results;
    private @Nullable PendingRecords pending;
    private @Nullable StreamLogException lossBefore;

    DiskAppend(
            WriterLease lease,
            List<Message> messages,
            boolean atomic,
            @Nullable String batchId,
            List<SendResult> results) {
        this.lease = lease;
        this.messages = messages;
        this.atomic = atomic;
        this.batchId = batchId == null ? null : DedupHash.ofBatch(batchId);
        this.results = results;
    }

    @Override
    public @Nullable StreamLogException attempt() {
        for (LogWriter current = lease.writer(); current != null; current = lease.writer()) {
            StreamLogException loss = lease.lastLoss();
            if (!results.isEmpty() && loss != null && !loss.equals(lossBefore)) {
                throw new DiskFailedException("The first messages of a list were lost. " + loss.getMessage(), loss);
            }
            lossBefore = loss;
            pending = pending != null ? pending : new PendingRecords(encode(current), atomic, results);
            try {
                if (messages.isEmpty() || current.appender().append(pending)) {
                    return null;
                }
            } catch (StreamFullException | DiskFullException full) {
                if (current.guard().hasFailed() || DiskErrors.mayBeStored(full)) {
                    // The messages may be stored, so only the application can decide to send them again.
                    throw full;
                }
                return full;
            }
        }
        return lease.suspended();
    }

    private List<NewRecord> encode(LogWriter writer) {
        WriterConfig limits = writer.config();
        if (limits.settings.compact()) {
            Keys.require(writer.owner().folder().name(), messages);
        }
        List<NewRecord> encoded = new ArrayList<>(messages.size());
        long bytes = 0;
        EncodedMessage content = null;
        for (Message message : messages) {
            DedupIds ids = DedupIds.of(message, batchId);
            content = EncodedMessage.of(
                    message, ids, content, RecordFormat.CONTENT_AT, limits.messageLimit, limits.messageLimitName);
            NewRecord record = NewRecord.of(content);
            encoded.add(record);
            bytes += record.length();
            if (atomic && messages.size() > 1) {
                // After each, so that a batch far too large is refused before it fills the heap.
                BatchLimits.check(messages.size(), bytes, limits);
            }
        }
        return encoded;
    }
}
