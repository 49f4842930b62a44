package io.streamlog.internal.json;

/** A line of input cannot be used. The message gives its number, the cause and the remedy. */
public final class BadLineException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    /** Why a line was refused, for callers that have a remedy of their own to add. */
    public enum Kind {
        ENCODING,
        COMPRESSED,
        LENGTH,
        CONTENT
    }

    private final Kind kind;

    BadLineException(long line, Kind kind, String problem) {
        super("Line " + line + " " + problem);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
