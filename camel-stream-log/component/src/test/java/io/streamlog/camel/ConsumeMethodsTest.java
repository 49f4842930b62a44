package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Consume;
import org.apache.camel.support.PluginHelper;
import org.junit.jupiter.api.Test;

class ConsumeMethodsTest extends RouteTestSupport {
    private static final String NAMED = "stream-log:s?consumer-name=c";

    public static final class Sorter {
        final List<String> seen = new CopyOnWriteArrayList<>();

        @Consume(value = NAMED, predicate = "${body} < 2")
        public void small(int number) {
            seen.add("small " + number);
        }

        @Consume(value = NAMED, predicate = "${body} >= 2")
        public void large(int number) {
            seen.add("large " + number);
        }
    }

    public static final class Latecomer {
        @Consume(NAMED + "&retry-delay=5s")
        public void any(int number) {}
    }

    private final Sorter sorter = new Sorter();

    @Test
    void methodsOnOneNameShareItsBacklogByPredicate() throws Exception {
        send("stream-log:s", 0, 4);
        newContext();
        subscribe(sorter);
        context.start();

        awaitPosition("s", "c", 4);
        assertThat(sorter.seen).containsExactly("small 0", "small 1", "large 2", "large 3");
    }

    @Test
    void routesOnThatNameAreStillWelcomeAsStandbys() throws Exception {
        context.start();
        subscribe(sorter);
        start(routes -> {
            routes.from(NAMED).process(collect);
            routes.from(NAMED).process(collect);
        });
        send("stream-log:s", 0, 4);

        awaitPosition("s", "c", 4);
        assertThat(sorter.seen).hasSize(4);
        assertThat(received).isEmpty();
    }

    @Test
    void aMethodWithAnotherUriForThatNameIsWarnedOf() throws Throwable {
        context.start();
        subscribe(sorter);

        assertThat(logOf(() -> subscribe(new Latecomer()))).contains("is a standby and receives nothing");
    }

    private void subscribe(Object bean) throws Exception {
        context.init();
        PluginHelper.getBeanPostProcessor(context).postProcessBeforeInitialization(bean, "bean");
    }
}
