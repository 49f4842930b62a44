package io.streamlog.cli;

import io.streamlog.internal.text.Platform;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The process's own streams. They bypass {@code System.out}, which hides failures and follows the locale. */
final class StandardStreams {
    /** A channel copies each write through a direct buffer of its size. */
    private static final int CHUNK_BYTES = 64 << 10;

    private StandardStreams() {}

    static Console console() {
        String noColour = System.getenv("NO_COLOR");
        String term = System.getenv("TERM");
        // The console of Windows prints escape sequences as text, unless it is Windows Terminal's or a Unix shell's.
        boolean dumb = "dumb".equals(term) || (Platform.WINDOWS && term == null && System.getenv("WT_SESSION") == null);
        boolean plain = dumb || (noColour != null && !noColour.isEmpty());
        boolean outIsTerminal = isTerminal(1);
        boolean errIsTerminal = isTerminal(2);
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        return new Console(
                interruptible(new FileInputStream(FileDescriptor.in)),
                new Output(Platform.WINDOWS ? out : blocking(out.getChannel()), !outIsTerminal && !isSeekable(out)),
                new FileOutputStream(FileDescriptor.err),
                new Console.Terminals(outIsTerminal, !dumb && errIsTerminal, outIsTerminal && !plain),
                outIsTerminal && errIsTerminal && isTerminal(0));
    }

    /** Returns a stream whose blocked read ends when another thread closes it. */
    static InputStream interruptible(FileInputStream file) {
        return Channels.newInputStream(file.getChannel());
    }

    /**
     * Returns a stream that waits while a non-blocking pipe is full. Any process that shares the pipe can make it so, and a
     * {@link FileOutputStream} then fails just as if the reader had left.
     */
    private static OutputStream blocking(FileChannel channel) {
        return new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                write(new byte[] {(byte) b}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                for (int done = 0; done < length; ) {
                    int count =
                            channel.write(ByteBuffer.wrap(bytes, offset + done, Math.min(length - done, CHUNK_BYTES)));
                    if (count == 0) {
                        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
                    }
                    done += count;
                }
            }
        };
    }

    /** Files and devices have a position; pipes and sockets have none. */
    private static boolean isSeekable(FileOutputStream out) {
        try {
            return out.getChannel().position() >= 0;
        } catch (IOException e) {
            return false;
        }
    }

    /** {@code System.console()} is the last resort: it cannot tell the three streams apart. */
    @SuppressWarnings("SystemConsoleNull") // Null still means no terminal on 17 and 25.
    private static boolean isTerminal(int descriptor) {
        if (Platform.WINDOWS) {
            return System.console() != null;
        }
        String target = target(descriptor);
        if (!target.isEmpty()) {
            return target.startsWith("/dev/pts/") || target.startsWith("/dev/tty") || target.equals("/dev/console");
        }
        try {
            Process test = new ProcessBuilder("/bin/sh", "-c", "test -t " + descriptor)
                    .inheritIO()
                    .start();
            return test.onExit().join().exitValue() == 0;
        } catch (IOException e) {
            return System.console() != null;
        }
    }

    /** Returns what Linux says that the descriptor is open on, and elsewhere nothing. */
    private static String target(int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString();
        } catch (IOException e) {
            return "";
        }
    }
}
