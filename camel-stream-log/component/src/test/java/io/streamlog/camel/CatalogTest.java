package io.streamlog.camel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.util.StringHelper;
import org.apache.camel.util.json.JsonObject;
import org.apache.camel.util.json.Jsoner;
import org.junit.jupiter.api.Test;

/** Holds the names that users rely on, and the manual, to the generated catalog. A release may only add to them. */
class CatalogTest {
    private static final Path DOCS = Path.of("../../docs");

    /** Of both the component and its endpoints. Each line has a name, any default, and any choices. */
    private static final String STREAM_OPTIONS = """
            block-timeout=30s
            brokers
            compact=false true false
            compress=false true false
            dedup-window=10m
            delete-consumed=false true false
            directory=stream-log-data
            io=auto auto mapped file
            max-age=unlimited
            max-bytes=unlimited
            max-message-bytes=64MiB
            max-messages=unlimited
            min-free-bytes
            on-disk-full=reject reject block drop-oldest
            on-limit drop-oldest reject block
            partitions=1
            segment-age
            segment-bytes
            segment-messages
            sync-interval=1s
            sync=interval always interval
            tombstone-age=1D
            """;

    /** Those that only a URI takes, and those that Camel gives every endpoint. */
    private static final String ENDPOINT_OPTIONS = """
            ack=auto auto manual
            batch-body=exchanges exchanges bodies
            batch-size
            batch-timeout=100ms
            batch=false true false
            body-type
            bridge-error-handler=false
            browse-limit=100
            concurrent-consumers=1
            consumer-name
            data-format
            dead-letter
            dedup-header
            delivery-delay
            drop-headers
            engine disk kafka
            exception-handler
            exchange-pattern InOnly InOut
            failure-texts true false
            filter
            filter-match=all all any
            header-filter-strategy
            keep-headers=CamelFileName
            lazy-start-producer=false
            max-attempts=unlimited
            max-in-flight=1000
            max-retry-delay=30s
            name
            offset=first
            on-corruption=stop skip stop
            on-error=retry retry skip stop
            on-gap=skip skip stop
            partition
            retry-delay=1s
            retry-later
            synchronous=true true false
            until
            """;

    /** With the stream options, these are Spring Boot's properties too, as {@code IdeMetadataTest} ensures. */
    private static final String COMPONENT_OPTIONS = """
            autowired-enabled=true
            bridge-error-handler=false
            clock
            force-disk=false true false
            kafka
            lazy-start-producer=false
            manage-topics=false true false
            topic-prefix
            writer-check=false true false
            """;

    @Test
    void theUriOptionsKeepTheirDefaultsAndChoices() throws Exception {
        assertKept(STREAM_OPTIONS + ENDPOINT_OPTIONS, catalog("properties"));
    }

    @Test
    void theComponentOptionsKeepTheirDefaultsAndChoices() throws Exception {
        assertKept(STREAM_OPTIONS + COMPONENT_OPTIONS, catalog("componentProperties"));
    }

    @Test
    void theComponentDescribesEachStreamOptionAsTheEndpointDoes() throws Exception {
        Map<String, JsonObject> onComponent = catalog("componentProperties");
        Map<String, JsonObject> onEndpoint = catalog("properties");
        for (String option : STREAM_OPTIONS.lines().map(CatalogTest::nameIn).toList()) {
            for (String field : List.of("description", "defaultValue", "enum", "javaType")) {
                assertThat(onComponent.get(option).get(field))
                        .as("%s of %s", field, option)
                        .isEqualTo(onEndpoint.get(option).get(field));
            }
        }
    }

    @Test
    void everyOptionInTheCatalogIsAcceptedInAUri() throws Exception {
        Map<String, Object> parameters = new HashMap<>();
        catalog("properties").keySet().forEach(option -> parameters.put(option, "x"));
        parameters.keySet().removeAll(Set.of("name", "filter"));
        int count = parameters.size();

        io.streamlog.camel.internal.options.OptionNames.normalise(parameters);

        assertThat(parameters).hasSize(count);
        assertThat(section("properties").keySet()).containsAll(parameters.keySet());
    }

    @Test
    void theHeadersAreTheReleasedOnesAndAreInTheManual() throws Exception {
        Map<String, String> types = new HashMap<>();
        section("headers").forEach((name, header) -> types.put(name, ((JsonObject) header).getString("javaType")));

        assertThat(types)
                .containsAllEntriesOf(Map.ofEntries(
                        Map.entry("CamelStreamLogOffset", "Long"),
                        Map.entry("CamelStreamLogTimestamp", "Long"),
                        Map.entry("CamelStreamLogPartition", "Integer"),
                        Map.entry("CamelStreamLogId", "String"),
                        Map.entry("CamelStreamLogDuplicate", "Boolean"),
                        Map.entry("CamelStreamLogName", "String"),
                        Map.entry("CamelStreamLogKey", "String"),
                        Map.entry("CamelStreamLogAttempt", "Integer"),
                        Map.entry("CamelStreamLogSkipped", "Long"),
                        Map.entry("CamelStreamLogAck", "io.streamlog.camel.Acknowledgement"),
                        Map.entry("CamelStreamLogFailure", "String"),
                        Map.entry("CamelStreamLogFailureTrace", "String"),
                        Map.entry("CamelStreamLogFailedStream", "String"),
                        Map.entry("CamelStreamLogFailedOffset", "Long"),
                        Map.entry("CamelStreamLogFailedPartition", "Integer"),
                        Map.entry("CamelStreamLogFailedConsumer", "String"),
                        Map.entry("CamelStreamLogFailedAttempts", "Integer")));
        assertThat(rows("messages.md", "CamelStreamLog\\w+").keySet()).isEqualTo(types.keySet());
    }

    @Test
    void theManualListsEveryOptionWithItsDefaultAndChoices() throws Exception {
        Map<String, JsonObject> options = catalog("properties");
        options.remove("name");
        options.put("filter.<header>", options.remove("filter"));
        Map<String, List<String>> documented = rows("options.md", "[a-z][a-z.<>-]+");
        Set<String> names = new HashSet<>(options.keySet());
        names.addAll(List.of("topic-prefix", "manage-topics", "kafka.<property>", "force-disk", "writer-check"));

        assertThat(documented.keySet()).containsExactlyInAnyOrderElementsOf(names);
        options.forEach((name, option) -> {
            List<String> cells = documented.get(name);
            if (option.get("defaultValue") != null) {
                assertThat(cells.get(0)).as("default of %s", name).isEqualTo("`" + option.get("defaultValue") + "`");
            } else {
                assertThat(cells.get(0)).as("default of %s", name).doesNotMatch("`[^`]*`");
            }
            if (option.get("enum") instanceof List<?> choices) {
                choices.forEach(choice -> assertThat(String.join(" ", cells)).contains("`" + choice + "`"));
            }
        });
    }

    private static void assertKept(String pinned, Map<String, JsonObject> options) {
        for (String line : pinned.lines().toList()) {
            String name = nameIn(line);
            assertThat(options).containsKey(name);
            JsonObject option = options.get(name);
            Object defaultValue = option.get("defaultValue");
            List<Object> words = new ArrayList<>(List.of(defaultValue == null ? name : name + "=" + defaultValue));
            if (option.get("enum") instanceof List<?> choices) {
                words.addAll(choices);
            }
            assertThat(words).containsAll(List.of(line.split(" ", -1)));
        }
    }

    private static String nameIn(String line) {
        return line.split("[= ]", 2)[0];
    }

    /** Returns the other cells of the table rows that begin with a matching name. */
    private static Map<String, List<String>> rows(String page, String name) throws IOException {
        Map<String, List<String>> rows = new HashMap<>();
        Matcher row = Pattern.compile("(?m)^\\| `(" + name + ")` \\| (.*) \\|$")
                .matcher(Files.readString(DOCS.resolve(page)));
        while (row.find()) {
            rows.put(row.group(1), List.of(row.group(2).split(" \\| ")));
        }
        return rows;
    }

    private static Map<String, JsonObject> catalog(String section) throws Exception {
        Map<String, JsonObject> options = new HashMap<>();
        section(section)
                .forEach((name, option) -> options.put(StringHelper.camelCaseToDash(name), (JsonObject) option));
        return options;
    }

    private static JsonObject section(String name) throws Exception {
        try (InputStream json = CatalogTest.class.getResourceAsStream("/META-INF/io/streamlog/camel/stream-log.json")) {
            return ((JsonObject) Jsoner.deserialize(new String(json.readAllBytes(), UTF_8))).getMap(name);
        }
    }
}
