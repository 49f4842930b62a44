package io.streamlog.camel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StreamStore;
import java.io.IOException;
import java.nio.file.Path;

/** Another process, which is the writer of a stream until it is killed or its input closes. */
public final class WriterProcess {
    private WriterProcess() {}

    /** Returns once the process holds the stream. */
    public static Process start(Path directory, String stream) throws IOException {
        Process process = ChildJvm.command(
                        ChildJvm.CLASS_PATH, WriterProcess.class.getName(), directory.toString(), stream)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("holding");
        return process;
    }

    public static void main(String[] arguments) throws IOException {
        try (StreamStore store = StreamStore.open(Path.of(arguments[0]))) {
            store.stream(arguments[1]).writer().flush();
            System.out.println("holding");
            System.in.readAllBytes();
        }
    }
}
