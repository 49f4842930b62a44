package io.streamlog.internal.disk.admin;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.streamlog.internal.disk.fs.Disk;
import io.streamlog.internal.disk.fs.DiskFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;

/** Copies files and folders so that they are forced, read back and found equal. */
final class FileCopy {
    private static final int BUFFER_BYTES = 256 << 10;

    private FileCopy() {}

    /** Copies to a name that must not exist, telling {@code onBytes} of each part. Links stay links. */
    static void copy(Path from, Path to, LongConsumer onBytes) throws IOException {
        if (Files.isSymbolicLink(from)) {
            Files.createSymbolicLink(to, Files.readSymbolicLink(from));
        } else if (Files.isDirectory(from, NOFOLLOW_LINKS)) {
            Disk.createFolder(to);
            for (String name : Disk.list(from)) {
                copy(from.resolve(name), to.resolve(name), onBytes);
            }
            Disk.forceFolder(to);
        } else {
            copyFile(from, to, onBytes);
        }
    }

    private static void copyFile(Path from, Path to, LongConsumer onBytes) throws IOException {
        long length = Files.size(from);
        byte[] buffer = new byte[(int) Math.min(length, BUFFER_BYTES)];
        CRC32C written = new CRC32C();
        CRC32C readBack = new CRC32C();
        try (DiskFile in = Disk.openToRead(from);
                DiskFile out = Disk.createFile(to)) {
            for (long at = 0; at < length; at += buffer.length) {
                int count = in.read(at, buffer, 0, buffer.length);
                written.update(buffer, 0, count);
                out.write(at, buffer, count);
                onBytes.accept(count);
            }
            out.force();
            for (long at = 0; at < length; at += buffer.length) {
                readBack.update(buffer, 0, out.read(at, buffer, 0, buffer.length));
            }
        }
        if (written.getValue() != readBack.getValue()) {
            throw new IOException(to + " does not read back as it was written");
        }
    }
}
