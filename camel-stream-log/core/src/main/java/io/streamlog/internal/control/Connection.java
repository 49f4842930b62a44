package io.streamlog.internal.control;

import io.streamlog.internal.text.Text;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives frames, and never waits without a limit. A frame is {@code SLC}, the protocol's version (8 bits), the length
 * of the content (32 bits, big-endian), and the content, which is {@link Fields}.
 *
 * <p>One thread uses it. Others may call {@link #close}, {@link #wake} and, while that thread receives nothing, {@link #hasInput}.
 */
final class Connection implements Closeable {
    private static final int VERSION = 1;

    private static final int MAGIC = 'S' << 16 | 'L' << 8 | 'C';
    private static final int HEADER_BYTES = 8;

    /** The JDK copies each transfer through a direct buffer of its size, which it then keeps for the thread. */
    private static final int CHUNK_BYTES = 64 << 10;

    private static final Duration SEND_TIMEOUT = Duration.ofSeconds(30);

    private final SocketChannel channel;
    private final Selector selector;
    private final SelectionKey key;
    private final ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
    private ByteBuffer content = ByteBuffer.allocate(0);
    private ByteBuffer unsent = ByteBuffer.allocate(0);
    private volatile boolean woken;

    /** Takes over the channel, unless it throws. */
    Connection(SocketChannel channel) throws IOException {
        this.channel = channel;
        this.selector = Selector.open();
        try {
            this.key = channel.configureBlocking(false).register(selector, 0);
        } catch (Throwable e) {
            selector.close();
            throw e;
        }
    }

    /**
     * Returns the next frame, or null if it is not complete in time. A later call then goes on with it.
     *
     * @throws EOFException if the other end has closed the connection
     * @throws MalformedException also if the frame is larger than {@code maxBytes}; no further frame can be read
     */
    @Nullable
    Fields receive(int maxBytes, Duration timeout) throws IOException {
        long deadline = System.nanoTime() + timeout.toNanos();
        if (!fill(header, deadline)) {
            return null;
        }
        int length = checkHeader(maxBytes);
        while (content.position() < length) {
            if (!content.hasRemaining()) {
                // Grows with what has arrived, so that a mere claim of a size takes no memory.
                int capacity = (int) Math.min(length, Math.max(CHUNK_BYTES, 2L * content.capacity()));
                content = ByteBuffer.wrap(Arrays.copyOf(content.array(), capacity))
                        .position(content.position());
            }
            if (!fill(content, deadline)) {
                return null;
            }
        }
        byte[] bytes = content.array();
        header.clear();
        content = ByteBuffer.allocate(0);
        return Fields.decode(bytes);
    }

    /** Returns whether the other end has sent anything more, or has gone. */
    boolean hasInput() {
        try {
            return header.position() > 0 || channel.read(header) != 0;
        } catch (IOException gone) {
            return true;
        }
    }

    void send(Fields fields) throws IOException {
        send(fields.encode());
    }

    void send(byte[] encoded) throws IOException {
        drain();
        unsent = frameOf(encoded);
        drain();
    }

    /** Sends without waiting, or drops the frame if the other end has yet to take an earlier one. */
    void offer(Fields fields) throws IOException {
        if (writeSome()) {
            unsent = frameOf(fields.encode());
            writeSome();
        }
    }

    /** Makes this and every later wait end at once, as if its time were up. */
    void wake() {
        woken = true;
        selector.wakeup();
    }

    @Override
    public void close() {
        try (channel) {
            selector.close();
        } catch (IOException ignored) {
            // Nothing is buffered here, and the descriptors are released all the same.
        }
    }

    private int checkHeader(int maxBytes) {
        int start = header.getInt(0);
        long length = Integer.toUnsignedLong(header.getInt(4));
        if (start >>> 8 != MAGIC) {
            throw new MalformedException("what was sent is not stream-log's protocol", null);
        } else if ((start & 0xFF) != VERSION) {
            throw new MalformedException(
                    "one speaks version " + (start & 0xFF) + " of the protocol, and the other " + VERSION, null);
        } else if (length > maxBytes) {
            throw new MalformedException(
                    Text.count(length, "byte") + " were announced, and the limit is " + Text.count(maxBytes, "byte"),
                    null);
        }
        return (int) length;
    }

    private static ByteBuffer frameOf(byte[] encoded) {
        return ByteBuffer.allocate(HEADER_BYTES + encoded.length)
                .putInt(MAGIC << 8 | VERSION)
                .putInt(encoded.length)
                .put(encoded)
                .flip();
    }

    private boolean fill(ByteBuffer buffer, long deadline) throws IOException {
        while (buffer.hasRemaining()) {
            int count = channel.read(chunkOf(buffer));
            if (count < 0) {
                throw new EOFException("it was closed");
            }
            buffer.position(buffer.position() + count);
            if (count == 0 && !await(SelectionKey.OP_READ, deadline)) {
                return false;
            }
        }
        return true;
    }

    private void drain() throws IOException {
        long deadline = System.nanoTime() + SEND_TIMEOUT.toNanos();
        while (!writeSome()) {
            if (!await(SelectionKey.OP_WRITE, deadline)) {
                throw new InterruptedIOException("it takes no more data");
            }
        }
    }

    /** Returns whether nothing is left to send. */
    private boolean writeSome() throws IOException {
        while (unsent.hasRemaining()) {
            int count = channel.write(chunkOf(unsent));
            if (count == 0) {
                return false;
            }
            unsent.position(unsent.position() + count);
        }
        return true;
    }

    private static ByteBuffer chunkOf(ByteBuffer buffer) {
        return buffer.slice(buffer.position(), Math.min(buffer.remaining(), CHUNK_BYTES));
    }

    private boolean await(int operation, long deadline) throws IOException {
        long left = deadline - System.nanoTime();
        if (left <= 0 || woken) {
            return false;
        }
        // A selector does not wait on an interrupted thread, which would spin until the deadline.
        boolean interrupted = Thread.interrupted();
        try {
            key.interestOps(operation);
            selector.select(ready -> {}, TimeUnit.NANOSECONDS.toMillis(left) + 1);
            return true;
        } catch (ClosedSelectorException | CancelledKeyException e) {
            throw (IOException) new ClosedChannelException().initCause(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
