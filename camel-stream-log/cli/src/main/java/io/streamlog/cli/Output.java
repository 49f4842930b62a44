package io.streamlog.cli;

import java.io.IOException;
import java.io.OutputStream;

/**
 * Standard output. A reader that has left, as {@code head} does, is no failure: what follows is dropped. Any other error,
 * such as a full disk, is a {@link Failure}. Not thread-safe.
 */
final class Output extends OutputStream {
    private final OutputStream out;
    private final boolean isPipe;
    private boolean ended;

    /** {@code isPipe} is true for a pipe or socket, where a write fails when the reader has left. */
    Output(OutputStream out, boolean isPipe) {
        this.out = out;
        this.isPipe = isPipe;
    }

    boolean hasEnded() {
        return ended;
    }

    @Override
    public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        try {
            if (!ended) {
                out.write(bytes, offset, length);
            }
        } catch (IOException e) {
            ended = true;
            if (!isPipe) {
                throw new Failure("Cannot write the output, which is incomplete: " + e.getMessage() + ".");
            }
        }
    }
}
