package io.streamlog.faults.inject;

import io.streamlog.StreamLogException;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/**
 * Throws at one site of the instrumented library, and holds the application's calls to the contract: the call that meets
 * the fault may throw it or a {@link StreamLogException}, and the next call works. One instance serves one case.
 */
public final class Injector {
    /** Ends the name of a site that allocates only once in a JVM. Such a site fails during a spike, but starts none. */
    static final String CONSTANT = "string constant";

    /** A call may wait for memory to come back, so a spike does not last for ever. */
    private static final long LONGEST_SPIKE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** Set on the application's threads. The library's own threads have none, and can fail at any time. */
    private static final ThreadLocal<Caller> CALLER = new ThreadLocal<>();

    private static volatile Injector armed;

    enum Fault {
        ONE_OUT_OF_MEMORY,
        ONE_RUNTIME_EXCEPTION,
        /** An OutOfMemoryError at every site, on every thread, until the application's call has returned. */
        HEAP_SPIKE
    }

    /** The fault to throw when a site is reached for the {@code hit}th time, counted from 1. */
    record Case(Fault fault, String site, int hit) {
        static final Case NONE = new Case(Fault.ONE_OUT_OF_MEMORY, "no site", 1);
    }

    /** A call to the library that returns nothing. */
    interface Action {
        void run() throws Exception;
    }

    private final Case planned;
    private final Map<String, Integer> hits = new TreeMap<>();
    private Throwable first;
    private Caller firstCaller;
    private int thrown;
    private boolean spiking;
    private long spikeStart;

    Injector(Case planned) {
        this.planned = planned;
    }

    /** Called by the instrumented library. */
    public static void reach(String site) {
        Injector current = armed;
        if (current != null) {
            Caller caller = CALLER.get();
            if (caller == null || (caller.calling && caller.owner.equals(current))) {
                current.hit(site, caller);
            }
        }
    }

    /** Makes this thread one of the application's, which meets faults only within {@link #attempt}. */
    void enrol() {
        CALLER.set(new Caller(this));
    }

    void arm() {
        armed = this;
    }

    synchronized void disarm() {
        spiking = false;
        if (equals(armed)) {
            armed = null;
        }
    }

    /** Makes one call, and returns whether it succeeded. */
    boolean attempt(Action action) throws Exception {
        Caller caller = CALLER.get();
        int thrownBefore;
        synchronized (this) {
            thrownBefore = spiking ? -1 : thrown;
        }
        caller.calling = true;
        try {
            action.run();
            return true;
        } catch (RuntimeException | OutOfMemoryError e) {
            requireExplained(e, caller, thrownBefore);
            return false;
        } finally {
            caller.calling = false;
            endSpikeOf(caller);
        }
    }

    /** Repeats a call until it succeeds, which the contract bounds. */
    void repeat(Action action) throws Exception {
        boolean succeeded;
        do {
            succeeded = attempt(action);
        } while (!succeeded);
    }

    <T> T get(Callable<T> call) throws Exception {
        var result = new Object() {
            T value;
        };
        repeat(() -> result.value = call.call());
        return result.value;
    }

    synchronized SortedMap<String, Integer> hits() {
        return new TreeMap<>(hits);
    }

    /** Returns the first fault thrown, or null if the threads' timing kept the planned hit from coming. */
    synchronized Throwable firstFault() {
        return first;
    }

    private synchronized void hit(String site, Caller caller) {
        spiking &= System.nanoTime() - spikeStart < LONGEST_SPIKE_NANOS;
        boolean due = !site.endsWith(CONSTANT)
                && hits.merge(site, 1, Integer::sum) == planned.hit()
                && site.equals(planned.site());
        if (!(due || spiking) || !equals(armed) || isInitialisingAClass()) {
            return;
        }
        thrown++;
        Throwable fault =
                planned.fault() == Fault.ONE_RUNTIME_EXCEPTION ? new InjectedException() : new InjectedError();
        if (due) {
            first = fault;
            firstCaller = caller;
            spiking = planned.fault() == Fault.HEAP_SPIKE;
            spikeStart = System.nanoTime();
        }
        if (fault instanceof Error error) {
            throw error;
        }
        throw (RuntimeException) fault;
    }

    private synchronized void endSpikeOf(Caller caller) {
        spiking &= firstCaller != null && !firstCaller.equals(caller);
    }

    private synchronized void requireExplained(Throwable failure, Caller caller, int thrownBefore) {
        if (!(failure instanceof InjectedError
                || failure instanceof InjectedException
                || failure instanceof StreamLogException)) {
            throw new AssertionError("A call threw neither the fault nor a StreamLogException: " + failure, failure);
        }
        // Another thread's fault can take until a later call of this thread to show, but does so only once.
        boolean fromElsewhere = thrown > 0 && !caller.equals(firstCaller) && !caller.hasFailedLate;
        if (thrown == thrownBefore) {
            if (!fromElsewhere) {
                throw new AssertionError("A call failed that met no fault: " + failure, failure);
            }
            caller.hasFailedLate = true;
        }
    }

    /** A class whose initialiser fails is unusable for good, which no library can help. */
    private static boolean isInitialisingAClass() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
    }

    private static final class Caller {
        final Injector owner;
        boolean calling;
        boolean hasFailedLate;

        Caller(Injector owner) {
            this.owner = owner;
        }
    }

    private static final class InjectedError extends OutOfMemoryError {
        private static final long serialVersionUID = 1;
    }

    private static final class InjectedException extends RuntimeException {
        private static final long serialVersionUID = 1;
    }
}
