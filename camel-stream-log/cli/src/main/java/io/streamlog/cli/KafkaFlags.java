package io.streamlog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.streamlog.KafkaOptions;
import io.streamlog.internal.json.BadLineException;
import io.streamlog.internal.json.LineReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options that name a Kafka cluster. No error here quotes the file of client properties, since it holds secrets. */
final class KafkaFlags {
    private static final String BOOTSTRAP_SERVERS = "bootstrap.servers";
    private static final int LONGEST_LINE = 1 << 20;

    @Option(
            names = "--brokers",
            paramLabel = "HOST:PORT",
            scope = ScopeType.INHERIT,
            order = 95,
            description = "Use this Kafka cluster. Commas separate brokers.")
    @Nullable
    String brokers;

    @Option(
            names = "--kafka-config",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            order = 96,
            description = "Properties for Kafka's clients, as for TLS or SASL.")
    @Nullable
    String configFile;

    @Option(
            names = "--topic-prefix",
            paramLabel = "TEXT",
            scope = ScopeType.INHERIT,
            order = 97,
            description = "The application's topic-prefix on Kafka.")
    @Nullable
    String topicPrefix;

    /** Any one of them counts, so that a command meant for Kafka never acts on a disk stream of the same name. */
    boolean areGiven() {
        return brokers != null || configFile != null || topicPrefix != null;
    }

    /** Returns the flag as it would be typed, with {@code more} after the prefix that was given. */
    String withLongerPrefix(String more) {
        return "--topic-prefix " + (topicPrefix == null ? "" : topicPrefix.strip()) + more;
    }

    KafkaOptions toOptions(RootCommand root) {
        Map<String, String> properties =
                configFile == null ? new TreeMap<>() : read(root.file("--kafka-config", configFile));
        String configured = properties.remove(BOOTSTRAP_SERVERS);
        String servers = brokers == null ? configured : brokers;
        if (servers == null) {
            throw new IllegalArgumentException("Name the Kafka cluster, as in --brokers localhost:9092.");
        }
        KafkaOptions options = KafkaOptions.of(servers.strip());
        for (Map.Entry<String, String> property : properties.entrySet()) {
            options = options.withProperty(property.getKey(), property.getValue());
        }
        return topicPrefix == null ? options : options.withTopicPrefix(topicPrefix.strip());
    }

    private static Map<String, String> read(Path file) {
        StringBuilder text = new StringBuilder();
        try (LineReader lines = new LineReader(new FileInputStream(file.toFile()), UTF_8, LONGEST_LINE)) {
            for (String line = lines.next(); line != null; line = lines.next()) {
                // An unseen space after a backslash would end the property there.
                text.append(line.stripTrailing()).append('\n');
            }
        } catch (BadLineException e) {
            throw invalid(file, "It is not text in UTF-8, or in UTF-16 with a byte-order mark.");
        } catch (IOException e) {
            throw invalid(file, "Cannot read " + e.getMessage() + ".");
        }
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(text.toString()));
        } catch (IOException | IllegalArgumentException e) {
            throw invalid(file, "It has a backslash before a u that is no Unicode escape. Write \\\\ for a backslash.");
        }
        // Kafka ignores a name that it does not know, and would then connect without TLS or a password.
        if (!properties.stringPropertyNames().stream()
                .allMatch(name -> name.matches("\\w[\\w-]*(\\.[\\w-]+)+|acks|retries"))) {
            throw invalid(
                    file,
                    "It has a line that is not a client property. Write one a line, as in security.protocol=SASL_SSL,"
                            + " and end a line with \\ to continue it.");
        }
        Map<String, String> unprefixed = new TreeMap<>();
        for (String name : properties.stringPropertyNames()) {
            // The application's properties have this prefix, and so have the errors that name one.
            unprefixed.put(
                    name.replaceFirst("^kafka\\.", ""),
                    properties.getProperty(name).strip());
        }
        return unprefixed;
    }

    private static IllegalArgumentException invalid(Path file, String problem) {
        return new IllegalArgumentException("Invalid --kafka-config '" + file + "'. " + problem);
    }
}
