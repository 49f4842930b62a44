package io.streamlog.camel.internal.options;

import io.streamlog.internal.text.Text;

/** Builds exceptions for invalid input. */
public final class OptionErrors {
    private OptionErrors() {}

    public static IllegalArgumentException invalid(String option, String value, String remedy) {
        return new IllegalArgumentException("Invalid " + option + " " + Text.quote(value) + ". " + remedy);
    }
}
