package io.streamlog.internal.disk.chronicle;

import io.streamlog.internal.text.Platform;
import java.util.ArrayList;
import java.util.List;
import net.openhft.chronicle.core.io.BackgroundResourceReleaser;
import net.openhft.chronicle.core.shutdown.PriorityHook;
import org.jspecify.annotations.Nullable;

/** What must be true of the JVM before any Chronicle class loads. Only {@link #start} loads any. */
final class ChronicleRuntime {
    /** No usage reports, no banner, and no thread that polls every disk. */
    private static final List<String> SWITCHES = List.of(
            "chronicle.analytics.disable",
            "chronicle.announcer.disable",
            "chronicle.disk.monitor.disable",
            "disable.perf.info",
            // With assertions on, as in tests, it keeps an entry for every segment and scans them all at each roll.
            "disable.ctl.orphan.tracking");

    private static final String BACKGROUND_RELEASER = "background.releaser";

    /** In an obstacle, these words start the list of missing flags, which runs to its end. */
    static final String FLAGS_FOLLOW = "these JVM flags";

    private ChronicleRuntime() {}

    /** Quiets Chronicle. */
    static void prepare() {
        SWITCHES.forEach(name -> System.getProperties().putIfAbsent(name, "true"));
    }

    /**
     * Quiets Chronicle before its first use. Its background thread and shutdown hook last as long as the JVM, and keep alive the
     * class loaders of the code that started them. So if one of those can be closed, Chronicle starts without both, and releases
     * each file on the thread that closes it. A Chronicle that the application has already started is left as it is.
     */
    static void start(@Nullable ClassLoader callersLoader) {
        prepare();
        ClassLoader system = ClassLoader.getSystemClassLoader();
        boolean permanent = system.equals(ChronicleRuntime.class.getClassLoader())
                && (callersLoader == null || system.equals(callersLoader));
        if (permanent || System.getProperties().putIfAbsent(BACKGROUND_RELEASER, "false") != null) {
            return;
        }
        try {
            boolean first = PriorityHook.getRegisteredHook() == null;
            BackgroundResourceReleaser.releasePendingResources();
            if (first) {
                // It would only wait for that thread. Chronicle registers a new hook if it needs one.
                PriorityHook.clear();
            }
        } finally {
            // It has been read, and other class loaders have a Chronicle of their own.
            System.clearProperty(BACKGROUND_RELEASER);
        }
    }

    /** Returns a clause that says why Chronicle cannot write in this JVM, or null. Its own errors point elsewhere. */
    static @Nullable String obstacle() {
        if (Platform.WINDOWS) {
            return "Windows cannot shorten a file that is mapped";
        }
        List<String> missing = missingFlags();
        if (!missing.isEmpty() && ChronicleRuntime.class.getModule().isNamed()) {
            return "stream-log is on the module path. Chronicle Queue's faster appender needs both on the class path, and"
                    + " " + FLAGS_FOLLOW + ": " + String.join(" ", missing);
        }
        if (!missing.isEmpty()) {
            return "Chronicle Queue's faster appender needs " + FLAGS_FOLLOW
                    + ", on the java command or in JDK_JAVA_OPTIONS: " + String.join(" ", missing);
        }
        if ("deny".equals(System.getProperty("sun.misc.unsafe.memory.access"))) {
            return "Chronicle Queue's faster appender needs the JVM flag --sun-misc-unsafe-memory-access=allow";
        }
        return null;
    }

    private static List<String> missingFlags() {
        Module base = Object.class.getModule();
        Module library = ChronicleRuntime.class.getModule();
        List<String> missing = new ArrayList<>();
        if (!base.isOpen("java.lang.reflect", library)) {
            missing.add("--add-opens=java.base/java.lang.reflect=ALL-UNNAMED");
        }
        if (!base.isExported("sun.nio.ch", library)) {
            missing.add("--add-exports=java.base/sun.nio.ch=ALL-UNNAMED");
        }
        // Chronicle only warns without this one, so it is asked for but never the reason to refuse.
        if (!missing.isEmpty() && !base.isExported("jdk.internal.ref", library)) {
            missing.add("--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED");
        }
        return missing;
    }
}
