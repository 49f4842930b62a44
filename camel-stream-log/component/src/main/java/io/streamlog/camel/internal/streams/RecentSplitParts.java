package io.streamlog.camel.internal.streams;

import io.streamlog.internal.text.Text;
import java.util.LinkedHashMap;
import java.util.Map;

/** The dedup ids of the latest parts of splits. This tells parts that share an id from a split that runs again. Thread-safe. */
public final class RecentSplitParts {
    private static final int REMEMBERED = 8192;
    private static final int ID_CHARS = 100;

    /** An id can be of any length, so its hash stands for its end. */
    private record Use(String stream, Object split, String idStart, int idHash) {}

    private final Map<Use, Object> indexes = new LinkedHashMap<>();

    RecentSplitParts() {}

    /** Records a send that has succeeded, and returns whether another part of that split has sent the same id. */
    public synchronized boolean add(String stream, Object split, Object index, String id) {
        Object earlier = indexes.putIfAbsent(new Use(stream, split, Text.clip(id, ID_CHARS), id.hashCode()), index);
        if (indexes.size() > REMEMBERED) {
            indexes.remove(indexes.keySet().iterator().next());
        }
        return earlier != null && !earlier.equals(index);
    }
}
