package io.streamlog.internal.concurrent;

import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Signals to be woken once, at the next event. With none, an event costs one volatile read. Thread-safe. */
public final class Listeners {
    private final Set<Signal> signals = ConcurrentHashMap.newKeySet();
    private volatile boolean any;

    public void add(Signal signal) {
        signals.add(signal);
        any = true;
    }

    public void remove(Signal signal) {
        signals.remove(signal);
    }

    public int size() {
        return signals.size();
    }

    public void wake() {
        if (any) {
            any = false;
            try {
                for (Iterator<Signal> each = signals.iterator(); each.hasNext(); ) {
                    Signal signal = each.next();
                    each.remove();
                    signal.wakeOne();
                }
            } catch (RuntimeException | Error e) {
                // The next event tries again.
                any = true;
                throw e;
            }
        }
    }
}
