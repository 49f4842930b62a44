package io.streamlog.camel.internal.streams;

import io.streamlog.StreamSettings;
import io.streamlog.camel.internal.options.Directories;
import org.jspecify.annotations.Nullable;

/**
 * What one URI says about a stream.
 *
 * @param streams those of the URI's component
 * @param name the stream's name
 * @param uri for errors
 * @param directories null if the URI states none
 * @param settings the other stream options that it states
 */
public record StreamReference(
        Streams streams, String name, String uri, @Nullable Directories directories, StreamSettings settings) {

    /** Adds these options to the stream's, without opening anything. */
    public Claim declare() {
        return streams.named(name).claim(this, false);
    }

    /** Adds these options to the stream's, opens it, and keeps it in its directory until the claim is closed. */
    public Claim use() {
        Claim claim = streams.named(name).claim(this, true);
        try {
            claim.open();
            return claim;
        } catch (RuntimeException | Error e) {
            claim.close();
            throw e;
        }
    }
}
