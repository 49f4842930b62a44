package io.streamlog.camel.internal.monitoring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.streamlog.Message;
import io.streamlog.StreamStore;
import io.streamlog.StreamWriter;
import io.streamlog.camel.StreamLogComponent;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.JMX;
import javax.management.MBeanFeatureInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import javax.management.openmbean.ArrayType;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.CompositeType;
import javax.management.openmbean.OpenType;
import javax.management.openmbean.TabularData;
import javax.management.openmbean.TabularType;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckHelper;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;

/** Every result and exception passes through a serialisation that admits only the JDK's classes, as with jconsole. */
class JmxTest extends MonitoringTestSupport {
    private static final String NAME = "io.streamlog:type=Store,context=\"shop\",name=\"stream-log\"";
    private static final String ORDERS = "stream-log:orders?segment-messages=2";

    private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();

    @Test
    void theNamesAndShapesAreKeptForGood() throws Exception {
        start();
        MBeanInfo info = (MBeanInfo) overTheWire(server.getMBeanInfo(new ObjectName(NAME)));

        String description = "{bytes,consumers:[{lag,name,position}],firstOffset,folder,messages,name,nextOffset,"
                + "savedBytes,segments:[{bytes,firstOffset,firstTimestamp,lastTimestamp,messages,nextOffset,sealed}],"
                + "settings,writer}";
        String trimmed = "{bytes,firstOffset,messages,segments,sparedSegments,stream,unreadBy:[]}";
        String inspected = "{damage:[{file,fromOffset,problem,untilOffset}],messages,segments,setAside:[],stream}";
        assertKept(
                Arrays.stream(info.getAttributes()).map(attribute -> attribute.getName() + shapeOf(attribute)),
                "OfflineDirectories",
                "OfflineClusters",
                "RejectedSends",
                "FailedConsumers",
                "MaxLag",
                "WaitingMessages",
                "DeadLetters",
                "BlockedConsumers",
                "Directories{freeBytes,path,problem,state,totalBytes}",
                "Clusters{brokers,offline,problem}",
                "Streams{appended,backlogBytes,bytes,deleted:{age,bytes,consumed,diskFull,messages,operator},"
                        + "flushNanos,flushes,messages,name,oldestAgeMillis,problem,rejected,writing}",
                "Consumers{blocked,deadLetters,inFlight,lag,name,position,problem,retries,route,skipped,state,"
                        + "stream,waiting,waitingBytes}");
        assertKept(
                Arrays.stream(info.getOperations())
                        .map(operation -> operation.getName()
                                + Arrays.stream(operation.getSignature())
                                        .map(MBeanFeatureInfo::getName)
                                        .collect(Collectors.joining(",", "(", ")"))
                                + shapeOf(operation)),
                "list()[]",
                "describe(stream)" + description,
                "trim(stream,limit,mode)" + trimmed,
                "reclaim(free,mode)[" + trimmed + "]",
                "compact(stream){bytesAfter,bytesBefore,removedMessages,segments,stream}",
                "copy(stream,directory,offset,until)" + description,
                "move(stream,directory)",
                "verify(stream)" + inspected,
                "repair(stream)" + inspected,
                "resetTime(stream)",
                "delete(stream)",
                "seek(stream,consumer,offset)",
                "forget(stream,consumer)",
                "redrive(stream,offset,until,filter,mode){alreadyRedriven,notDeadLetters,"
                        + "redriven:[{consumer,messages,stream}],withoutConsumer:[{consumer,messages,stream}]}");
    }

    @Test
    void contextsOfAnyNameEvenTheSameOneEachHaveTheirMBeanUntilTheyStop() throws Exception {
        String awkward = "a,b=\"c\":*?\n";
        context.getCamelContextExtension().setName(awkward);
        start();
        try (DefaultCamelContext twin = new DefaultCamelContext()) {
            twin.getCamelContextExtension().setName(awkward);
            StreamLogComponent other = new StreamLogComponent();
            other.setDirectory(data().toString());
            twin.addComponent("stream-log", other);
            twin.start();

            assertThat(registered(awkward)).hasSize(2);
        }
        assertThat(registered(awkward)).hasSize(1);
        context.stop();
        assertThat(registered(awkward)).isEmpty();
    }

    @Test
    void thereIsNoMBeanWithJmxTurnedOff() throws Exception {
        context.disableJMX();
        start();

        assertThat(registered("shop")).isEmpty();
    }

    @Test
    void attributesShowStreamsAndConsumersThatDoNotRun() throws Exception {
        start();
        send(ORDERS, 5);

        assertThat(call("seek", "orders", "billing", "-3")).isEqualTo(2L);

        assertThat(attribute("MaxLag")).isEqualTo(3L);
        assertThat(attribute("OfflineDirectories")).isEqualTo(0);
        assertThat(row("Directories", data().toString()).get("state")).isEqualTo("online");
        assertThat(row("Streams", "orders").get("messages")).isEqualTo(5L);
        assertThat(row("Consumers", "orders/billing").get("state")).isEqualTo("absent");

        assertThat(call("forget", "orders", "billing")).isEqualTo(true);
        assertThat(attribute("MaxLag")).isEqualTo(0L);
    }

    @Test
    void trimSparesWhatIsUnreadUnlessForcedAndADryRunDeletesNothing() throws Exception {
        start();
        send(ORDERS, 7);
        call("seek", "orders", "billing", "2");

        assertThat(item("messages", "trim", "orders", "before=6", "Dry-Run, force"))
                .isEqualTo(6L);
        assertThat(item("firstOffset", "describe", " orders ")).isEqualTo(0L);
        assertThat((String[]) item("unreadBy", "trim", "orders", " maxMessages = 2 ", null))
                .containsExactly("billing");
        assertThat(item("firstOffset", "describe", "orders")).isEqualTo(2L);

        assertThat((CompositeData[]) call("reclaim", "1000000TB", "force")).hasSize(1);
        assertThat(item("firstOffset", "describe", "orders")).isEqualTo(6L);
    }

    @Test
    void compactWorksBesideTheWriterAndDescribeShowsWhatItSaved() throws Exception {
        start();
        for (int number = 0; number < 50; number++) {
            template.sendBodyAndHeader("stream-log:prices?compact=true", "x".repeat(1000), "CamelStreamLogKey", "tea");
        }
        send(ORDERS, 1);
        long before = (Long) item("bytes", "describe", "prices");

        assertThat(item("removedMessages", "compact", "prices")).isEqualTo(49L);

        assertThat((Long) item("savedBytes", "describe", "prices")).isBetween(40_000L, before);
        assertThat(row("Streams", "prices").getAll(new String[] {"messages", "backlogBytes"}))
                .containsExactly(1L, 0L);
        assertThatIllegalStateException()
                .isThrownBy(() -> call("compact", "orders"))
                .withMessageContainingAll("orders", "compress");
    }

    @Test
    void redriveHandsTheSelectedDeadLettersBackOnce() throws Exception {
        AtomicBoolean down = new AtomicBoolean(true);
        List<Object> shipped = new CopyOnWriteArrayList<>();
        start(routes -> routes.from("stream-log:orders?consumer-name=shipping&max-attempts=1&dead-letter=orders.dead")
                .process(exchange -> {
                    if (down.get()) {
                        throw new IllegalStateException("The warehouse is down");
                    }
                    shipped.add(exchange.getMessage().getBody());
                }));
        send(ORDERS, 4);
        eventually(() -> assertThat(attribute("DeadLetters")).isEqualTo(4L));
        down.set(false);

        String filter = " CamelStreamLogFailedOffset = 0, 2,3 & CamelStreamLogFailedConsumer=shipping";
        assertThat(redriven("orders.dead", null, "", "", "Dry-Run")).isEqualTo(4L);
        assertThat(redriven("orders.dead", "1", "3", filter, "")).isEqualTo(1L);
        eventually(() -> assertThat(shipped).containsExactly("message 2"));
        assertThat(redriven("orders.dead", "", "", "", "")).isEqualTo(3L);
        assertThat(item("alreadyRedriven", "redrive", "orders.dead", "", "", "", ""))
                .isEqualTo(4L);

        eventually(() -> {
            assertThat(shipped).containsExactly("message 2", "message 0", "message 1", "message 3");
            assertThat(attribute("WaitingMessages")).isEqualTo(0L);
        });
        assertThat((String[]) call("list")).containsExactly("orders", "orders.dead");
    }

    @Test
    void aLiveStreamIsCopiedMovedAndDeleted() throws Exception {
        Path second = Files.createDirectory(temporary.resolve("second"));
        component.setDirectory(Files.createDirectory(data()) + "," + second);
        start();
        send(ORDERS, 5);
        Path target = Files.exists(second.resolve("orders")) ? data() : second;

        assertThat(item(
                        "messages",
                        "copy",
                        "orders",
                        temporary.resolve("backup").toString(),
                        "1",
                        ""))
                .isEqualTo(4L);
        call("move", "orders", target.toString());
        send(ORDERS, 1);

        assertThat(item("folder", "describe", "orders"))
                .isEqualTo(target.resolve("orders").toString());
        assertThat(item("messages", "verify", "orders")).isEqualTo(6L);
        call("delete", "orders");
        assertThat((String[]) call("list")).isEmpty();
    }

    @Test
    void aDamagedStreamThatNoEndpointUsesIsVerifiedAndRepaired() throws Exception {
        start();
        send(ORDERS, 5);
        component.stop();
        damage("message 3");
        component.start();

        assertThat((CompositeData[]) item("damage", "verify", "orders")).hasSize(1);
        assertThat(item("messages", "repair", "orders")).isEqualTo(4L);
        assertThat((CompositeData[]) item("damage", "verify", "orders")).isEmpty();
    }

    @Test
    void futureTimestampsShowInHealthUntilTheyAreReset() throws Exception {
        Clock ahead = Clock.offset(Clock.systemUTC(), Duration.ofDays(365));
        try (StreamStore store =
                        StreamStore.builder(List.of(data())).clock(ahead).open();
                StreamWriter writer = store.stream("orders").writer()) {
            writer.append(Message.of("early"));
        }
        start();
        send(ORDERS, 1);
        assertThat(producersCheck().getState()).isEqualTo(HealthCheck.State.UP);
        assertThat(producersCheck().getDetails().get("stream.orders"))
                .asString()
                .contains("resetTime");

        assertThat(call("resetTime", "orders")).isEqualTo(2L);

        assertThat(producersCheck().getDetails()).doesNotContainKey("stream.orders");
    }

    @Test
    void badInputNamesTheValueAndChangesNothing() throws Exception {
        start(routes -> routes.from("stream-log:orders?consumer-name=billing").to("mock:out"));
        send(ORDERS, 5);

        refused("'ordres'", "describe", "ordres");
        refused("../orders", "delete", "../orders");
        refused("name", "delete", (String) null);
        refused("before=1200", "trim", "orders", "7D", "");
        refused("max-age '30'", "trim", "orders", "max-age=30", "");
        refused("dry-run, force", "trim", "orders", "before=4", "String");
        refused("free '1,5GB'", "reclaim", "1,5GB", "");
        refused("absolute", "copy", "orders", "backup", "", "");
        refused("data directories", "move", "orders", temporary.toString());
        refused("'orders.daed'", "redrive", "orders.daed", "", "", "", "");
        refused("HEADER=VALUE", "redrive", "orders", "", "", "String", "");
        refused("mode 'force'", "redrive", "orders", "", "", "", "force");
        refused("offset ''", "seek", "orders", "audit", "");
        assertThatIllegalStateException()
                .isThrownBy(() -> call("forget", "orders", "billing"))
                .withMessageContaining("billing");

        assertThat(item("messages", "describe", "orders")).isEqualTo(5L);
        assertThat(((TabularData) attribute("Streams")).size()).isEqualTo(1);
    }

    @Test
    void aRefusalIsLoggedWithoutTheExceptionOnWhichLogbackWouldFail() throws Exception {
        start(routes -> routes.from("stream-log:orders?consumer-name=billing").to("mock:out"));
        send(ORDERS, 1);
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        PrintStream standardError = System.err;
        System.setErr(new PrintStream(log, true, ISO_8859_1));
        try {
            assertThatIllegalStateException().isThrownBy(() -> call("seek", "orders", "billing", "first"));
        } finally {
            System.setErr(standardError);
        }

        assertThat(log.toString(ISO_8859_1))
                .contains("A JMX request failed: Consumer 'billing'")
                .doesNotContain("\tat ");
    }

    private Object redriven(String... arguments) throws Exception {
        CompositeData[] counts = (CompositeData[]) item("redriven", "redrive", arguments);
        assertThat(counts).extracting(count -> count.get("consumer")).containsExactly("shipping");
        return counts[0].get("messages");
    }

    private HealthCheck.Result producersCheck() {
        return HealthCheckHelper.invoke(context, "stream-log-producers", Map.of())
                .orElseThrow();
    }

    private void refused(String words, String operation, String... arguments) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> call(operation, arguments))
                .withMessageContaining(words);
    }

    private Set<ObjectName> registered(String contextName) throws Exception {
        return server.queryNames(
                new ObjectName("io.streamlog:type=Store,context=" + ObjectName.quote(contextName) + ",*"), null);
    }

    private Object attribute(String name) throws Exception {
        return overTheWire(server.getAttribute(new ObjectName(NAME), name));
    }

    private CompositeData row(String table, String key) throws Exception {
        return (CompositeData)
                ((TabularData) attribute(table)).get(new Object[] {key}).get("value");
    }

    private Object item(String item, String operation, String... arguments) throws Exception {
        return ((CompositeData) call(operation, arguments)).get(item);
    }

    private Object call(String operation, String... arguments) throws Exception {
        String[] signature =
                Collections.nCopies(arguments.length, String.class.getName()).toArray(String[]::new);
        try {
            return overTheWire(server.invoke(new ObjectName(NAME), operation, arguments, signature));
        } catch (RuntimeMBeanException e) {
            throw ((RuntimeMBeanException) overTheWire(e)).getTargetException();
        }
    }

    private static Object overTheWire(Object value) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(value);
        }
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
            in.setObjectInputFilter(ObjectInputFilter.Config.createFilter("java.base/*;java.management/*;!*"));
            return in.readObject();
        }
    }

    /** A release may add features, and items at any depth. */
    private static void assertKept(Stream<String> actual, String... pinned) {
        assertThat(actual.flatMap(JmxTest::pathsOf))
                .containsAll(Stream.of(pinned).flatMap(JmxTest::pathsOf).toList());
    }

    /** Turns {@code a{b,c}} into {@code a}, {@code a/b} and {@code a/c}. */
    private static Stream<String> pathsOf(String shape) {
        List<String> paths = new ArrayList<>();
        List<String> path = new ArrayList<>(List.of(""));
        Matcher token = Pattern.compile("([{}])|,|((?:\\(.*?\\)|[^{},])+)").matcher(shape);
        while (token.find()) {
            if ("{".equals(token.group(1))) {
                path.add("");
            } else if ("}".equals(token.group(1))) {
                path.remove(path.size() - 1);
            } else if (token.group(2) != null) {
                path.set(path.size() - 1, token.group(2));
                paths.add(String.join("/", path));
            }
        }
        return paths.stream();
    }

    private static String shapeOf(MBeanFeatureInfo feature) {
        return shapeOf((OpenType<?>) feature.getDescriptor().getFieldValue(JMX.OPEN_TYPE_FIELD));
    }

    private static String shapeOf(OpenType<?> type) {
        if (type instanceof TabularType table) {
            return shapeOf(table.getRowType().getType("value"));
        }
        if (type instanceof ArrayType<?> array) {
            return "[" + shapeOf(array.getElementOpenType()) + "]";
        }
        if (type instanceof CompositeType composite) {
            List<String> items = new ArrayList<>();
            for (String item : composite.keySet()) {
                String shape = shapeOf(composite.getType(item));
                items.add(shape.isEmpty() ? item : item + ":" + shape);
            }
            return "{" + String.join(",", items) + "}";
        }
        return "";
    }

    private void damage(String body) throws IOException {
        try (Stream<Path> files = Files.walk(data())) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".cq4")).toList()) {
                int place = new String(Files.readAllBytes(file), ISO_8859_1).indexOf(body);
                if (place >= 0) {
                    try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
                        open.seek(place);
                        open.write('X');
                    }
                }
            }
        }
    }
}
