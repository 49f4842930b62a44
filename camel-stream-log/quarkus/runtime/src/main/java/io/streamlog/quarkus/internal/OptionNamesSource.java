package io.streamlog.quarkus.internal;

import io.streamlog.camel.internal.options.OptionCatalog;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.microprofile.config.spi.ConfigSource;
import org.jspecify.annotations.Nullable;

/**
 * Lists the component's properties, and gives none a value. Quarkus reads an underscore in an environment variable as a
 * dot unless a source lists a name with a dash there, so without this {@code CAMEL_COMPONENT_STREAM_LOG_MAX_AGE} would be
 * an option of a component named {@code stream}. Build-time defaults do not count as such a source.
 */
public final class OptionNamesSource implements ConfigSource {
    private final Set<String> names = OptionCatalog.COMPONENT.names().stream()
            .map(option -> "camel.component.stream-log." + option)
            .collect(Collectors.toUnmodifiableSet());

    @Override
    public Set<String> getPropertyNames() {
        return names;
    }

    @Override
    public @Nullable String getValue(String name) {
        return null;
    }

    @Override
    public String getName() {
        return "stream-log option names";
    }
}
