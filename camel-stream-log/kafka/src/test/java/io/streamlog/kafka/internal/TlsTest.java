package io.streamlog.kafka.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.KafkaOptions;
import io.streamlog.Message;
import io.streamlog.StreamLog;
import io.streamlog.StreamStore;
import io.streamlog.Subscription;
import io.streamlog.SubscriptionOptions;
import io.streamlog.testbroker.BrokerProxy;
import io.streamlog.testbroker.SharedBroker;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The broker is behind a proxy that speaks only TLS, so every kind of client must get the {@code ssl.*} properties. */
class TlsTest {
    private static final String PASSWORD = "key-store-secret";

    private static Path keyStore;
    private static BrokerProxy proxy;

    @RegisterExtension
    final TestKafka kafka = new TestKafka();

    @BeforeAll
    static void listenWithANewCertificate(@TempDir Path folder) throws Exception {
        keyStore = folder.resolve("broker.p12");
        List<String> keytool = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-keystore",
                keyStore.toString(),
                "-storepass",
                PASSWORD));
        keytool.addAll(List.of("-genkeypair -keyalg EC -dname CN=broker -ext san=ip:127.0.0.1".split(" ", -1)));
        Process process = new ProcessBuilder(keytool).redirectErrorStream(true).start();
        String output = String.join("\n", process.inputReader().lines().toList());
        assertThat(process.waitFor()).as(output).isZero();

        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(keyStore.toFile(), PASSWORD.toCharArray()), PASSWORD.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        proxy = new BrokerProxy(SharedBroker.brokers(), tls.getServerSocketFactory());
    }

    @AfterAll
    static void stopListening() {
        proxy.close();
    }

    @Test
    void sendsBatchesConsumersAndAdministrationWork() throws InterruptedException {
        StreamStore store = kafka.open(trusting(PASSWORD));
        StreamLog stream = store.stream("s");

        stream.writer().append(Message.of("alone"));
        stream.writer().sendBatch(List.of(Message.of("in a batch")), null);

        assertThat(kafka.values("s")).containsExactly("alone", "in a batch");
        try (Subscription billing = stream.subscribe(SubscriptionOptions.named("billing"))) {
            billing.poll(Duration.ofMinutes(1)).ack();
        }
        assertThat(store.admin().describe("s").consumers().get(0).position()).isOne();
        assertThat(TestKafka.log()).doesNotContain(PASSWORD);
    }

    @Test
    void aCertificateThatIsNotTrustedFailsTheStart() {
        assertThatThrownBy(kafka.stream(overTls())::writer).hasMessageContainingAll("TLS with Kafka", "kafka.ssl.*");
        assertThat(kafka.exists("s")).isFalse();
    }

    @Test
    void aWrongPasswordOfTheTrustStoreIsNamedAsTheCauseAndNotQuoted() {
        assertThatThrownBy(() -> kafka.open(trusting("not-the-" + PASSWORD)))
                .hasMessageContaining("password was incorrect")
                .hasMessageNotContaining(PASSWORD)
                .hasNoCause();
    }

    private KafkaOptions overTls() {
        return kafka.options(proxy.brokers()).withProperty("security.protocol", "SSL");
    }

    private KafkaOptions trusting(String password) {
        return overTls()
                .withProperty("ssl.truststore.location", keyStore.toString())
                .withProperty("ssl.truststore.password", password);
    }
}
