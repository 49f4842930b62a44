package io.streamlog.internal.disk.record;

import io.streamlog.internal.codec.ByteSource;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Lets the codec, which knows no files, read a record's content without loading it. */
public record StreamedContent(InputStream in) implements ByteSource<IOException> {
    @Override
    public int read() throws IOException {
        return in.read();
    }

    @Override
    public byte[] read(int count) throws IOException {
        return in.readNBytes(count);
    }

    @Override
    public void skip(int count) throws IOException {
        try {
            in.skipNBytes(count);
        } catch (EOFException e) {
            // The next read reports the end.
        }
    }
}
