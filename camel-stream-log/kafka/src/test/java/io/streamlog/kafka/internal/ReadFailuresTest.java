package io.streamlog.kafka.internal;

import static io.streamlog.kafka.internal.TestKafka.admin;
import static io.streamlog.kafka.internal.TestKafka.eventually;
import static io.streamlog.kafka.internal.TestKafka.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.BrokerUnavailableException;
import io.streamlog.CorruptStreamException;
import io.streamlog.Delivery;
import io.streamlog.KafkaOptions;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StreamLog;
import io.streamlog.StreamLogException;
import io.streamlog.StreamReader;
import io.streamlog.Subscription;
import io.streamlog.Subscription.State;
import io.streamlog.SubscriptionOptions;
import io.streamlog.testbroker.Account;
import io.streamlog.testbroker.BrokerProxy;
import io.streamlog.testbroker.SharedBroker;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reading through outages, refusals and errors of the client. */
class ReadFailuresTest extends ReadFixture {
    @Test
    void consumersThatStartInAnOutageAreOfflineAndMissNothingSentSince() throws InterruptedException {
        kafka.createTopic("s", 1, Map.of("message.timestamp.type", "LogAppendTime"));
        send(0, List.of("before"));
        BrokerProxy proxy = proxy();
        proxy.cut();
        StreamLog stream = stream(kafka.options(proxy.brokers()));

        Subscription named = stream.subscribe(named(NEXT));
        Subscription unnamed = stream.subscribe(SubscriptionOptions.of(ALL));
        for (Subscription each : List.of(named, unnamed)) {
            awaitState(each, State.OFFLINE);
            assertThat(each.status().failure()).isInstanceOf(BrokerUnavailableException.class);
        }
        List<Subscription> relative = new ArrayList<>(bothKinds(stream, "last", Position.last()));
        relative.addAll(bothKinds(stream, "recent", Position.ago(Duration.ofMillis(1))));
        relative.add(stream.subscribe(named(NEXT.withPartition(0)).withConsumerName("stated")));
        assertThatThrownBy(() -> stream.registerConsumer("d", Position.end()))
                .isInstanceOf(BrokerUnavailableException.class);
        send(0, List.of("during", "also during"));
        proxy.restore();

        assertThat(consume(named, 1)).containsExactly("during");
        assertThat(consume(unnamed, 2)).containsExactly("before", "during");
        for (Subscription each : relative) {
            assertThat(consume(each, 1)).containsExactly("during");
        }
    }

    @Test
    void readersGoOnAfterAnOutageAndOneThatClosesInItSaysWhatItCouldNotCommit() throws InterruptedException {
        create(1);
        send(0, List.of("a"));
        BrokerProxy proxy = proxy();
        StreamLog stream = stream(kafka.options(proxy.brokers()));
        Subscription named = stream.subscribe(NAMED);
        Subscription closing = stream.subscribe(NAMED.withConsumerName(kafka.prefix + "closing"));
        Subscription unnamed = stream.subscribe(SubscriptionOptions.of(ALL));
        StreamReader reader = stream.read(NEXT);
        consume(named, 1);
        consume(unnamed, 1);
        Delivery inFlight = take(closing);
        eventually().until(() -> committed(0).offset() == 1);

        proxy.cut();
        inFlight.ack();
        closing.close();
        eventually().until(() -> kafka.logLines().stream().anyMatch(line -> line.contains("without having committed")));
        awaitState(named, State.OFFLINE);
        awaitState(unnamed, State.OFFLINE);
        assertThatThrownBy(reader::next).isInstanceOf(BrokerUnavailableException.class);
        send(0, List.of("b"));
        proxy.restore();

        assertThat(consume(named, 1)).containsExactly("b");
        assertThat(consume(unnamed, 1)).containsExactly("b");
        assertThat(bodyOf(eventually().until(reader::next, message -> message != null)))
                .isEqualTo("b");
        awaitState(named, State.ACTIVE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anErrorOnThePollingThreadIsShownAndLosesNothing(boolean isNamed) throws InterruptedException {
        create(1);
        ClientSpy.Counts spy = new ClientSpy.Counts();
        Subscription subscription =
                stream(spy.watch(kafka.options())).subscribe(isNamed ? NAMED : SubscriptionOptions.of(ALL));
        send(0, List.of("a"));
        consume(subscription, 1);
        eventually().until(() -> !isNamed || committed(0).offset() == 1);

        spy.nextError.set(new OutOfMemoryError("in " + topic));
        send(0, List.of("b", "c"));

        assertThat(consume(subscription, 2)).containsExactly("b", "c");
        assertThat(kafka.logLines())
                .anyMatch(line -> line.contains("starts a new client") && line.contains("OutOfMemoryError"));
        assertThat(spy.clients).hasValue(2);
        assertThat(spy.open).hasValue(1);
    }

    @Test
    void anInterruptOfThePollingThreadCostsOneClient() throws InterruptedException {
        create(1);
        ClientSpy.Counts spy = new ClientSpy.Counts();
        Subscription subscription = stream(spy.watch(kafka.options())).subscribe(SubscriptionOptions.of(ALL));
        send(0, List.of("a"));
        consume(subscription, 1);

        Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("stream-log-kafka-" + topic))
                .forEach(Thread::interrupt);
        eventually().until(() -> spy.clients.get() > 1);
        send(0, List.of("b"));

        eventually().until(() -> spy.records.get() == 2 || spy.clients.get() > 2);
        assertThat(spy.clients).hasValue(2);
        assertThat(consume(subscription, 1)).containsExactly("b");
    }

    @Test
    void damageStopsAConsumerAfterTheMessagesBeforeIt() throws Exception {
        create(1);
        send(0, List.of("whole"));
        send(0, List.of("damaged"));
        int node = kafka.describe("s").partitions().get(0).leader().id();
        String data = get(admin().describeLogDirs(List.of(node)).descriptions().get(node))
                .keySet()
                .iterator()
                .next();
        try (var segment = new RandomAccessFile(
                Path.of(data, topic + "-0", "0".repeat(20) + ".log").toFile(), "rw")) {
            segment.seek(segment.length() - 2);
            segment.write('?');
        }

        Subscription subscription = stream().subscribe(NAMED);

        assertThat(consume(subscription, 1)).containsExactly("whole");
        assertThatThrownBy(() -> subscription.poll(PATIENCE))
                .isInstanceOf(CorruptStreamException.class)
                .hasMessageContainingAll(topic + "-0", "offset 1", "past the damage");
        subscription.close();
        assertThat(committed(0).offset()).isEqualTo(1);
    }

    @Test
    void aConsumerWhoseLoginIsRefusedSaysSoAndGoesOnOnceItIsAccepted() throws InterruptedException {
        create(1);
        BrokerProxy proxy = kafka.closeAfter(new BrokerProxy(SharedBroker.saslBrokers()));
        KafkaOptions options = login(proxy.brokers(), Account.ADMIN.properties())
                .withProperty("sasl.client.callback.handler.class", ChangingPassword.class.getName());
        ChangingPassword.current = "not-the-password";
        Subscription subscription = stream(options).subscribe(NAMED);

        for (String body : List.of("refused at the start", "refused while running")) {
            eventually()
                    .untilAsserted(() -> assertThat(subscription.status().failure())
                            .hasMessageContainingAll("refused the login", "kafka.sasl.jaas.config")
                            .hasMessageNotContaining("not-the-password"));
            assertThat(subscription.state()).isEqualTo(State.OFFLINE);
            send(0, List.of(body));
            ChangingPassword.current = Account.ADMIN.password();

            assertThat(consume(subscription, 1)).containsExactly(body);

            long position = subscription.status().position();
            eventually().until(() -> committed(0).offset() == position);
            ChangingPassword.current = "not-the-password";
            proxy.cut();
            proxy.restore();
        }
    }

    /** Stands for a login that is renewed while the application runs. */
    public static final class ChangingPassword implements AuthenticateCallbackHandler {
        static volatile String current;

        @Override
        public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {}

        @Override
        public void handle(Callback[] callbacks) {
            for (Callback callback : callbacks) {
                if (callback instanceof NameCallback name) {
                    name.setName(Account.ADMIN.principal().substring("User:".length()));
                } else if (callback instanceof PasswordCallback password) {
                    password.setPassword(current.toCharArray());
                }
            }
        }

        @Override
        public void close() {}
    }

    @Test
    void eachMissingRightIsNamedAndReadingNeedsNoOthers() throws InterruptedException {
        create(1);
        send(0, List.of("a"));
        KafkaOptions limited = login(SharedBroker.saslBrokers(), Account.LIMITED.properties());
        grant(ResourceType.TOPIC, topic, AclOperation.DESCRIBE);
        assertThatThrownBy(() -> readAll(stream(limited), ALL))
                .isExactlyInstanceOf(StreamLogException.class)
                .hasMessageContainingAll("lacks a right", topic);

        grant(ResourceType.TOPIC, topic, AclOperation.READ);
        assertThat(readAll(stream(limited), ALL)).hasSize(1);
        // Left open, it could join once the right is granted, and take the partition.
        try (var denied = stream(limited).subscribe(NAMED)) {
            assertThatThrownBy(() -> denied.poll(PATIENCE))
                    .isExactlyInstanceOf(StreamLogException.class)
                    .hasMessageContainingAll("lacks a right", group);
        }

        grant(ResourceType.GROUP, group, AclOperation.READ);
        assertThat(consume(stream(limited).subscribe(NAMED), 1)).containsExactly("a");
        assertThat(kafka.logLines()).anyMatch(line -> line.contains("may not describe") && line.contains("redrive"));
    }

    private static List<Subscription> bothKinds(StreamLog stream, String name, Position start) {
        SubscriptionOptions unnamed = SubscriptionOptions.of(ReadOptions.from(start));
        return List.of(stream.subscribe(unnamed), stream.subscribe(unnamed.withConsumerName(name)));
    }

    private KafkaOptions login(String brokers, Map<String, String> properties) {
        KafkaOptions options = kafka.options(brokers);
        for (Map.Entry<String, String> property : properties.entrySet()) {
            options = options.withProperty(property.getKey(), property.getValue());
        }
        return options;
    }

    private static void grant(ResourceType type, String name, AclOperation operation) {
        AclBinding right = new AclBinding(
                new ResourcePattern(type, name, PatternType.LITERAL),
                new AccessControlEntry(Account.LIMITED.principal(), "*", operation, AclPermissionType.ALLOW));
        get(admin().createAcls(List.of(right)).all());
        eventually()
                .until(() ->
                        get(admin().describeAcls(right.toFilter()).values()).contains(right));
    }
}
