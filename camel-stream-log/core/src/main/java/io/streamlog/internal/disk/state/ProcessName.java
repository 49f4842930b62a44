package io.streamlog.internal.disk.state;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;

/** How this process is named to one that finds a lock taken. */
public final class ProcessName {
    public static final String NAME = "pid " + ProcessHandle.current().pid() + " on host " + host();

    private static final int LONGEST_HOST = 64;

    private ProcessName() {}

    /** Avoids {@code InetAddress}, which would ask a name server. */
    private static String host() {
        String host;
        try {
            host = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException notLinux) {
            host = Stream.of("HOSTNAME", "COMPUTERNAME")
                    .map(System::getenv)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse("unknown");
        }
        return host.substring(0, Math.min(host.length(), LONGEST_HOST));
    }
}
