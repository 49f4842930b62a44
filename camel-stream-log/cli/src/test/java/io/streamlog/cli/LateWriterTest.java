package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.Progress;
import io.streamlog.StreamStore;
import io.streamlog.internal.control.ControlServer;
import io.streamlog.internal.control.LocalWithFallback;
import io.streamlog.internal.control.StreamChanges;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An application that takes the writer's lock after a command has found it free. */
class LateWriterTest extends CommandFixture {
    @Test
    void theChangeRunsInThatApplication() throws IOException {
        seed("orders", 35);
        try (StreamStore store = ControlServer.withoutSocket(StreamStore.open(data))) {
            StreamChanges changes = new LocalWithFallback(
                    store, () -> new Applications(List.of(data), "orders", null, cancellation).writer());

            try (ApplicationProcess application = ApplicationProcess.start("compress=true", data)) {
                assertThat(changes.compact("orders", Progress.NONE).stream()).isEqualTo("orders");
                assertThat(changes.repair("orders", Progress.NONE).messages()).isEqualTo(35);
                changes.delete("orders");
                assertThat(application.send()).isZero();
            }
        }
    }
}
