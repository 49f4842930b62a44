package io.streamlog.internal.control;

import io.streamlog.CorruptStreamException;
import io.streamlog.DiskFailedException;
import io.streamlog.DiskFullException;
import io.streamlog.NoSuchStreamException;
import io.streamlog.StreamFullException;
import io.streamlog.StreamLockedException;
import io.streamlog.StreamLogException;
import java.util.List;
import java.util.function.Function;

/** Carries an exception's text and kind to the client. The kinds are part of the protocol, so no class's name is sent. */
final class Failures {
    static final String FAILURE = "failure";

    private static final List<Kind<?>> KINDS = List.of(
            new Kind<>("invalid", IllegalArgumentException.class, IllegalArgumentException::new),
            new Kind<>("corrupt", CorruptStreamException.class, CorruptStreamException::new),
            new Kind<>("disk-failed", DiskFailedException.class, text -> new DiskFailedException(text, null)),
            new Kind<>("disk-full", DiskFullException.class, text -> new DiskFullException(text, null)),
            new Kind<>("in-doubt", InDoubtException.class, text -> new InDoubtException(text, null)),
            new Kind<>("no-such-stream", NoSuchStreamException.class, text -> new NoSuchStreamException(text, null)),
            new Kind<>("stream-full", StreamFullException.class, text -> new StreamFullException(text, null)),
            new Kind<>("stream-locked", StreamLockedException.class, text -> new StreamLockedException(text, null)));

    private record Kind<E extends RuntimeException>(String name, Class<E> type, Function<String, E> create) {}

    private Failures() {}

    static Fields encode(RuntimeException e) {
        String name = KINDS.stream()
                .filter(kind -> kind.type().isInstance(e))
                .map(Kind::name)
                .findFirst()
                .orElse("other");
        return new Fields().with(FAILURE, String.valueOf(e.getMessage())).with("kind", name);
    }

    static RuntimeException decode(Fields reply) {
        for (Kind<?> kind : KINDS) {
            if (kind.name().equals(reply.text("kind"))) {
                return kind.create().apply(reply.text(FAILURE));
            }
        }
        return new StreamLogException(reply.text(FAILURE));
    }
}
