package io.streamlog.benchmarks;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Describes where a run took place. */
final class Machine {
    private Machine() {}

    static String describe(Path data) throws IOException {
        UnixOperatingSystemMXBean system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        String libraries = Machine.class.getPackage().getImplementationVersion();
        return String.format(
                Locale.ROOT,
                "%d cores (%s), %.0f GiB of memory, %s, %s %s, `ulimit -n %d`, %s %s.%s",
                system.getAvailableProcessors(),
                processor(),
                system.getTotalMemorySize() / (double) (1 << 30),
                Files.getFileStore(data).type(),
                system.getName(),
                system.getVersion().replaceFirst("^(\\d+\\.\\d+).*", "$1"),
                system.getMaxFileDescriptorCount(),
                System.getProperty("java.vm.name"),
                System.getProperty("java.version"),
                libraries == null ? "" : "\n" + libraries + ".");
    }

    private static String processor() throws IOException {
        Path cpuinfo = Path.of("/proc/cpuinfo");
        List<String> lines = Files.isReadable(cpuinfo) ? Files.readAllLines(cpuinfo) : List.of();
        return lines.stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse(System.getProperty("os.arch"));
    }
}
