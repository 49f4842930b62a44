package io.streamlog.cli;

import picocli.CommandLine.Help.Ansi.Style;

/** The colours. None carries a meaning that the words do not. */
enum Tone {
    PLAIN(Style.reset),
    STRONG(Style.bold),
    FAINT(Style.faint),
    GOOD(Style.fg_green),
    WARNING(Style.fg_yellow),
    BAD(Style.fg_red);

    private final Style style;

    Tone(Style style) {
        this.style = style;
    }

    String paint(String text) {
        return this == PLAIN ? text : style.on() + text + Style.reset.on();
    }
}
