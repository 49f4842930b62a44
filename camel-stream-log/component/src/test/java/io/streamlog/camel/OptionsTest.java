package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.StoredMessage;
import io.streamlog.StreamInfo;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OptionsTest extends RouteTestSupport {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            max-age=30                         | Invalid max-age '30'. Use a positive number and a unit
            maxBytes=1,5GB                     | Invalid max-bytes '1,5GB'
            max-bytes=1kB                      | Use at least 256KiB
            max-messages=0                     | Invalid max-messages '0'
            sync=sometimes                     | Use one of always, interval.
            directory=a,,b                     | Invalid directory 'a,,b'
            offset=yesterday                   | Invalid offset 'yesterday'. Use first, last
            until=soon                         | Invalid until 'soon'
            consumer-name=a/b                  | Invalid consumer name 'a/b'
            on-error=ignore                    | Use one of retry, skip, stop.
            retry-delay=5s&max-retry-delay=1s  | Use at least the retry-delay, 5 seconds.
            max-attempts=0                     | Invalid max-attempts '0'. Use unlimited
            ack=never                          | Use one of auto, manual.
            concurrent-consumers=99999999999   | Use at most 10000.
            batch-timeout=100                  | Invalid batch-timeout '100'
            batch-size=5&batch-body=rows       | Use one of exchanges, bodies.
            batch-body=bodies                  | Set batch-size too
            data-format=csv                    | add its dependency (probably org.apache.camel:camel-csv)
            data-format=json                   | such as jackson for JSON
            data-format=                       | Name a Camel data format
            data-format=#nothing               | There is no bean of that name
            body-type=java.lang.String         | Add one, such as data-format=jackson
            data-format=jackson&body-type=a.B  | Invalid body-type 'a.B'. There is no such class
            dead-letter=s                      | Name another stream, such as s.dead
            dead-letter=stream-log:s.dead      | Give only the stream's name, not a URI: dead-letter=s.dead.
            dead-letter=stream-log://s.dead    | Give only the stream's name, not a URI: dead-letter=s.dead.
            deadLetter=a/b                     | Invalid dead letter stream name 'a/b'
            dead-letter=d&on-error=skip        | Remove one of them
            dead-letter=d&max-attempts=unlimited | No message would ever reach the dead-letter stream
            retry-later=1m&dead-letter=d       | retry-later needs consumer-name
            retryLater=1m&consumer-name=c      | retry-later needs dead-letter
            retry-later=1m,,1h                 | Invalid retry-later ''
            retry-later=1m,10                  | Invalid retry-later '10'
            deliveryDelay=5                    | Invalid delivery-delay '5'
            failure-texts=false                | Set dead-letter too
            dead-letter=d&failure-texts=some   | Use one of true, false.
            x-dead-letter-exchange=d           | Use dead-letter on the consumer.
            filter.type=a,,b                   | Invalid filter.type 'a,,b'
            filter-match=some                  | Use one of all, any.
            keep-headers=*Name                 | Invalid keep-headers '*Name'
            drop-headers=a*b                   | Invalid drop-headers 'a*b'
            dedup-header=                      | Invalid dedup-header ''
            dedup-header=a,b                   | Use the name of one header
            synchronous=no                     | Invalid synchronous 'no'
            batch=100                          | Invalid batch '100'
            directory=#nowhere                 | Invalid directory '#nowhere'. There is no bean of that name
            concurrentConsumers=#nobody        | Invalid concurrentConsumers '#nobody'. There is no bean
            directory=~somebody/streams        | Use ~/ for your home directory
            directory=target/c++               | Write directory=RAW(...)
            directory=target/a%2Bb             | Write directory=RAW(...)
            browse-limit=0                     | Invalid browse-limit '0'
            max-age=1D&max-age=2D              | 'max-age' is given twice
            max-age=1D&maxAge=1D               | 'max-age' is given twice
            lazyStartProducer=true&lazy-start-producer=false | 'lazy-start-producer' is given twice
            filter.type=a&filter.Type=b        | with its values separated by commas
            name=other                         | Unknown option 'name'. The name goes before the question mark
            x-max-age=1D                       | LavinMQ or RabbitMQ argument. Use max-age.
            x-max-length=5                     | Use max-messages.
            x-max-length-bytes=5               | Use max-bytes.
            x-stream-offset=first              | Use offset.
            groupId=billing                    | Kafka option. Use consumer-name.
            auto-offset-reset=earliest         | Use offset=first or offset=next.
            blockWhenFull=true                 | seda: option. Use on-limit=block.
            max-mesages=5                      | Did you mean max-messages?
            ofset=5                            | Did you mean offset?
            colour=blue                        | Unknown option 'colour'. Use one of ack, autowired-enabled,
            """)
    void aBadOptionFailsTheStartAndSaysWhatToUse(String query, String expected) {
        assertThatThrownBy(() ->
                        start(routes -> routes.from("stream-log:s?" + query).process(collect)))
                .hasStackTraceContaining(expected);
        assertThat(data()).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"../outside", ".hidden", "a/b", "a b", "caf\u00e9"})
    void aBadStreamNameIsRefused(String name) {
        context.start();
        assertThatThrownBy(() -> template.sendBody("stream-log:" + name, "x"))
                .hasStackTraceContaining("Invalid stream name");
        assertThat(temporary).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "offset=5",
                "filter.type=a",
                "consumer-name=c&lazyStartProducer=true",
                "dead-letter=d",
                "delivery-delay=1m",
                "body-type=java.lang.String&data-format=jackson"
            })
    void aConsumerOptionOnAProducerFailsTheStart(String query) {
        assertThatThrownBy(() -> start(routes -> routes.from("direct:in").to("stream-log:s?" + query)))
                .hasStackTraceContaining(
                        "A producer cannot take the consumer option " + query.substring(0, query.indexOf('=')));
    }

    @Test
    void aBadComponentDefaultFailsTheStart() {
        component.setMaxAge("30");
        assertThatThrownBy(context::start).hasStackTraceContaining("Invalid max-age '30'");
    }

    @Test
    void spellingsPlaceholdersAndRawValuesAllWork() throws Exception {
        Path odd = temporary.resolve("a+b & c");
        context.getPropertiesComponent().addInitialProperty("age", "30 days");
        start(routes -> routes.from("direct:in")
                .to("stream-log://s?max-age={{age}}&maxBytes=1.5 GB&SYNC=Always&directory=RAW(" + odd + ")"));
        template.sendBody("direct:in", "x");

        StreamInfo info = component.storeOf("s").admin().describe("s");
        assertThat(info.folder()).isEqualTo(odd.resolve("s"));
        assertThat(info.settings().maxAge()).contains(Duration.ofDays(30));
        assertThat(info.settings().maxBytes()).hasValue(1_500_000_000L);
        assertThat(info.settings().sync()).hasToString("ALWAYS");
    }

    @Test
    void endpointsMergeTheirOptionsOverTheComponentsDefaults() throws Exception {
        component.setMaxAge("1D");
        component.setMaxMessages("10");
        start(routes -> {
            routes.from("direct:in").to("stream-log:s?max-messages=500");
            routes.from("stream-log:s?max-bytes=1MB").autoStartup(false).process(collect);
        });
        template.sendBody("direct:in", "x");

        assertThat(component.storeOf("s").admin().describe("s").settings())
                .hasToString("keeps 1 day, 1.0 MB, 500 messages");
    }

    @Test
    void twoValuesForOneOptionFailTheStartAndNameBothUris() {
        assertThatThrownBy(() -> start(routes -> {
                    routes.from("direct:a").to("stream-log:s?max-age=1D&lazyStartProducer=true");
                    routes.from("direct:b").to("stream-log:s?max-age=2D&lazyStartProducer=true");
                }))
                .hasStackTraceContaining("max-age=1D")
                .hasStackTraceContaining("max-age=2D");
    }

    @Test
    void twoSpellingsOfOneValueAgree() throws Exception {
        start(routes -> {
            routes.from("direct:a").to("stream-log:s?max-age=1D&directory=" + temporary + "/x");
            routes.from("direct:b").to("stream-log:s?maxAge=24h&directory=" + temporary + "/y/../x/");
        });
        template.sendBody("direct:a", 0);
        template.sendBody("direct:b", 1);

        assertThat(stored("s")).extracting(StoredMessage::body).isEqualTo(numbers(0, 2));
    }

    @Test
    void anEndpointJoinsTheDirectoryThatALaterRouteStates() throws Exception {
        Path chosen = temporary.resolve("chosen");
        start(routes -> {
            routes.from("direct:in").to("stream-log:s");
            routes.from("stream-log:s?directory=" + chosen).process(collect);
        });
        template.sendBody("direct:in", "x");

        assertThat(nextBodies(1)).containsExactly("x");
        assertThat(chosen.resolve("s")).isDirectory();
        assertThat(data()).doesNotExist();
    }

    @Test
    void twoDirectoriesForOneStreamFailTheStartAndNameBothUris() {
        assertThatThrownBy(() -> start(routes -> {
                    routes.from("direct:a").to("stream-log:s?directory=" + temporary + "/one");
                    routes.from("direct:b").to("stream-log:s?directory=" + temporary + "/two");
                }))
                .rootCause()
                .hasMessageContaining("two values for directory")
                .hasMessageMatching(".*stream-log://s\\?directory=\\S*two .*stream-log://s\\?directory=\\S*one .*");
    }

    @Test
    void aStreamInUseIsNotMovedByALaterEndpoint() {
        send("stream-log:s", 0, 1);
        assertThatThrownBy(() -> template.sendBody("stream-log:s?directory=" + temporary + "/other", 1))
                .hasStackTraceContaining("already uses it in " + data());
    }

    @Test
    void aDefaultThatIsChangedWhileStreamsAreInUseWaitsForTheNextStart() {
        send("stream-log:s", 0, 1);
        component.setMaxMessageBytes("10");
        template.sendBody("stream-log:t", new ByteArrayInputStream(new byte[100]));
        component.stop();
        component.start();

        assertThatThrownBy(() -> template.sendBody("stream-log:t", new byte[100]))
                .hasStackTraceContaining("max-message-bytes");
        assertThat(stored("t")).hasSize(1);
    }

    @Test
    void filtersMayBeGivenAsAMap() {
        context.start();
        List.of("a", "b").forEach(type -> template.sendBodyAndHeader("stream-log:s", type, "type", type));

        StreamLogEndpoint filtered =
                (StreamLogEndpoint) context.getEndpoint("stream-log:s?offset=0", Map.of("filter", Map.of("type", "b")));

        assertThat(filtered.getExchanges())
                .extracting(exchange -> exchange.getMessage().getBody())
                .containsExactly("b");
    }

    @Test
    void aRemovedRouteMakesWayForAnotherLimit() throws Exception {
        start(routes -> routes.from("direct:in").routeId("old").to("stream-log:s?max-messages=10"));
        context.getRouteController().stopRoute("old");
        context.removeRoute("old");
        start(routes -> routes.from("direct:in").to("stream-log:s?max-messages=1000"));
        send("direct:in", 0, 50);

        assertThat(stored("s")).hasSize(50);
    }

    @Test
    void aForcedDirectoryWinsOverTheEndpointsAndCanChangeWhileRoutesRun() throws Exception {
        component.forceDirectory(temporary.resolve("first"));
        start(routes -> routes.from("direct:in").to("stream-log:s?max-messages=77&directory=" + data()));
        template.sendBody("direct:in", "one");
        component.stop();
        component.forceDirectory(temporary.resolve("second"));
        component.start();
        template.sendBody("direct:in", "two");

        assertThat(stored("s")).extracting(StoredMessage::body).containsExactly("two");
        assertThat(component.storeOf("s").admin().describe("s").settings().maxMessages())
                .hasValue(77);
        assertThat(temporary.resolve("first/s")).isDirectory();
        assertThat(data()).doesNotExist();
    }
}
