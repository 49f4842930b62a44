package io.streamlog.internal.engine;

import io.streamlog.StreamLogException;
import io.streamlog.internal.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * Why a consumer is held up. It keeps no exception, which could keep a message's body with it.
 *
 * @param partition that of the message that failed
 * @param offset that of the message, or of a batch's first; -1 if no message is at fault
 * @param attempts those that the message has had
 * @param type the class of the root cause
 * @param text its text, shortened; null if it has none, or must not be shown
 */
public record ConsumerFailure(
        int partition,
        long offset,
        int attempts,
        String type,
        @Nullable String text) {
    private static final int MAX_TEXT_CHARS = 600;
    private static final int MAX_CAUSES_FOLLOWED = 1000;

    public static ConsumerFailure of(Throwable failure, boolean withText) {
        return of(0, -1, 0, failure, withText);
    }

    /** Has no lambda, since a delivery may fail for want of heap, and one would then never link. */
    public static ConsumerFailure of(int partition, long offset, int attempts, Throwable failure, boolean withText) {
        Throwable root = failure;
        String text = null;
        try {
            for (int depth = 0; depth < MAX_CAUSES_FOLLOWED && !explainsItself(root); depth++) {
                Throwable cause = root.getCause();
                if (cause == null) {
                    break;
                }
                root = cause;
            }
            text = withText || explainsItself(root) ? root.getMessage() : null;
        } catch (Throwable broken) {
            // An application's exception can override those methods. Its class still tells something.
        }
        String clipped = text == null ? null : Text.clip(text, MAX_TEXT_CHARS);
        return new ConsumerFailure(partition, offset, attempts, root.getClass().getName(), clipped);
    }

    public boolean isOfMessage() {
        return offset >= 0;
    }

    /** Returns the root cause as a stack trace begins. */
    public String cause() {
        return text == null ? type : type + ": " + text;
    }

    /** The library's specific exceptions quote no body, and name the stream and the remedy, which their causes do not. */
    private static boolean explainsItself(Throwable failure) {
        return failure instanceof StreamLogException
                && failure.getClass() != StreamLogException.class
                && failure.getClass().getPackageName().equals(StreamLogException.class.getPackageName());
    }
}
