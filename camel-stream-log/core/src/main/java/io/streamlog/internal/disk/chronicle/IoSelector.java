package io.streamlog.internal.disk.chronicle;

import io.streamlog.Io;
import io.streamlog.StreamLogException;
import io.streamlog.internal.disk.fs.Descriptors;
import io.streamlog.internal.disk.fs.NoDescriptorsException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The one place that decides whether a file may be written through a mapping. It loads Chronicle only to allow that. */
public final class IoSelector {
    /** Filesystems that overwrite in place. On others a reserved block is no guard against a fault on a full disk. */
    private static final Set<String> SAFE_TO_MAP = Set.of("ext2", "ext3", "ext4", "xfs", "tmpfs", "overlay");

    private static final AtomicBoolean FLAGS_LISTED = new AtomicBoolean();

    /**
     * A way to write.
     *
     * @param isMapped whether it is {@link Io#MAPPED} rather than {@link Io#FILE}
     * @param reason why, as a clause
     */
    public record Choice(boolean isMapped, String reason) {
        @Override
        public String toString() {
            return "io=" + (isMapped ? "mapped" : "file") + ", since " + reason;
        }
    }

    private IoSelector() {}

    /** Chooses for the files in a folder. It asks the system each time, since another disk may be mounted there by now. */
    public static Choice select(Io requested, Path folder) {
        if (requested != Io.AUTO) {
            check(requested, folder);
            return new Choice(requested == Io.MAPPED, "that is set");
        }
        String type;
        try {
            type = Descriptors.open(() -> typeOf(folder));
        } catch (NoDescriptorsException e) {
            return new Choice(false, "the type of its filesystem cannot be read while " + e.getMessage());
        } catch (IOException e) {
            return new Choice(false, "the type of its filesystem cannot be read");
        }
        // The filesystem first, so that nobody is asked for flags that would change nothing.
        String obstacle = SAFE_TO_MAP.contains(type)
                ? ChronicleRuntime.obstacle()
                : "a mapping is not known to be safe on " + type;
        try {
            obstacle = obstacle != null ? obstacle : ChronicleTrial.obstacle(folder);
        } catch (NoDescriptorsException e) {
            obstacle = "Chronicle Queue cannot be tried while " + e.getMessage();
        } catch (IOException e) {
            obstacle = "Chronicle Queue could not be tried " + e.getMessage();
        }
        return obstacle == null ? new Choice(true, "the JVM and " + type + " allow it") : new Choice(false, obstacle);
    }

    /** Returns a text for the log that ends in a reason. Only the first to list the missing JVM flags keeps them. */
    public static String withFlagsOnce(String text) {
        int start = text.indexOf(ChronicleRuntime.FLAGS_FOLLOW);
        return start >= 0 && FLAGS_LISTED.getAndSet(true)
                ? text.substring(0, start) + "the JVM flags logged earlier"
                : text;
    }

    /** Throws if this JVM cannot write in that way on any disk. */
    public static void check(Io requested) {
        check(requested, null);
    }

    private static void check(Io requested, @Nullable Path folder) {
        if (requested != Io.MAPPED) {
            return;
        }
        String obstacle = ChronicleRuntime.obstacle();
        try {
            obstacle = obstacle != null ? obstacle : ChronicleTrial.obstacle(folder);
        } catch (IOException undecided) {
            // The write that follows reports the state of the disk.
        }
        if (obstacle != null) {
            throw new StreamLogException("Use io=auto or io=file: io=mapped cannot work here, since " + obstacle);
        }
    }

    private static String typeOf(Path folder) throws IOException {
        try {
            return Files.getFileStore(folder).type().toLowerCase(Locale.ROOT);
        } catch (IOException e) {
            // The JDK hides why it could not read the mount table. This type has the descriptors looked at.
            throw new FileSystemException(folder.toString(), null, e.getMessage());
        }
    }
}
