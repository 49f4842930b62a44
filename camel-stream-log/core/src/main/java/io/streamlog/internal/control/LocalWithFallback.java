package io.streamlog.internal.control;

import io.streamlog.CompactResult;
import io.streamlog.Inspection;
import io.streamlog.Progress;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamStore;
import io.streamlog.Trim;
import io.streamlog.TrimMode;
import io.streamlog.TrimResult;
import io.streamlog.internal.disk.state.StreamFolder;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Changes a stream that no application wrote when they were asked. One can take the lock just afterwards, as it does for a
 * moment whenever it writes a dead letter, and the change then runs in that application.
 *
 * @param store the store of this process
 * @param writer asks again which application writes the stream
 */
public record LocalWithFallback(StreamStore store, Supplier<Optional<Application>> writer) implements StreamChanges {
    @Override
    public Sender sender(String stream) {
        return call(changes -> changes.sender(stream));
    }

    @Override
    public TrimResult trim(String stream, Trim trim, TrimMode... modes) {
        return call(changes -> changes.trim(stream, trim, modes));
    }

    @Override
    public CompactResult compact(String stream, Progress progress) {
        return call(changes -> changes.compact(stream, progress));
    }

    @Override
    public void move(String stream, Path directory, Progress progress) {
        run(changes -> changes.move(stream, directory, progress));
    }

    @Override
    public Inspection repair(String stream, Progress progress) {
        return call(changes -> changes.repair(stream, progress));
    }

    @Override
    public long resetTime(String stream, Progress progress) {
        return call(changes -> changes.resetTime(stream, progress));
    }

    @Override
    public void delete(String stream) {
        run(changes -> changes.delete(stream));
    }

    private void run(Consumer<StreamChanges> change) {
        call(changes -> {
            change.accept(changes);
            return changes;
        });
    }

    private <T> T call(Function<StreamChanges, T> change) {
        try {
            return change.apply(new Local(store));
        } catch (StreamLockedException e) {
            if (!StreamFolder.isAboutTheWriter(e)) {
                throw e;
            }
            return change.apply(writer.get().orElseThrow(() -> e));
        }
    }
}
