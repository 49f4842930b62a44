package io.streamlog.camel;

import static io.streamlog.camel.StreamLogConstants.ACK;
import static org.assertj.core.api.Assertions.assertThat;

import com.acme.Order;
import com.acme.Shipping;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.StoredMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;
import org.junit.jupiter.api.Test;

/** Runs the routes that the manual shows. */
class ManualSnippetsTest extends RouteTestSupport {
    @Test
    void writingFollowingAndReplaying() throws Exception {
        context.addRoutes(new RouteBuilder() {
            @Override
            public void configure() {
                from("direct:click").to("stream-log:activity?max-age=30D&max-bytes=10GB");
                from("stream-log:activity?consumer-name=billing").to("direct:billing");
                from("stream-log:activity?offset=1200&until=1300").to("direct:replayed");
                from("direct:billing").stop();
                from("direct:replayed").process(collect);
            }
        });
        send("direct:click", 0, 1400);

        String uri = "stream-log:activity?offset=1200&until=1300";
        context.getEndpoint(uri, StreamLogEndpoint.class).awaitCompletion(Duration.ofMinutes(1));

        assertThat(nextBodies(received.size())).isEqualTo(numbers(1200, 1300));
        awaitPosition("activity", "billing", 1400);
    }

    @Test
    void componentDefaults() {
        context.removeComponent("stream-log");
        component = context.getComponent("stream-log", StreamLogComponent.class);
        component.forceDirectory(data());

        StreamLogComponent streams = context.getComponent("stream-log", StreamLogComponent.class);
        streams.setDirectory("/var/lib/app/streams");
        streams.setMaxAge("7D");

        send("stream-log:s", 0, 1);
        assertThat(component.storeOf("s").admin().describe("s").settings()).hasToString("keeps 7 days");
    }

    @Test
    void aWorkQueue() throws Exception {
        Shipping shipping = new Shipping();
        context.getRegistry().bind("shipping", shipping);
        context.addRoutes(new RouteBuilder() {
            @Override
            public void configure() {
                from("stream-log:orders?consumer-name=shipping&data-format=jackson&body-type=com.acme.Order"
                                + "&retry-later=1m,10m,1h&dead-letter=orders.dead")
                        .to("bean:shipping");
                from("stream-log:orders.dead?consumer-name=alerts&max-age=90D")
                        .setBody(simple("Offset ${header.CamelStreamLogFailedOffset}: ${header.CamelStreamLogFailure}"))
                        .to("direct:alert");
                from("direct:alert").process(collect);
            }
        });
        context.start();
        template.sendBody("stream-log:orders?data-format=jackson", new Order(1, "glass"));
        template.sendBody("stream-log:orders?data-format=jackson", new Order(2, "tea"));
        awaitPosition("orders", "shipping", 2);
        eventually(() -> {
            clock.advance(Duration.ofMinutes(10));
            component.storeOf("orders").applyRetention();
            assertThat(received).isNotEmpty();
        });
        assertThat(next().getMessage().getBody(String.class)).contains("Offset 0: ", "no courier");

        shipping.allowGlass();
        log("orders.dead").redrive(ReadOptions.from(Position.first()), false);
        eventually(() -> assertThat(shipping.shipped()).containsExactly(new Order(2, "tea"), new Order(1, "glass")));
    }

    @Test
    void aDeadLetterKeepsItsSourceOffsetAndException() throws Exception {
        context.addRoutes(new RouteBuilder() {
            @Override
            public void configure() {
                Processor recordFailure = exchange -> {
                    Exception cause = exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class);
                    Map<String, Object> headers = exchange.getMessage().getHeaders();
                    headers.put("sourceOffset", headers.get(StreamLogConstants.OFFSET));
                    headers.put("error", cause.toString());
                };
                errorHandler(deadLetterChannel("stream-log:orders.dead")
                        .useOriginalMessage()
                        .maximumRedeliveries(2)
                        .redeliveryDelay(100)
                        .onPrepareFailure(recordFailure));
                from("stream-log:orders?consumer-name=shipping").to("direct:ship");
                from("direct:ship")
                        .errorHandler(noErrorHandler())
                        .filter(body().isEqualTo(1))
                        .setBody(constant("half shipped"))
                        .throwException(new IOException("no courier"));
            }
        });
        send("stream-log:orders", 0, 3);
        awaitPosition("orders", "shipping", 3);

        assertThat(stored("orders.dead")).singleElement().satisfies(dead -> {
            assertThat(dead.body()).isEqualTo(1);
            assertThat(dead.headers())
                    .isEqualTo(Map.of("sourceOffset", 1L, "error", "java.io.IOException: no courier"));
        });
    }

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // The callback handles both outcomes.
    void manualAcks() throws Exception {
        context.addRoutes(new RouteBuilder() {
            @Override
            public void configure() {
                from("stream-log:orders?consumer-name=mail&ack=manual").process(exchange -> {
                    Acknowledgement handle = exchange.getMessage().getHeader(ACK, Acknowledgement.class);
                    sendMail(exchange.getMessage().getBody(String.class)).whenComplete((sent, failure) -> {
                        if (failure == null) {
                            handle.ack();
                        } else {
                            handle.nack(failure);
                        }
                    });
                });
            }
        });
        send("stream-log:orders", 0, 3);

        awaitPosition("orders", "mail", 3);
    }

    @Test
    void batches() throws Exception {
        List<Object> rows = new CopyOnWriteArrayList<>();
        context.addRoutes(new RouteBuilder() {
            @Override
            public void configure() {
                from("stream-log:orders?consumer-name=warehouse&batch-size=500").process(batch -> {
                    for (Exchange order : batch.getMessage().getBody(Exchange[].class)) {
                        rows.add(order.getMessage().getBody());
                    }
                });
            }
        });
        send("stream-log:orders", 0, 3);

        awaitPosition("orders", "warehouse", 3);
        assertThat(rows).isEqualTo(numbers(0, 3));
    }

    @Test
    void objects() throws Exception {
        Shipping shipping = new Shipping();
        context.getRegistry().bind("shipping", shipping);
        context.addRoutes(new RouteBuilder() {
            @Override
            public void configure() {
                from("direct:order").to("stream-log:orders?data-format=jackson");
                from("stream-log:orders?data-format=jackson&body-type=com.acme.Order")
                        .to("bean:shipping");
            }
        });
        context.start();
        template.sendBody("direct:order", new Order(1, "tea"));

        eventually(() -> assertThat(shipping.shipped()).containsExactly(new Order(1, "tea")));
    }

    @Test
    void keysAndKeptHeaders() throws Exception {
        context.addRoutes(new RouteBuilder() {
            @Override
            public void configure() {
                from("direct:order")
                        .setHeader(StreamLogConstants.KEY, header("customer"))
                        .to("stream-log:orders?keep-headers=CamelFileName,CamelHttp*");
            }
        });
        context.start();
        template.sendBodyAndHeaders("direct:order", "x", Map.of("customer", "c7", Exchange.HTTP_METHOD, "POST"));

        assertThat(stored("orders").get(0).key()).isEqualTo("c7");
        assertThat(stored("orders").get(0).headers()).containsOnlyKeys("customer", Exchange.HTTP_METHOD);
    }

    @Test
    void aFilesRowsAreImportedOnceAndAnotherFileOfItsNameIsNoDuplicate() throws Exception {
        Path inbox = Files.createDirectory(temporary.resolve("inbox"));
        // The same file after a restart is what a kill before the move leaves.
        for (String content : List.of("a\nb\na\n", "a\nb\na\n", "", "c\n")) {
            newContext();
            Path file = Files.writeString(inbox.resolve("rows.csv"), content);
            context.getPropertiesComponent().addInitialProperty("inbox", inbox + "?initialDelay=0");
            context.addRoutes(new RouteBuilder() {
                @Override
                public void configure() {
                    from("file:{{inbox}}")
                            .convertBodyTo(String.class)
                            .setHeader("importId", simple("${header.CamelFileName}-${hash(${body})}"))
                            .setBody(file -> file.getMessage()
                                    .getBody(String.class)
                                    .lines()
                                    .toList())
                            .to("stream-log:rows?batch=true&dedup-header=importId&sync=always");
                }
            });
            context.start();
            eventually(() -> assertThat(file).doesNotExist());
        }

        assertThat(stored("rows")).map(StoredMessage::body).containsExactly("a", "b", "a", "c");
    }

    private static CompletableFuture<String> sendMail(String text) {
        return CompletableFuture.supplyAsync(() -> text);
    }
}
