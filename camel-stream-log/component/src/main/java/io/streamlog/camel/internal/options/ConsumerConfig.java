package io.streamlog.camel.internal.options;

import io.streamlog.HeaderFilter;
import io.streamlog.OnLoss;
import io.streamlog.Position;
import io.streamlog.ReadOptions;
import io.streamlog.SubscriptionOptions;
import io.streamlog.Units;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Consumer options, parsed and checked.
 *
 * @param subscription what to read and how to deliver it
 * @param threads how many threads deliver
 * @param manualAck whether the application acknowledges each message itself
 * @param batchBody what the list in a batch's body holds; null without {@code batch-size}
 */
public record ConsumerConfig(
        SubscriptionOptions subscription,
        int threads,
        boolean manualAck,
        @Nullable BatchBody batchBody) {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerConfig.class);
    private static final int MAX_THREADS = 10_000;
    private static final int DEFAULT_IN_FLIGHT = 1000;

    /** The values of {@code batch-body}. */
    public enum BatchBody {
        EXCHANGES,
        BODIES
    }

    private enum Ack {
        AUTO,
        MANUAL
    }

    private enum FilterMatch {
        ALL,
        ANY
    }

    /** Returns whether the body is a list, as it is even for {@code batch-size=1}. */
    public boolean batched() {
        return batchBody != null;
    }

    /** Returns this with only the classes and frames of exceptions in its dead letters. */
    public ConsumerConfig withoutFailureTexts() {
        return new ConsumerConfig(subscription.withFailureTexts(false), threads, manualAck, batchBody);
    }

    public static ConsumerConfig forRoute(ConsumerOptions options, boolean forcedToDisk) {
        ConsumerConfig config = parse(options, forcedToDisk);
        if (config.manualAck || config.threads > 1) {
            return config;
        }
        if (options.getMaxInFlight() != null) {
            LOG.warn("max-in-flight has no effect without ack=manual or concurrent-consumers.");
        }
        // One at a time, so that a route which goes asynchronous still sees its messages in order.
        return new ConsumerConfig(config.subscription.withMaxInFlight(1), 1, false, config.batchBody);
    }

    public static ConsumerConfig forPolling(ConsumerOptions options, boolean forcedToDisk) {
        ConsumerConfig config = parse(options, forcedToDisk);
        if (config.batched() || config.threads > 1) {
            throw new IllegalArgumentException("A poll takes one message, so it cannot use "
                    + (config.batched() ? "batch-size" : "concurrent-consumers")
                    + ". Remove the option, or consume with from().");
        }
        return config;
    }

    public static ConsumerConfig forBrowsing(ConsumerOptions options, boolean forcedToDisk) {
        return new ConsumerConfig(parse(options, forcedToDisk).subscription, 1, false, null);
    }

    /**
     * Throws {@link IllegalArgumentException} for the first bad value.
     *
     * @param forcedToDisk whether a test keeps a stream of Kafka on disk, so that one partition stands for all
     */
    public static ConsumerConfig parse(ConsumerOptions options, boolean forcedToDisk) {
        int threads = count("concurrent-consumers", options.getConcurrentConsumers(), 1, MAX_THREADS);
        boolean manualAck = choice("ack", options.getAck(), Ack.AUTO) == Ack.MANUAL;
        SubscriptionOptions subscription = SubscriptionOptions.of(read(options, forcedToDisk));
        subscription = withWorkQueue(withRetries(subscription, options), options)
                .withMaxInFlight(count("max-in-flight", options.getMaxInFlight(), DEFAULT_IN_FLIGHT, Integer.MAX_VALUE))
                .withOrderedByKey(threads > 1)
                .withAbandonsDeleted(manualAck)
                .withBatchSize(count("batch-size", options.getBatchSize(), 1, Integer.MAX_VALUE))
                .withBatchTimeout(duration("batch-timeout", options.getBatchTimeout(), subscription.batchTimeout()));
        String name = options.getConsumerName();
        return new ConsumerConfig(
                name == null ? subscription : subscription.withConsumerName(name.strip()),
                threads,
                manualAck,
                batchBody(options));
    }

    private static @Nullable BatchBody batchBody(ConsumerOptions options) {
        String text = options.getBatchBody();
        BatchBody body = choice("batch-body", text, BatchBody.EXCHANGES);
        if (options.getBatchSize() != null) {
            return body;
        }
        if (text != null) {
            throw OptionErrors.invalid("batch-body", text, "It describes a batch. Set batch-size too, or remove it.");
        }
        return null;
    }

    private static ReadOptions read(ConsumerOptions options, boolean forcedToDisk) {
        ReadOptions read = ReadOptions.from(
                        Position.parse("offset", Objects.requireNonNullElse(options.getOffset(), "first")))
                .withFilter(filter(options))
                .withOnGap(choice("on-gap", options.getOnGap(), OnLoss.SKIP))
                .withOnCorruption(choice("on-corruption", options.getOnCorruption(), OnLoss.STOP));
        String partition = options.getPartition();
        if (partition != null && !partition.strip().matches("\\d{1,9}")) {
            throw OptionErrors.invalid("partition", partition, "Use the number of one partition, counted from 0.");
        }
        if (partition != null && !forcedToDisk) {
            read = read.withPartition(Integer.parseInt(partition.strip()));
        }
        String until = options.getUntil();
        return until == null ? read : read.withUntil(Position.parse("until", until));
    }

    private static HeaderFilter filter(ConsumerOptions options) {
        Map<String, List<String>> accepted = new LinkedHashMap<>();
        options.getFilter().forEach((header, configured) -> {
            String text = Objects.toString(configured, "");
            List<String> values =
                    Arrays.stream(text.split(",", -1)).map(String::strip).toList();
            if (values.contains("")) {
                throw OptionErrors.invalid(
                        OptionNames.FILTER_PREFIX + header, text, "Use one value, or several separated by commas.");
            }
            accepted.put(header, values);
        });
        return choice("filter-match", options.getFilterMatch(), FilterMatch.ALL) == FilterMatch.ALL
                ? HeaderFilter.all(accepted)
                : HeaderFilter.any(accepted);
    }

    private static SubscriptionOptions withRetries(SubscriptionOptions defaults, ConsumerOptions options) {
        Duration first = duration("retry-delay", options.getRetryDelay(), defaults.retryDelay());
        Duration longest = duration("max-retry-delay", options.getMaxRetryDelay(), defaults.maxRetryDelay());
        // Where only one of the two is set, the default of the other is adjusted to it.
        if (first.compareTo(longest) > 0) {
            String configuredLongest = options.getMaxRetryDelay();
            if (configuredLongest == null) {
                longest = first;
            } else if (options.getRetryDelay() == null) {
                first = longest;
            } else {
                throw OptionErrors.invalid(
                        "max-retry-delay",
                        configuredLongest,
                        "Use at least the retry-delay, " + Units.formatDuration(first) + ".");
            }
        }
        return defaults.withOnError(choice("on-error", options.getOnError(), defaults.onError()))
                .withRetryDelay(first)
                .withMaxRetryDelay(longest)
                .withMaxAttempts(attempts(options.getMaxAttempts()));
    }

    private static SubscriptionOptions withWorkQueue(SubscriptionOptions base, ConsumerOptions options) {
        SubscriptionOptions subscription = base.withRetryLater(delays(options.getRetryLater()))
                .withDeliveryDelay(duration("delivery-delay", options.getDeliveryDelay(), Duration.ZERO));
        String deadLetter = options.getDeadLetter();
        String texts = options.getFailureTexts();
        if (deadLetter == null) {
            if (texts != null) {
                throw OptionErrors.invalid(
                        "failure-texts", texts, "It describes dead letters. Set dead-letter too, or remove it.");
            }
            return subscription;
        }
        if (deadLetter.strip().startsWith("stream-log:")) {
            String name = deadLetter.strip().replaceAll("^stream-log:/*|\\?.*", "");
            throw OptionErrors.invalid(
                    "dead-letter", deadLetter, "Give only the stream's name, not a URI: dead-letter=" + name + ".");
        }
        String attempts = options.getMaxAttempts();
        if (attempts != null && base.maxAttempts() == Integer.MAX_VALUE) {
            throw OptionErrors.invalid(
                    "max-attempts", attempts, "No message would ever reach the dead-letter stream. Use a number.");
        }
        return subscription
                .withDeadLetter(deadLetter.strip())
                .withFailureTexts(choice("failure-texts", texts, Switch.TRUE) == Switch.TRUE);
    }

    private static List<Duration> delays(@Nullable String text) {
        return text == null
                ? List.of()
                : Arrays.stream(text.split(",", -1))
                        .map(delay -> Units.parseDuration("retry-later", delay))
                        .toList();
    }

    private static int attempts(@Nullable String text) {
        if (text == null || text.strip().equalsIgnoreCase("unlimited")) {
            return Integer.MAX_VALUE;
        }
        try {
            return count("max-attempts", text, 1, Integer.MAX_VALUE);
        } catch (IllegalArgumentException e) {
            throw OptionErrors.invalid("max-attempts", text, "Use unlimited, or 1 to " + Integer.MAX_VALUE + ".");
        }
    }

    private static int count(String option, @Nullable String text, int fallback, int max) {
        if (text == null) {
            return fallback;
        }
        long count = Units.parseCount(option, text);
        if (count > max) {
            throw OptionErrors.invalid(option, text, "Use at most " + max + ".");
        }
        return (int) count;
    }

    private static Duration duration(String option, @Nullable String text, Duration fallback) {
        return text == null ? fallback : Units.parseDuration(option, text);
    }

    private static <E extends Enum<E>> E choice(String option, @Nullable String text, E fallback) {
        return text == null ? fallback : Units.parseChoice(option, text, fallback.getDeclaringClass());
    }
}
