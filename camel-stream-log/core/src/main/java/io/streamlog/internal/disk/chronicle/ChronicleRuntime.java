package io.streamlog.internal.disk.chronicle;

import io.streamlog.StreamLogException;
import java.util.ArrayList;
import java.util.List;

/** What must be true of the JVM before any Chronicle class loads. This class loads none. */
public final class ChronicleRuntime {
    /** No usage reports, no banner, and no thread that polls every disk. */
    private static final List<String> SWITCHES = List.of(
            "chronicle.analytics.disable",
            "chronicle.announcer.disable",
            "chronicle.disk.monitor.disable",
            "disable.perf.info",
            // With assertions on, as in tests, it keeps an entry for every segment and scans them all at each roll.
            "disable.ctl.orphan.tracking");

    private ChronicleRuntime() {}

    /** Quiets Chronicle, and names the missing JVM flags, since its own errors point elsewhere. */
    public static void prepare() {
        SWITCHES.forEach(name -> System.getProperties().putIfAbsent(name, "true"));
        Module base = Object.class.getModule();
        Module library = ChronicleRuntime.class.getModule();
        List<String> missing = new ArrayList<>();
        if (!base.isOpen("java.lang.reflect", library)) {
            missing.add("--add-opens=java.base/java.lang.reflect=ALL-UNNAMED");
        }
        if (!base.isExported("sun.nio.ch", library)) {
            missing.add("--add-exports=java.base/sun.nio.ch=ALL-UNNAMED");
        }
        if (missing.isEmpty()) {
            return;
        }
        // Chronicle only warns without this one, so it is asked for but never the reason to refuse.
        if (!base.isExported("jdk.internal.ref", library)) {
            missing.add("--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED");
        }
        throw new StreamLogException("stream-log needs JVM flags for Chronicle Queue. Add these to the java command or"
                + " to JDK_JAVA_OPTIONS: " + String.join(" ", missing));
    }
}
