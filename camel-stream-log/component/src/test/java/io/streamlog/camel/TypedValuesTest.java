package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.OnError;
import io.streamlog.StreamInfo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.camel.support.DefaultHeaderFilterStrategy;
import org.apache.camel.util.FileUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Plus signs, beans and home directories in options mean what the user meant. */
class TypedValuesTest extends RouteTestSupport {
    private static final List<String> TYPES = List.of(
            "application/ld+json", "+4912", "4912", "+49 12", "A", "A+", "C++", "New York", "5%+", "#general", "a+b c");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            filter.type=application/ld+json       | application/ld+json
            filter.type=application%2Fld%2Bjson   | application/ld+json
            filter.type=%2B4912                   | +4912
            filter.type=+4912                     | +4912
            filter.type=%2b49%2012                | +49 12
            filter.type=+4912, A+,C++             | +4912;A+;C++
            filter.type=New York                  | New York
            filter.type=New+York                  | New York
            filter.type=New%20York                | New York
            filter.type=4912, A                   | 4912;A
            filter.type=5%+                       | 5%+
            filter.type=RAW(+4912)                | +4912
            filter.type={{plus}}                  | A+
            filter.type=#general                  | #general
            filter.type=#types                    | A;A+
            filter=#filters                       | C++
            """)
    void aFilterMatchesWhatWasTyped(String filter, String expected) throws Exception {
        context.getPropertiesComponent().addInitialProperty("plus", "A+");
        context.getRegistry().bind("types", List.of("A", "A+"));
        context.getRegistry().bind("filters", Map.of("type", "C++"));
        sendTypes();

        assertThat(replay("stream-log:s?until=end&" + filter)).containsExactly((Object[]) expected.split(";"));
    }

    // pollEnrich has encoded spaces as plus signs before the component sees its URI.
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            application/ld+json | application/ld+json
            %2B4912             | +4912
            a+b c               | a+b c
            New York            | New York
            x , New York        | New York
            """)
    void soDoesThatOfAPoll(String typed, String expected) throws Exception {
        sendTypes();
        start(routes -> routes.from("direct:take").pollEnrich("stream-log:s?until=end&filter.type=" + typed));

        assertThat(template.requestBody("direct:take", "")).isEqualTo(expected);
        assertThat(template.requestBody("direct:take", "")).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"#", "#bean:"})
    void anyOptionMayBeABean(String prefix) throws Exception {
        Path chosen = temporary.resolve("a+b");
        Map.of("dataDir", chosen, "workers", 3, "age", Duration.ofDays(2), "mode", OnError.SKIP, "lazy", true)
                .forEach(context.getRegistry()::bind);
        String uri = "stream-log:s?directory=#dataDir&concurrentConsumers=#workers&on-error=#mode";
        start(routes -> {
            routes.from(uri.replace("#", prefix)).process(collect);
            routes.from("direct:in").to("stream-log:s?max-age=#age&lazyStartProducer=#lazy".replace("#", prefix));
        });
        template.sendBody("direct:in", "x");

        assertThat(nextBodies(1)).containsExactly("x");
        assertThat(describe().folder()).isEqualTo(chosen.resolve("s"));
        assertThat(describe().settings().maxAge()).contains(Duration.ofDays(2));
        String ours = "Camel \\(" + context.getName() + "\\).*stream-log:s";
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> thread.getName().matches(ours))
                .hasSize(3);
    }

    @Test
    void soMayADefaultOfTheComponent() {
        context.getRegistry().bind("dataDir", temporary.resolve("chosen").toFile());
        context.getRegistry().bind("limit", 500);
        component.setDirectory("#dataDir");
        component.setMaxMessages("#limit");
        send("stream-log:s", 0, 1);

        assertThat(describe().folder()).isEqualTo(temporary.resolve("chosen/s"));
        assertThat(describe().settings().maxMessages()).hasValue(500);
    }

    @Test
    void aBeanThatIsNoValueIsRefused() {
        context.getRegistry().bind("dataDir", new Object());

        assertThatThrownBy(() -> send("stream-log:s?directory=#dataDir", 0, 1))
                .hasStackTraceContaining("Invalid directory '#dataDir'. The bean is a java.lang.Object.");
    }

    @Test
    void aTildeIsTheHomeDirectoryUnlessAFolderOfThatVeryNameExists() throws Exception {
        String home = System.getProperty("user.home");
        Path literal = Path.of("~", UUID.randomUUID().toString());
        System.setProperty("user.home", temporary.toString());
        try {
            Files.createDirectories(literal);
            component.setDirectory("~/default");
            send("stream-log:s", 0, 1);
            send("stream-log:t?directory=~/streams", 0, 1);
            send("stream-log:u?directory=" + literal, 0, 1);

            assertThat(List.of(temporary.resolve("default/s"), temporary.resolve("streams/t"), literal.resolve("u")))
                    .allMatch(Files::isDirectory);
        } finally {
            context.stop();
            System.setProperty("user.home", home);
            FileUtil.removeDir(literal.toFile());
            Files.deleteIfExists(Path.of("~"));
        }
    }

    @Test
    void aDirectoryThatAPlusSignOnceGaveASpaceStaysInUse() throws Exception {
        Path spaced = Files.createDirectory(temporary.resolve("a b"));
        send("stream-log:s?directory=" + temporary + "/a+b", 0, 1);

        assertThat(describe().folder()).isEqualTo(spaced.resolve("s"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"keep-headers=CamelFile*,secret", "header-filter-strategy=#all"})
    void dropHeadersWinsOverWhatKeepsHeadersAndSparesTheKey(String keeps) {
        DefaultHeaderFilterStrategy all = new DefaultHeaderFilterStrategy();
        context.getRegistry().bind("all", all);
        context.start();
        template.sendBodyAndHeaders(
                "stream-log:s?dropHeaders=Secret, x-*,Camel*&" + keeps,
                "x",
                Map.of("secret", 1, "X-Token", 2, "CamelFileName", "f", "secrets", 3, StreamLogConstants.KEY, "k"));

        assertThat(stored("s").get(0).headers()).containsOnlyKeys("secrets");
        assertThat(stored("s").get(0).key()).isEqualTo("k");
    }

    private void sendTypes() {
        context.start();
        TYPES.forEach(type -> template.sendBodyAndHeader("stream-log:s", type, "type", type));
    }

    private StreamInfo describe() {
        return component.storeOf("s").admin().describe("s");
    }
}
