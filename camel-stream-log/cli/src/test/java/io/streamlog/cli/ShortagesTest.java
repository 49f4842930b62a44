package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.Message;
import io.streamlog.StreamStore;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

@EnabledOnOs(value = OS.LINUX, disabledReason = "needs tmpfs, ulimit and /proc")
class ShortagesTest extends CommandFixture {
    @RegisterExtension
    final Mounts mounts = new Mounts();

    @Test
    void listAndAppendSayThatTheDiskIsOutOfInodes() throws Exception {
        mounts.smallDisk(data);
        assertThat(new ProcessBuilder("mount", "-o", "remount,size=2g,nr_inodes=40", data.toString())
                        .start()
                        .waitFor())
                .isZero();
        seed("orders", 10);
        assertThat(run("list").succeeded()).contains(data + "  online").doesNotContain("inodes");
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 40; i++) {
                        Files.createFile(data.resolve(".filler-" + i));
                    }
                })
                .isInstanceOf(IOException.class);

        assertThat(unwrapped(run("list").succeeded())).contains("full", "out of inodes: 0 of 40 are free");
        assertThat(run("list", "--json").succeeded()).contains("out of inodes");
        assertThat(unwrapped(runWith("one\n", "append", "orders").failed(1))).contains("out of inodes");
    }

    @Test
    void listSaysThatTheApplicationIsOutOfDescriptors() throws Exception {
        Process application =
                javaAfter("ulimit -n 256", Leak.class, data.toString()).start();
        try {
            assertThat(application.inputReader().readLine()).isEqualTo("leaked");

            assertThat(unwrapped(run("list").succeeded()))
                    .contains(
                            "online", "pid " + application.pid(), "is out of file descriptors", "of 256", "ulimit -n");
        } finally {
            application.destroyForcibly().waitFor();
        }
        assertThat(run("list").succeeded()).doesNotContain("descriptors");
    }

    /** Writes a stream, and then uses up its descriptors. */
    static final class Leak {
        private Leak() {}

        public static void main(String[] arguments) throws IOException {
            try (StreamStore store =
                    StreamStore.builder(List.of(Path.of(arguments[0]))).open()) {
                store.stream("orders").writer().append(Message.of("one"));
                store.stream("orders").writer().flush();
                List<FileInputStream> leaked = new ArrayList<>();
                try {
                    while (leaked.size() < 256) {
                        leaked.add(new FileInputStream("/dev/null"));
                    }
                } catch (FileNotFoundException allTaken) {
                    System.out.println("leaked");
                }
                System.in.read();
                System.out.println(leaked.size());
            }
        }
    }
}
