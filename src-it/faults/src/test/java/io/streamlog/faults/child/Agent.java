package io.streamlog.faults.child;

import static io.streamlog.faults.rig.Waiting.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.Progress;
import io.streamlog.StoredMessage;
import io.streamlog.StreamLogException;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Trim;
import io.streamlog.faults.rig.Follower;
import io.streamlog.faults.rig.Ledger;
import io.streamlog.faults.rig.Stores;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An application that does what its input says, and answers each line with one: a result, or an exception's type and
 * message. Its arguments are the settings and the data directories.
 */
public final class Agent {
    private final StreamStore store;
    private final Map<String, Subscription> subscriptions = new HashMap<>();
    private final Map<String, Ledger> ledgers = new HashMap<>();

    private Agent(StreamStore store) {
        this.store = store;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path[] directories = Stream.of(arguments).skip(1).map(Path::of).toArray(Path[]::new);
        try (StreamStore store = Stores.open(arguments[0], directories)) {
            Agent agent = new Agent(store);
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                try {
                    System.out.println(agent.obey(line.split(" ", -1)));
                } catch (StreamLogException e) {
                    System.out.println(e.getClass().getSimpleName() + ": " + e.getMessage());
                }
            }
        }
    }

    private String obey(String[] words) throws InterruptedException {
        return switch (words[0]) {
            case "append" -> append(words[1], Long.parseLong(words[2]));
            case "check" -> check(words[1]);
            case "read" -> "messages " + Stores.read(store.stream(words[1])).size();
            case "follow" -> follow(words[1], Long.parseLong(words[2]));
            case "consume" -> consume(words[1], words[2], Long.parseLong(words[3]));
            case "take" -> take(words[1], words[2]);
            case "state" -> subscription(words[1], words[2]).state().toString();
            case "trim" ->
                "segments "
                        + store.admin()
                                .trim(words[1], Trim.maxMessages(Long.parseLong(words[2])))
                                .segments();
            case "end-thread" -> endThread(words[1]);
            case "verify" ->
                "damage " + store.admin().verify(words[1], Progress.NONE).damage();
            case "directories" ->
                store.admin().directories().stream()
                        .map(directory -> directory.state().toString())
                        .collect(Collectors.joining(" "));
            default -> throw new IllegalArgumentException("Unknown command " + words[0]);
        };
    }

    private String append(String stream, long count) {
        Ledger ledger = ledgers.computeIfAbsent(stream, first -> new Ledger());
        try (StreamWriter writer = store.stream(stream).writer()) {
            for (long i = 0; i < count; i++) {
                ledger.send(writer);
            }
        }
        return "end " + ledger.end();
    }

    private static String endThread(String name) throws InterruptedException {
        Thread thread = Thread.getAllStackTraces().keySet().stream()
                .filter(each -> each.getName().equals(name))
                .findFirst()
                .orElseThrow();
        thread.interrupt();
        thread.join();
        return "ended";
    }

    private String check(String stream) {
        ledgers.get(stream).checkAllIn(store.stream(stream));
        return "nothing lost";
    }

    private String follow(String stream, long until) throws InterruptedException {
        try (Follower follower = new Follower(store.stream(stream))) {
            System.out.println("following");
            while (follower.position() < until) {
                follower.step();
            }
            return "read " + follower.messagesRead();
        }
    }

    private String consume(String stream, String consumer, long count) throws InterruptedException {
        List<StoredMessage> messages = Stores.consume(subscription(stream, consumer), count);
        return "offsets " + messages.get(0).offset() + " to "
                + messages.get(messages.size() - 1).offset();
    }

    /** Takes a delivery and leaves it unfinished. */
    private String take(String stream, String consumer) throws InterruptedException {
        return "offset "
                + subscription(stream, consumer).poll(PATIENCE).message().offset();
    }

    private Subscription subscription(String stream, String consumer) {
        return subscriptions.computeIfAbsent(
                stream + "/" + consumer, first -> store.stream(stream).subscribe(SubscriptionOptions.named(consumer)));
    }
}
