package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.streamlog.StreamSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class InspectTest extends CommandFixture {
    @Test
    void describeDrawsEachConsumerOnTheStream() {
        seed("orders", 100, START, StreamSettings.defaults().with("max-age", "30D"));
        run("seek", "orders", "audit", "3").succeeded();
        run("seek", "orders", "billing", "55").succeeded();
        run("seek", "orders", "mail", "next").succeeded();
        run("seek", "orders", "search", "99").succeeded();
        run("trim", "orders", "--before", "10", "--force", "--yes").succeeded();

        assertThat(run("describe", "orders").succeeded())
                .contains(
                        "Limits    keeps 30 days\n",
                        "Messages  90 at offsets 10 to 99; the next is 100\n",
                        "Oldest    2026-01-31T08:00:00Z, 1 day ago\n",
                        """
                        CONSUMER  STATE   oldest          newest  POSITION  LAG
                        audit     absent  [....................]         3   90
                        billing   absent  [##########..........]        55   45
                        mail      absent  [####################]       100    0
                        search    absent  [###################.]        99    1
                        audit missed 7 messages, deleted before it read them.
                        """,
                        "3 more");
        assertThat(run("describe", "orders", "--all-segments")
                        .succeeded()
                        .lines()
                        .filter(line -> line.endsWith("sealed")))
                .hasSize(9);
    }

    @Test
    void listShowsTheDiskAndEachStreamsSlowestConsumer() throws IOException {
        seed("orders", 25);
        run("seek", "orders", "billing", "5").succeeded();
        run("seek", "orders", "mail", "20").succeeded();

        assertThat(run("list").succeeded())
                .startsWith(data + "  online\n[")
                .containsPattern("% used, .*B free of .*B\n")
                .containsPattern("orders +[0-9.]+ kB +25 +1D 0h +1D 0h +20 +billing\n");
        assertThat(run("list", "--json").json())
                .containsEntry("/streams/0/messages", "25")
                .containsEntry("/streams/0/consumers/0/lag", "20");
    }

    @Test
    void longNamesStayWholeAndTheTablesWithin80Columns() {
        String stream = "s".repeat(70);
        String consumer = "c".repeat(70);
        seed(stream, 5);
        run("seek", stream, consumer, "1").succeeded();

        String shown = run("list").succeeded() + run("describe", stream).succeeded();

        assertThat(shown).contains("\n" + stream + "\n", "\n" + consumer + "\n");
        assertThat(shown.lines().filter(line -> !line.contains(data.toString())))
                .allMatch(line -> line.length() <= 80);
    }

    @Test
    void colourIsForTerminalsAndNeverInJson() {
        seed("orders", 1);

        assertThat(run("list").succeeded()).doesNotContain("\u001b");
        terminals = new Console.Terminals(true, true, true);
        assertThat(run("list").succeeded()).contains("\u001b[1m");
        assertThat(run("list", "--json").succeeded()).doesNotContain("\u001b");
    }

    @Test
    void aDirectoryThatDoesNotExistIsSaidSoAndNotCreated() {
        assertThat(run("list").succeeded()).contains(data + "  does not exist");
        assertThat(run("verify").failed(1)).contains("There is no directory " + data);
        assertThat(run("reclaim", "--free", "1GB").failed(1)).contains("There is no directory " + data);
        assertThat(run("cat", "orders").failed(1)).contains("-d or STREAM_LOG_DIRECTORY");
        assertThat(data).doesNotExist();
    }

    @Test
    void anOfflineDirectoryIsShownAndFailsVerifyButHidesNoOther() throws IOException {
        seed("orders", 1);
        Path broken = Files.createFile(temp.resolve("broken"));
        variables.put("STREAM_LOG_DIRECTORY", data + "," + broken);

        assertThat(run("list").succeeded()).contains("orders", broken + "  offline");
        Result verify = run("verify");
        assertThat(verify.failed(1)).contains(broken + " is offline");
        assertThat(verify.out()).contains("orders: ok");
    }

    @Test
    void aNameInTwoDirectoriesIsReportedAndHidesNoOther() {
        seed("activity", 1);
        seed("orders", 1);
        String other = temp.resolve("other").toString();
        run("copy", "activity", "--to", other).succeeded();

        Result list = run("list", "-d", data + "," + other);

        assertThat(list.failed(1)).contains(data.toString(), other);
        assertThat(list.out()).contains("orders");
    }

    @Test
    void readingCommandsCreateNothing() throws IOException {
        seed("orders", 25);
        List<Path> before = files();

        run("list").succeeded();
        run("describe", "orders").succeeded();
        run("cat", "orders").succeeded();
        run("verify").succeeded();

        assertThat(files()).isEqualTo(before);
    }

    @Test
    void aStreamsOwnFolderIsNotTakenForAnEmptyDirectory() {
        seed("orders", 25);
        String folder = data.resolve("orders").toString();

        assertThat(unwrapped(run("list", "-d", folder).succeeded())).contains("Give -d the one above it.");
        assertThat(unwrapped(run("verify", "-d", folder).failed(1))).contains("Give -d the one above it.");
    }

    @Test
    void theApplicationsFolderLeadsToTheDataDirectoryInIt() {
        data = temp.resolve("stream-log-data");
        seed("orders", 1);
        String folder = temp.toString();
        String suggestion = "Did you mean '-d " + data + "'?";

        assertThat(unwrapped(run("list", "-d", folder).succeeded())).contains("No streams. " + suggestion);
        assertThat(unwrapped(run("verify", "-d", folder).succeeded())).contains(suggestion);
        assertThat(run("cat", "orders", "-d", folder).failed(1)).contains(suggestion);
    }
}
