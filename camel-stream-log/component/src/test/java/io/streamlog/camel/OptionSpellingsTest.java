package io.streamlog.camel;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.streamlog.camel.internal.options.OptionCatalog;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.camel.support.PropertyBindingSupport;
import org.apache.camel.util.StringHelper;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/**
 * Each option of the catalog is bound in kebab-case and in camelCase, and checked at the start. A refusal that quotes the
 * value shows both.
 */
class OptionSpellingsTest extends RouteTestSupport {
    /** Valid for no option but those below. */
    private static final String BAD = "*a,*b";

    /** Any text names a directory, and Camel itself converts the others. */
    private static final Set<String> NOT_PARSED_HERE = Set.of(
            "directory",
            "autowired-enabled",
            "bridge-error-handler",
            "browse-limit",
            "clock",
            "exception-handler",
            "exchange-pattern",
            "header-filter-strategy",
            "kafka",
            "lazy-start-producer");

    @Test
    void aBadValueInAUriFailsTheStartOfARouteThatHasNotSentOrReceivedYet() {
        for (String spelling : spellingsIn(OptionCatalog.ENDPOINT)) {
            String uri = "stream-log:s?" + spelling + "=" + BAD;
            newContext();
            assertRefusesTheValue(
                    spelling, () -> start(routes -> routes.from(uri).process(collect)));
            newContext();
            assertRefusesTheValue(
                    spelling, () -> start(routes -> routes.from("direct:in").to(uri + "&lazyStartProducer=true")));
        }
    }

    @Test
    void aBadValueOnTheComponentFailsTheStartOfAnApplicationWithoutRoutes() {
        for (String spelling : spellingsIn(OptionCatalog.COMPONENT)) {
            newContext();
            // As Camel Main binds them.
            PropertyBindingSupport.build()
                    .withMandatory(true)
                    .withIgnoreCase(true)
                    .bind(context, component, new HashMap<>(Map.of(spelling, BAD)));
            assertRefusesTheValue(spelling, context::start);
        }
    }

    private static void assertRefusesTheValue(String spelling, ThrowingCallable start) {
        assertThatThrownBy(start, "the start with %s", spelling)
                .rootCause()
                .hasMessageStartingWith("Invalid ")
                .hasMessageContaining("'*a");
    }

    private static Set<String> spellingsIn(OptionCatalog catalog) {
        Set<String> spellings = new LinkedHashSet<>();
        for (String option : catalog.names()) {
            if (!NOT_PARSED_HERE.contains(option)) {
                spellings.addAll(List.of(option, StringHelper.dashToCamelCase(option)));
            }
        }
        return spellings;
    }
}
