package io.streamlog.benchmarks.peers;

import io.streamlog.benchmarks.load.Batch;
import io.streamlog.benchmarks.load.Payload;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.component.kafka.KafkaComponent;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.camel.support.DefaultHeaderFilterStrategy;
import org.apache.camel.support.DefaultMessage;
import org.apache.camel.util.concurrent.SynchronousExecutorService;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** camel-kafka, set up for throughput. One partition keeps order as a stream does. */
final class KafkaTransport implements Transport {
    private static final String NO_HEADERS = "noHeaders";

    private final String address;
    private final TopicPartition partition;
    private final Sending sending;
    private final boolean reportsOffsets;
    private final Runnable stopBroker;
    private final Admin admin;
    private long end;
    private int groups;

    /** @param reportsOffsets whether each exchange is told where its message was stored, as stream-log's always is */
    KafkaTransport(String address, String topic, Sending sending, boolean reportsOffsets, Runnable stopBroker)
            throws Exception {
        this.address = address;
        this.partition = new TopicPartition(topic, 0);
        this.sending = sending;
        this.reportsOffsets = reportsOffsets;
        this.stopBroker = stopBroker;
        admin = Admin.create(Map.<String, Object>of("bootstrap.servers", address, "enable.metrics.push", false));
        admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
    }

    static KafkaTransport withOwnBroker(Path directory) throws Exception {
        LocalBroker broker = new LocalBroker(directory);
        return new KafkaTransport(broker.address(), "bench", Sending.PIPELINED, false, broker::close);
    }

    @Override
    public void configure(CamelContext camel) {
        KafkaComponent component = new KafkaComponent();
        KafkaConfiguration client = component.getConfiguration();
        client.setBrokers(address);
        client.getAdditionalProperties().putAll(sending.clientProperties());
        client.setRequestRequiredAcks("all");
        client.setEnableIdempotence(true);
        client.setValueSerializer(ByteArraySerializer.class.getName());
        client.setValueDeserializer(ByteArrayDeserializer.class.getName());
        client.setRecordMetadata(reportsOffsets);
        // Nothing follows the send in the route, so a hand-over to Camel's pool for each message would be pure cost.
        client.setWorkerPool(new SynchronousExecutorService());
        client.setPollTimeoutMs(50L);
        camel.addComponent("kafka", component);
        // A replay of bodies from stream-log gives no headers, so Kafka's need not decode them.
        camel.getRegistry().bind(NO_HEADERS, new DefaultHeaderFilterStrategy() {
            @Override
            public boolean applyFilterToExternalHeaders(String name, Object value, Exchange exchange) {
                return true;
            }
        });
    }

    @Override
    public String sendUri() {
        return "kafka:" + partition.topic();
    }

    @Override
    public int window() {
        return sending.window();
    }

    @Override
    public long receivable(long sent, int bodyBytes) throws Exception {
        long before = end;
        end = admin.listOffsets(Map.of(partition, OffsetSpec.latest()))
                .partitionResult(partition)
                .get()
                .offset();
        return Transport.newestOfLog(sent, end - before, bodyBytes);
    }

    @Override
    public String receiveUri(long count) throws Exception {
        String group = partition.topic() + "-reader-" + groups++;
        admin.alterConsumerGroupOffsets(group, Map.of(partition, new OffsetAndMetadata(end - count)))
                .all()
                .get();
        return sendUri() + "?groupId=" + group;
    }

    @Override
    public String batchSendUri() {
        return sendUri();
    }

    /** Batches of 1 KiB bodies then take half of the client's buffer. */
    @Override
    public int batchWindow() {
        return 32;
    }

    /** camel-kafka encodes the exchange's headers once for a list of messages, and again for each bare body. */
    @Override
    public List<?> listOf(List<byte[]> bodies, CamelContext camel) {
        List<Message> messages = new ArrayList<>();
        for (byte[] body : bodies) {
            Message message = new DefaultMessage(camel);
            message.setBody(body);
            messages.add(message);
        }
        return messages;
    }

    /**
     * {@code maxPollRecords} sizes only the lists, since the client's own property outranks it. Auto-commit would send
     * the broker a request for each list, while stream-log's replay stores no position.
     */
    @Override
    public String batchReceiveUri(long count) throws Exception {
        return receiveUri(count) + "&batching=true&autoCommitEnable=false&maxPollRecords=" + Batch.SIZE
                + "&headerFilterStrategy=#" + NO_HEADERS;
    }

    @Override
    public long sequenceOf(Message message) {
        return ByteBuffer.wrap((byte[]) message.getHeader(Payload.SEQUENCE)).getLong();
    }

    @Override
    public void stop() {
        admin.close();
        stopBroker.run();
    }
}
