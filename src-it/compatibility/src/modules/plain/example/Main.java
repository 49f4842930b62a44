package example;

import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.StreamLog;
import io.streamlog.StreamReader;
import io.streamlog.StreamStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        try (StreamStore store = StreamStore.open(Path.of("data"))) {
            StreamLog log = store.stream("orders");
            log.writer().append(List.of(Message.of("hello"), Message.of(Duration.ofMinutes(1))));
            try (StreamReader reader = log.read(Position.first())) {
                System.out.println(StreamStore.class.getModule().getName() + " read "
                        + List.of(reader.next().body(), reader.next().body()));
            }
        }
    }
}
