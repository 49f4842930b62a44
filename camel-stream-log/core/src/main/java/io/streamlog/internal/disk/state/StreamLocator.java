package io.streamlog.internal.disk.state;

import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.fs.IoFunction;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds one stream among the data directories. Ask again whenever its folder seems gone: it may have moved. */
public interface StreamLocator {

    String name();

    /**
     * Returns the stream's folder, or null if it has not been created.
     *
     * @throws io.streamlog.DiskFailedException if it may be in a directory that is offline
     */
    @Nullable
    StreamFolder find() throws IOException;

    StreamFolder findOrCreate() throws IOException;

    /** Returns where the stream was last found, without any I/O. */
    @Nullable
    StreamFolder lastFound();

    /** Returns the exception for a failure to do something to this stream, such as "read". */
    StreamLogException failure(String verb, IOException cause);

    /** Runs an operation on the stream's folder, again if the folder moves from under it. */
    default <T> T withFolder(String verb, Operation<T> operation) {
        return withFolder(verb, false, operation);
    }

    default <T> T withFolder(String verb, boolean create, Operation<T> operation) {
        try {
            for (int attempt = 1; ; attempt++) {
                StreamFolder folder = create ? findOrCreate() : find();
                try {
                    return operation.run(folder);
                } catch (NoSuchFileException e) {
                    if (attempt == 5) {
                        throw explainMissing(folder, e);
                    }
                }
            }
        } catch (IOException e) {
            throw failure(verb, e);
        }
    }

    /** As {@link #withFolder(String, Operation)}, creating the stream if need be. */
    default <T> T withCreatedFolder(String verb, IoFunction<StreamFolder, T> operation) {
        return withFolder(verb, true, folder -> operation.apply(Objects.requireNonNull(folder)));
    }

    /** Tells a stream that has lost its state file from a disk that has failed. */
    static NoSuchFileException explainMissing(@Nullable StreamFolder folder, NoSuchFileException missing)
            throws IOException {
        if (folder != null && folder.stateFile().toString().equals(missing.getFile()) && folder.holdsStream()) {
            throw StateFile.damaged(folder, "is missing");
        }
        return missing;
    }

    /** Work on a folder, which is null if the stream has not been created. */
    interface Operation<T> {
        T run(@Nullable StreamFolder folder) throws IOException;
    }
}
