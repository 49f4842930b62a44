package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.streamlog.KafkaOptions;
import io.streamlog.Message;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamLog;
import io.streamlog.StreamSettings;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.testbroker.Account;
import io.streamlog.testbroker.BrokerProxy;
import io.streamlog.testbroker.SharedBroker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands with {@code --brokers}, on a real broker. */
class KafkaTest extends CommandFixture {
    private final String prefix = SharedBroker.newTopicPrefix();

    @Test
    void aStreamIsMigratedAndThenReadWrittenAndAdministeredOnKafka() throws Exception {
        seed("orders", 25);
        run("trim", "orders", "--before", "10", "--yes").succeeded();
        run("seek", "orders", "billing", "17").succeeded();
        run("seek", "orders", "shipping", "23").succeeded();
        failAll("orders", deadLettering().withConsumerName("shipping"));

        Result migrated = kafka("migrate", "orders");
        assertThat(unwrapped(migrated.succeeded()))
                .contains("to the topic " + prefix + "orders: 15 messages at offsets 10 to 24.")
                .contains("consumer billing at offset 17, 8 messages unread");
        assertThat(migrated.err()).contains("'orders.dead' holds dead letters of 'orders'");
        assertThat(kafka("migrate", "orders.dead", "--json").json())
                .containsEntry("/copied", "2")
                .containsEntry("/topic", prefix + "orders.dead");

        assertThat(kafkaWith("one\ntwo\n", "append", "orders").succeeded())
                .isEqualTo("Appended 2 messages to orders, at offsets 25 to 26.\n");
        assertThat(kafka("cat", "orders", "--offset", "-3").succeeded()).isEqualTo("msg24\none\ntwo\n");
        assertThat(kafka("cat", "orders", "--until", "11", "--json").json())
                .containsEntry("/offset", "10")
                .containsEntry("/timestamp", "2026-01-31T08:00:00.000Z")
                .containsEntry("/types/headers/n", "long");
        assertThat(kafka("seek", "orders", "billing", "20").succeeded())
                .isEqualTo("Moved billing from offset 17 to 20.\n");
        assertThat(kafka("redrive", "orders.dead").succeeded()).contains("Handed 2 dead letters back");
        assertThat(kafka("redrive", "orders.dead").succeeded()).contains("2 dead letters had been handed back");
        Result described = kafka("describe", "orders");
        assertThat(described.succeeded())
                .contains("Topic     " + prefix + "orders", "17 at offsets 10 to 26; the next is 27")
                .containsPattern("shipping +absent +\\[[#.]+] +25 +2 +2\n");
        assertThat(described.err()).isEmpty();
        assertThat(kafka("list").succeeded()).containsPattern("orders .* 17 .* 2 +7 +billing\n");
        assertThat(unwrapped(kafka("forget", "orders", "shipping", "--yes").succeeded()))
                .contains("offset 25, with 2 messages unread and 2 messages waiting");
        assertThat(kafka("list", "--json").json())
                .containsEntry("/streams/0/folder", "null")
                .containsEntry("/streams/0/consumers/0/position", "20")
                .doesNotContainKey("/streams/0/consumers/1/name");
        assertThat(kafka("cat", "ordres").failed(1)).contains("no stream 'ordres' on Kafka. Did you mean 'orders'?");
        assertThat(bodies("orders")).hasSize(15);
    }

    @Test
    void aForgottenTopicPrefixIsSuggested() throws Exception {
        String shop = prefix + "shop.";
        seed("orders", 1);
        failAll("orders", deadLettering().withConsumerName("shipping"));
        run("redrive", "orders.dead").succeeded();
        for (String stream : List.of("orders", "orders.dead")) {
            run("migrate", stream, "--brokers", SharedBroker.brokers(), "--topic-prefix", shop)
                    .succeeded();
        }

        assertThat(kafka("redrive", "orders.dead").failed(1)).endsWith("Did you mean '--topic-prefix " + shop + "'?\n");
        assertThat(kafka("redrive", "shop.orders.dead").failed(1))
                .contains("Did you mean 'redrive orders.dead --topic-prefix " + shop + "'?")
                .doesNotContain("seek");
        assertThat(kafka("list").succeeded()).contains("shop._orders.shipping.");
        assertThat(kafka("cat", "invoices").failed(1)).endsWith("Streams: shop.orders, shop.orders.dead.\n");
        assertThat(kafka("cat", "hop.orders").failed(1)).endsWith("Did you mean 'shop.orders'?\n");
    }

    @Test
    void theReportOfAMigrationCountsMessagesAndNotHoles() {
        try (StreamStore store = StreamStore.builder(List.of(data))
                .defaults(StreamSettings.defaults().withCompact(true))
                .clock(Clock.fixed(START, ZoneOffset.UTC))
                .open()) {
            Stream.of("a", "b", "a", "a", "c", "a", "c")
                    .forEach(key ->
                            store.stream("prices").writer().send(Message.of(key).withKey(key)));
        }
        run("seek", "prices", "billing", "3").succeeded();
        run("compact", "prices").succeeded();

        assertThat(unwrapped(kafka("migrate", "prices").succeeded()))
                .contains("3 messages at offsets 0 to 6.", "consumer billing at offset 3, 2 messages unread")
                .doesNotContain("This run copied");
        assertThat(unwrapped(kafka("migrate", "prices").succeeded()))
                .contains("3 messages at offsets 0 to 6. This run copied 0.");
        assertThat(kafka("cat", "prices", "--on-gap", "stop").succeeded()).isEqualTo("b\na\nc\n");
    }

    @Test
    void eachPartitionHasItsOwnOffsets() throws IOException {
        List<String> inOne;
        try (StreamStore store = StreamStore.onKafka(
                        KafkaOptions.of(SharedBroker.brokers()).withTopicPrefix(prefix))
                .open()) {
            StreamLog stream = store.stream("orders");
            stream.configure(StreamSettings.defaults().withPartitions(3), "the test");
            inOne = IntStream.range(0, 30)
                    .mapToObj(n -> "m" + n)
                    .filter(body ->
                            stream.writer().send(Message.of(body).withKey(body)).partition() == 1)
                    .toList();
        }

        assertThat(kafka("cat", "orders").succeeded()).hasLineCount(30);
        assertThat(kafka("cat", "orders", "--partition", "1", "--offset", "2", "--until", "999")
                        .succeeded()
                        .lines())
                .isEqualTo(inOne.subList(2, inOne.size()));
        assertThat(kafka("cat", "orders", "--partition", "0", "--offset", "last", "--json")
                        .json())
                .containsEntry("/partition", "0");
        assertThat(kafka("cat", "orders", "--offset", "2").failed(2)).contains("partition");
        assertThat(kafka("seek", "orders", "billing", "2").failed(2)).contains("3 partitions");
        assertThat(kafka("seek", "orders", "billing", "next", "--dry-run").succeeded())
                .hasLineCount(3)
                .contains("Would create the consumer billing in partition 1 at offset " + inOne.size() + ".");
        assertThat(kafka("seek", "orders", "billing", "next").succeeded()).hasLineCount(3);
        assertThat(kafka("seek", "orders", "billing", "+1").failed(2)).contains("Add --partition");
        assertThat(kafka("seek", "orders", "billing", "2", "--partition", "1").succeeded())
                .isEqualTo("Moved billing in partition 1 from offset " + inOne.size() + " to 2.\n");
        assertThat(kafka("seek", "orders", "billing", "+1", "--partition", "1", "--dry-run")
                        .succeeded())
                .isEqualTo("Would move billing in partition 1 from offset 2 to 3.\n");
        assertThat(kafka("describe", "orders").succeeded())
                .containsPattern("partition 1 +\\[[#.]+] +2 +" + (inOne.size() - 2) + "\n");
        assertThat(kafka("describe", "orders", "--json").json())
                .containsAllEntriesOf(Map.of(
                        "/nextOffset", "null",
                        "/messages", "30",
                        "/partitionCount", "3",
                        "/consumers/0/position", "null",
                        "/consumers/0/lag", "" + (inOne.size() - 2),
                        "/partitions/1/nextOffset", "" + inOne.size(),
                        "/partitions/1/consumers/0/position", "2"))
                .containsKeys(
                        Stream.of("partition", "firstOffset", "messages", "bytes", "firstTimestamp", "lastTimestamp")
                                .map(field -> "/partitions/1/" + field)
                                .toArray(String[]::new));
        assertThat(kafka("seek", "orders", "billing", "first", "--dry-run", "--json")
                        .json())
                .containsEntry("/position", "null")
                .containsAllEntriesOf(Map.of(
                        "/partitions/1/partition", "1",
                        "/partitions/1/position", "0",
                        "/partitions/1/previousPosition", "2"));
        assertThat(kafkaWith("one\ntwo\n", "append", "orders").succeeded())
                .isEqualTo("Appended 2 messages to orders.\n");
        assertThat(kafka("forget", "orders", "billing", "--yes").succeeded()).contains("all 3 partitions");
    }

    @Test
    void consumersTellWhatTheyAreDoingThroughTheirCommits() throws Exception {
        kafkaWith("one\ntwo\n", "append", "orders").succeeded();
        SubscriptionOptions billing = SubscriptionOptions.of(ReadOptions.from(Position.first()))
                .withConsumerName("billing")
                .withRetryDelay(Duration.ofMillis(1))
                .withMaxAttempts(2);
        Exception failure = new IllegalStateException("Not billed", new IOException("card 4111"));
        try (StreamStore app = StreamStore.onKafka(
                        KafkaOptions.of(SharedBroker.brokers()).withTopicPrefix(prefix))
                .open()) {
            try (Subscription holder = app.stream("orders").subscribe(billing)) {
                holder.poll(Duration.ofMinutes(1)).ack();
                holder.poll(Duration.ofMinutes(1)).nack(failure);
                awaitConsumer(Map.of(
                        "state",
                        "retrying",
                        "failure",
                        "java.io.IOException",
                        "failedOffset",
                        "1",
                        "failedAttempts",
                        "1"));
                assertThat(unwrapped(kafka("list").succeeded()))
                        .contains("orders/billing is retrying offset 1 after 1 attempt, in a process on host")
                        .doesNotContain("4111");
                holder.poll(Duration.ofMinutes(1)).nack(failure);
            }
            awaitConsumer(Map.of("state", "failed", "failedOffset", "1", "failedAttempts", "2", "process", "null"));

            try (Subscription holder = app.stream("orders").subscribe(billing)) {
                assertThat(holder.poll(Duration.ofMinutes(1))).isNotNull();
                awaitConsumer(Map.of("state", "running", "failure", "null"));
                try (Subscription ignored = app.stream("orders").subscribe(billing)) {
                    holder.pause();
                    awaitConsumer(Map.of("state", "running", "paused", "true", "instances/1/state", "standby"));
                }
            }
            awaitConsumer(Map.of("state", "absent", "paused", "false"));
        }
    }

    private void awaitConsumer(Map<String, String> expected) {
        await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
            Map<String, String> report = kafka("describe", "orders", "--json").json();
            expected.forEach((field, value) -> assertThat(report).containsEntry("/consumers/0/" + field, value));
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "trim orders --before next --yes",
                "reclaim --free 1GB --yes",
                "compact orders",
                "copy orders --to backup",
                "move orders --to other",
                "delete orders --yes",
                "verify",
                "repair orders"
            })
    void theOtherCommandsRefuseAndLeaveADiskStreamOfThatNameAlone(String line) {
        seed("orders", 15);

        assertThat(kafka(line.split(" ", -1)).failed(2))
                .contains("works only on disk")
                .hasLineCount(1);
        assertThat(bodies("orders")).hasSize(15);
    }

    @Test
    void whatHasNoMeaningOnKafkaIsRefused() {
        assertThat(kafka("list", "-d", "data").failed(2)).contains("either -d");
        assertThat(kafka("append", "orders", "--json", "--dedup-header", "id").failed(2))
                .contains("--dedup-header does not work on Kafka");
    }

    @Test
    void anOutageFailsACommandWithOneLineButFollowWarnsOnceAndGoesOnAfterIt() {
        kafkaWith("before\n", "append", "orders").succeeded();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        try (BrokerProxy proxy = new BrokerProxy(SharedBroker.brokers())) {
            String line = "cat orders --follow --until 2 --brokers " + proxy.brokers() + " --topic-prefix " + prefix;
            CompletableFuture<Result> cat = CompletableFuture.supplyAsync(
                    () -> runWith(InputStream.nullInputStream(), out, err, line.split(" ", -1)));
            await().atMost(Duration.ofMinutes(1)).until(() -> out.size() > 0);

            proxy.cut();
            assertThat(run("list", "--brokers", proxy.brokers()).failed(1))
                    .contains("Kafka at " + proxy.brokers() + " did not answer")
                    .hasLineCount(1);
            await().atMost(Duration.ofMinutes(1)).until(() -> err.size() > 0);
            kafkaWith("during\n", "append", "orders").succeeded();
            proxy.restore();

            Result result = cat.orTimeout(1, TimeUnit.MINUTES).join();
            assertThat(result.succeeded()).isEqualTo("before\nduring\n");
            assertThat(result.err()).contains("did not answer", "Waiting").hasLineCount(1);
        } finally {
            cancellation.request();
        }
    }

    @Test
    void theConfigFileLogsInAsWindowsSavesItAndNoErrorShowsThePassword() throws IOException {
        String login = "# The test's broker\r\nbootstrap.servers = " + SharedBroker.saslBrokers() + " \r\n"
                + lines(Account.ADMIN.properties()).replace(" password=", " \\ \r\n  password=");
        Path file = Files.writeString(temp.resolve("client.properties"), login, UTF_16);
        String[] list = {"list", "--kafka-config", file.toString(), "--topic-prefix", prefix};

        assertThat(run(list)).isEqualTo(new Result(0, "No streams.\n", ""));
        Files.writeString(file, login.replaceAll("(?m)^(?=bootstrap|sasl|security)", "kafka."), UTF_8);
        assertThat(run(list)).isEqualTo(new Result(0, "No streams.\n", ""));

        String wrong = login.replace(Account.ADMIN.password(), "hunter2");
        Files.writeString(file, wrong, UTF_8);
        assertThat(run(list).failed(1))
                .contains("refused the login")
                .doesNotContain("hunter2")
                .hasLineCount(1);
        for (String broken : List.of(
                wrong.replace("\\ ", ""),
                wrong.replace("\"hunter2\"", "a hunter2"),
                wrong + "\nhunter2",
                "hunter2\\u")) {
            Files.writeString(file, broken, UTF_8);
            Result result = run(list);
            assertThat(result.status()).as(result.err()).isEqualTo(2);
            assertThat(result.err()).doesNotContain("hunter2").hasLineCount(1);
        }
    }

    private static String lines(Map<String, String> properties) {
        return properties.entrySet().stream()
                .map(property -> property.getKey() + "=" + property.getValue())
                .collect(Collectors.joining("\r\n"));
    }

    private Result kafka(String... args) {
        return kafkaWith("", args);
    }

    private Result kafkaWith(String input, String... args) {
        return runWith(
                input,
                Stream.concat(Stream.of(args), Stream.of("--brokers", SharedBroker.brokers(), "--topic-prefix", prefix))
                        .toArray(String[]::new));
    }
}
