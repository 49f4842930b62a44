package io.streamlog.cli;

import io.streamlog.StreamLogException;
import io.streamlog.internal.json.EscapingWriter;
import io.streamlog.internal.text.Text;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;
import picocli.CommandLine.UnmatchedArgumentException;

/** The command tree, and the mapping from whatever goes wrong to one message and an exit code. */
@Command(
        name = "stream-log",
        description = "Inspects, reads, trims, moves and repairs stream-log streams.",
        synopsisSubcommandLabel = "COMMAND",
        versionProvider = RootCommand.Version.class,
        subcommands = {
            ListCommand.class,
            DescribeCommand.class,
            CatCommand.class,
            AppendCommand.class,
            SeekCommand.class,
            ForgetCommand.class,
            RedriveCommand.class,
            TrimCommand.class,
            ReclaimCommand.class,
            CompactCommand.class,
            CopyCommand.class,
            MoveCommand.class,
            MigrateCommand.class,
            DeleteCommand.class,
            VerifyCommand.class,
            RepairCommand.class,
            CompletionCommand.class,
            HelpCommand.class
        },
        footer = {
            "stream-log list -d /var/lib/streams",
            "stream-log cat orders --offset -10 --follow",
            "stream-log help trim",
            "%nExit 0 is success, 1 a failure or damage found, 2 wrong usage."
        })
final class RootCommand implements Callable<Integer> {
    static final int SUCCESS = 0;
    static final int FAILURE = 1;
    static final int USAGE = 2;
    static final int INTERRUPTED = 130;

    private static final String DIRECTORY_VARIABLE = "STREAM_LOG_DIRECTORY";
    static final String DEFAULT_DIRECTORY = "stream-log-data";

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            order = 101,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    @Option(
            names = {"-d", "--directory"},
            paramLabel = "DIR",
            scope = ScopeType.INHERIT,
            order = 100,
            description = "A data directory; repeat it or use commas for several. Default: $" + DIRECTORY_VARIABLE
                    + ", then stream-log-data.")
    void addDirectories(List<String> given) {
        // Picocli starts a new list after the command's name, which would drop those given before it.
        directories.addAll(given);
    }

    @Mixin
    KafkaFlags kafka = new KafkaFlags();

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    CommandSpec spec;

    private final Set<String> directories = new LinkedHashSet<>();
    private final Environment environment;

    private RootCommand(Environment environment) {
        this.environment = environment;
    }

    static int run(Environment environment, String... args) {
        Console console = environment.console();
        WarningsProvider.sendTo(console);
        try {
            refuseUndecoded(args);
            StringWriter help = new StringWriter();
            int status = commandLine(environment).setOut(new PrintWriter(help)).execute(args);
            console.print(help.toString());
            return status;
        } catch (Failure | IllegalArgumentException e) {
            return explain(e, console);
        } catch (OutOfMemoryError e) {
            console.notice("error: Out of memory. A large message needs a larger heap, as in java -Xmx1g -jar.");
            return FAILURE;
        } finally {
            WarningsProvider.sendTo(null);
        }
    }

    static CommandLine commandLine(Environment environment) {
        Console console = environment.console();
        CommandLine commandLine = new CommandLine(new RootCommand(environment))
                .setExpandAtFiles(false)
                .setSubcommandsCaseInsensitive(true)
                .setColorScheme(
                        CommandLine.Help.defaultColorScheme(console.terminals().colour() ? Ansi.ON : Ansi.OFF))
                .setParameterExceptionHandler((e, args) -> explainUsage(e, console))
                .setExecutionExceptionHandler((e, command, parsed) -> explain(e, console));
        layOutHelp(commandLine);
        commandLine.getSubcommands().values().forEach(RootCommand::layOutHelp);
        return commandLine;
    }

    /** Runs when no command is named. */
    @Override
    public Integer call() {
        environment.console().printOnError(spec.commandLine().getUsageMessage(Ansi.OFF));
        return USAGE;
    }

    Environment environment() {
        return environment;
    }

    boolean hasDirectoryFlag() {
        return !directories.isEmpty();
    }

    List<Path> directories() {
        Collection<String> given = directories;
        if (given.isEmpty()) {
            String variable = environment.variables().getOrDefault(DIRECTORY_VARIABLE, "");
            given = List.of(variable.isBlank() ? DEFAULT_DIRECTORY : variable);
        }
        return given.stream()
                .flatMap(list -> Arrays.stream(list.split(",", -1)))
                .map(directory -> directory("directory", directory))
                .distinct()
                .toList();
    }

    Path directory(String option, String text) {
        return path(option, text, "directory");
    }

    Path file(String option, String text) {
        return path(option, text, "file");
    }

    /** An empty value is usually an unset shell variable, and must not come to mean the working directory. */
    private Path path(String option, String text, String kind) {
        if (text.isBlank()) {
            throw new IllegalArgumentException("Invalid " + option + " ''. Give the path of a " + kind + ".");
        }
        return expandHome(option, text.strip()).toAbsolutePath().normalize();
    }

    /** A shell leaves {@code ~} alone after {@code =} or a comma, in quotes, and in a service's environment. */
    private Path expandHome(String option, String text) {
        Path path = Path.of(text);
        if (!text.startsWith("~")) {
            return path;
        }
        String home = environment.variables().getOrDefault("HOME", System.getProperty("user.home"));
        String problem;
        if (!path.startsWith("~")) {
            problem = "Only ~ and ~/ stand for a home folder.";
        } else if (!Path.of(home).isAbsolute()) {
            problem = "This account has no home folder.";
        } else if (Files.exists(path)) {
            problem = "It could mean the home folder, or " + path.toAbsolutePath() + ", which exists.";
        } else {
            return Path.of(home, text.substring(1));
        }
        throw new IllegalArgumentException("Invalid " + option + " " + Text.quote(text) + ". " + problem
                + " Give the full path, or start with ./ for a folder with ~ in its name.");
    }

    /** The JVM decodes arguments by the locale before we see them. A mangled filter would silently match nothing. */
    private static void refuseUndecoded(String[] args) {
        for (String arg : args) {
            if (arg.indexOf('\ufffd') >= 0) {
                throw new IllegalArgumentException("The argument '" + arg + "' has characters that this locale cannot"
                        + " decode. Run with a UTF-8 locale, such as LC_ALL=C.UTF-8.");
            }
        }
    }

    private static void layOutHelp(CommandLine command) {
        CommandSpec spec = command.getCommandSpec();
        spec.usageMessage()
                .sortOptions(false)
                .abbreviateSynopsis(true)
                .parameterListHeading("%n")
                .optionListHeading("%n");
        spec.usageMessage().commandListHeading("%nCommands:%n").longOptionsMaxWidth(26);
        String[] examples = Arrays.stream(spec.usageMessage().footer())
                .map(line -> line.startsWith("%n") ? line : "  " + line)
                .toArray(String[]::new);
        if (examples.length > 0) {
            spec.usageMessage().footerHeading("%nExamples:%n").footer(examples);
        }
    }

    private static int explainUsage(ParameterException e, Console console) {
        CommandLine command = e.getCommandLine();
        String problem = e.getMessage() + ".";
        if (e instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String word = unmatched.getUnmatched().get(0);
            if (unmatched.isUnknownOption()) {
                problem = "Unknown option '" + word + "'."
                        + Suggestions.didYouMean(
                                word.replaceFirst("(?s)=.*", ""),
                                command.getCommandSpec().optionsMap().keySet());
            } else if (command.getParent() == null) {
                problem = "Unknown command '" + word + "'."
                        + Suggestions.didYouMean(word, command.getSubcommands().keySet());
            } else {
                problem = "Unexpected argument '" + word + "'."
                        + (word.contains("/") ? " If it is a data directory, put -d before it." : "");
            }
        }
        console.notice("error: " + problem + " See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return USAGE;
    }

    private static int explain(Exception e, Console console) {
        if (e instanceof Cancellation.Cancelled) {
            console.notice("Interrupted.");
            return INTERRUPTED;
        } else if (e instanceof IllegalArgumentException) {
            console.notice("error: " + e.getMessage());
            return USAGE;
        } else if (e instanceof Failure || e instanceof StreamLogException) {
            console.notice("error: " + Failure.describe(e));
        } else if (e instanceof IOException || e instanceof UncheckedIOException) {
            console.notice("error: " + e);
        } else {
            console.notice("error: This is a bug in stream-log.");
            StringWriter trace = new StringWriter();
            e.printStackTrace(new PrintWriter(trace));
            trace.toString().lines().forEach(line -> console.printOnError(EscapingWriter.escape(line) + "\n"));
        }
        return FAILURE;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"stream-log " + (version == null ? "(not packaged)" : version)};
        }
    }
}
