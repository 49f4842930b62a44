package io.streamlog.camel.internal.streams;

import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.camel.internal.options.Directories;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Merges what the endpoints of one name state. The core merges every option but the directory, which decides the store
 * and so is merged here; the store is chosen as late as possible. Thread-safe.
 */
final class SharedStream {
    private final String name;
    private final Stores stores;
    private final Set<Claim> claims = new LinkedHashSet<>();
    private final Map<Claim, StreamLog.Statement> statements = new HashMap<>();
    // Outlives the claim that stated it: the stream stays put when toD evicts that endpoint.
    private @Nullable Directories directories;
    private volatile @Nullable OpenStream open;

    SharedStream(String name, Stores stores) {
        this.name = name;
        this.stores = stores;
    }

    synchronized Claim claim(StreamReference reference, boolean inUse) {
        Directories stated = reference.directories();
        if (stated != null && !stated.equals(directories)) {
            moveTo(stated, reference.uri());
        }
        Claim claim = new Claim(this, reference, inUse);
        OpenStream current = open;
        if (current != null) {
            open = state(claim, current);
        }
        claims.add(claim);
        return claim;
    }

    synchronized void release(Claim claim) {
        claims.remove(claim);
        StreamLog.Statement statement = statements.remove(claim);
        if (statement != null) {
            statement.close();
        }
    }

    /** Releases the claims of endpoints that are not among these. Running producers and consumers keep theirs. */
    synchronized void retainEndpoints(Set<String> uris) {
        for (Claim claim : Set.copyOf(claims)) {
            if (!claim.isInUse() && !uris.contains(claim.reference().uri())) {
                release(claim);
            }
        }
    }

    OpenStream open() {
        OpenStream current = open;
        return current != null ? current : openInStore();
    }

    @Nullable
    OpenStream ifOpen() {
        return open;
    }

    /** Leaves the store. The claims stay, and are stated again when the stream is next opened. */
    synchronized void leaveStore() {
        open = null;
        statements.values().forEach(StreamLog.Statement::close);
        statements.clear();
    }

    private synchronized OpenStream openInStore() {
        OpenStream opened = open;
        if (opened != null) {
            return opened;
        }
        StreamStore store = stores.open(directories);
        opened = new OpenStream(store, store.stream(name), stores.defaultSettings());
        try {
            for (Claim claim : claims) {
                opened = state(claim, opened);
            }
        } catch (RuntimeException | Error e) {
            leaveStore();
            throw e;
        }
        open = opened;
        return opened;
    }

    private OpenStream state(Claim claim, OpenStream stream) {
        StreamSettings settings = claim.reference().settings();
        if (settings.equals(StreamSettings.defaults())) {
            return stream;
        }
        statements.put(claim, stream.log().configure(settings, claim.reference().uri()));
        return new OpenStream(stream.store(), stream.log(), stream.settings().with(settings));
    }

    private void moveTo(Directories stated, String uri) {
        Directories present = stores.resolve(directories);
        boolean moves = !present.equals(stores.resolve(stated));
        for (Claim other : claims) {
            if (other.reference().directories() != null) {
                throw conflict(uri, stated, other.reference().uri() + " states " + directories);
            }
        }
        for (Claim other : claims) {
            if (moves && other.isInUse()) {
                throw conflict(uri, stated, other.reference().uri() + " already uses it in " + present);
            }
        }
        directories = stated;
        if (moves) {
            leaveStore();
        }
    }

    private IllegalArgumentException conflict(String uri, Directories stated, String other) {
        return new IllegalArgumentException(
                "Stream '" + name + "' is given two values for directory: " + uri + " states " + stated + ", but "
                        + other + ". Give both the same directory, or set it on the component.");
    }
}
