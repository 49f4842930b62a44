package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StreamSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Scripts depend on all of this. A release may add to these lists, and may not take from them. */
class CompatibilityTest extends CommandFixture {
    private static final String COMMANDS = """
            list --json
            describe STREAM --all-segments --json
            cat STREAM --filter --filter-match --follow --grep --json --key --limit --offset --on-corruption --on-gap --partition --until --verbose -f
            append STREAM FILE --dedup-header --encoding --json
            seek STREAM CONSUMER POSITION --dry-run --json --partition --restart --yes -y
            forget STREAM CONSUMER --dry-run --json --restart --yes -y
            redrive STREAM --dry-run --filter --filter-match --json --offset --partition --until
            trim STREAM --before --dry-run --force --json --max-age --max-bytes --max-messages --yes -y
            reclaim --dry-run --force --free --json --yes -y
            compact STREAM --json
            copy STREAM --json --offset --to --until
            move STREAM --json --to
            migrate STREAM --json --offset
            delete STREAM --dry-run --json --yes -y
            verify STREAM --json
            repair STREAM --json --reset-time
            completion
            help COMMAND
            """;
    private static final Set<String> EVERYWHERE =
            Set.of("-d", "--directory", "-h", "--help", "--brokers", "--kafka-config", "--topic-prefix");

    private static final String STREAM = "name folder firstOffset nextOffset messages bytes firstTimestamp"
            + " lastTimestamp protected writer settings/segment-messages"
            + in("consumers", "name position lag");
    private static final String WAITING = in(
            "consumers",
            "waiting waitingBytes state process paused failure failedPartition failedOffset failedAttempts");
    private static final String DIRECTORIES = in("directories", "path state freeBytes totalBytes problem");
    private static final String TRIM = "stream segments messages bytes firstOffset sparedSegments unreadBy";
    private static final String INSPECTION =
            "stream segments messages" + in("damage", "file fromOffset untilOffset problem");

    @Test
    void theCommandsKeepTheirParametersAndFlags() {
        Map<String, CommandLine> commands = commandLine().getSubcommands();
        for (String line : COMMANDS.lines().toList()) {
            List<String> words = List.of(line.split(" ", -1));
            assertThat(commands).containsKey(words.get(0));
            assertThat(signature(commands.get(words.get(0)))).containsSubsequence(words);
        }
        assertThat(commands.get("list").getCommandSpec().optionsMap().keySet()).containsAll(EVERYWHERE);
    }

    @Test
    void theManualNamesEveryCommandAndFlag() throws IOException {
        assertThat(Files.readString(Path.of("../../docs/command-line.md")))
                .contains(COMMANDS.strip().split("\\s+", -1));
    }

    @Test
    void theJsonFieldsAreKept() throws IOException {
        seed("orders", 35);
        String other = Files.createDirectory(temp.resolve("other")).toString();

        assertFields("stream consumer position previousPosition dryRun", "seek", "orders", "billing", "12");
        assertFields(in("streams", STREAM + WAITING) + DIRECTORIES, "list");
        assertFields(
                STREAM
                        + WAITING
                        + " savedBytes backlogBytes"
                        + in("segments", "firstOffset nextOffset messages bytes firstTimestamp lastTimestamp sealed"),
                "describe",
                "orders");
        assertFields(
                "offset timestamp id key headers/region headers/n body types/headers/n",
                "cat",
                "orders",
                "--until",
                "1");
        assertFields("stream created messages duplicates firstOffset lastOffset", "append", "orders");
        assertFields(TRIM + " dryRun", "trim", "orders", "--before", "30", "--dry-run");
        assertFields(in("streams", TRIM) + DIRECTORIES + " reached dryRun", "reclaim", "--free", "9000TB", "--dry-run");
        assertFields("stream consumer position waiting dryRun", "forget", "orders", "billing", "--dry-run");
        assertFields("stream messages bytes dryRun", "delete", "orders", "--dry-run");
        assertFields(STREAM, "copy", "orders", "--to", temp.resolve("backup").toString());
        damage("orders", "msg15");
        assertFields("ok" + in("streams", INSPECTION), "verify");
        assertFields(INSPECTION + " setAside", "repair", "orders");
        assertFields(STREAM, "move", "orders", "--to", other, "-d", data + "," + other);
    }

    @Test
    void theJsonFieldsOfRedriveAreKept() throws Exception {
        seed("orders", 1);
        failAll("orders", deadLettering().withConsumerName("shipping"));
        failAll("orders", deadLettering());
        String count = "stream consumer messages";

        assertFields(
                "stream messages alreadyRedriven notDeadLetters dryRun" + in("redriven", count)
                        + in("withoutConsumer", count),
                "redrive",
                "orders.dead");
    }

    @Test
    void theJsonFieldsOfCompactAreKept() throws IOException {
        seed("clicks", 1, START, StreamSettings.defaults().withCompress(true));

        assertFields("stream segments removedMessages bytesBefore bytesAfter", "compact", "clicks");
    }

    @Test
    void listsThatAreMostlyEmptyAreKept() {
        seed("orders", 1);
        run("seek", "orders", "billing", "0").succeeded();

        assertThat(run("list", "--json").succeeded()).contains("\"instances\":[]", "\"problems\":[]");
        assertThat(run("verify", "--json").succeeded()).contains("\"problems\":[]");
    }

    private void assertFields(String expected, String... args) throws IOException {
        Result result = run(Stream.concat(Stream.of(args), Stream.of("--json")).toArray(String[]::new));

        assertThat(result.json().keySet().stream()
                        .map(pointer -> pointer.replaceAll("/[0-9]+", "").substring(1))
                        .distinct())
                .as(args[0])
                .contains(expected.strip().split(" ", -1));
    }

    private static String in(String array, String fields) {
        return (" " + fields).replace(" ", " " + array + "/");
    }

    private static List<String> signature(CommandLine command) {
        CommandSpec spec = command.getCommandSpec();
        return Stream.of(
                        Stream.of(spec.name()),
                        spec.positionalParameters().stream().map(parameter -> parameter.paramLabel()),
                        spec.optionsMap().keySet().stream().sorted())
                .flatMap(words -> words)
                .toList();
    }
}
