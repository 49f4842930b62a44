package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@EnabledOnOs(value = OS.LINUX, disabledReason = "reads /proc")
class NoNetworkPortTest extends CommandFixture {
    /** The column of the inode in Linux's tables of Internet sockets. */
    private static final int INODE = 9;

    @Test
    void anApplicationThatAnswersCommandsHasNoInternetSocket() throws IOException {
        try (ApplicationProcess application = ApplicationProcess.start("segment-messages=10", data)) {
            runWith("one", "append", "orders").succeeded();
            Path process = Path.of("/proc", Long.toString(application.pid()));

            assertThat(openFiles(process))
                    .anyMatch(file -> file.startsWith("socket:"))
                    .noneMatch(internetSockets(process)::contains);
        }
    }

    private static List<String> openFiles(Path process) throws IOException {
        List<String> files = new ArrayList<>();
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(process.resolve("fd"))) {
            for (Path descriptor : descriptors) {
                try {
                    files.add(Files.readSymbolicLink(descriptor).toString());
                } catch (NoSuchFileException ignored) {
                    // It was closed after the listing.
                }
            }
        }
        return files;
    }

    private static List<String> internetSockets(Path process) throws IOException {
        List<String> sockets = new ArrayList<>();
        for (String protocol : List.of("tcp", "tcp6", "udp", "udp6")) {
            Path table = process.resolve("net").resolve(protocol);
            if (Files.exists(table)) {
                for (String row : Files.readAllLines(table)) {
                    sockets.add("socket:[" + row.strip().split(" +", -1)[INODE] + "]");
                }
            }
        }
        return sockets;
    }
}
