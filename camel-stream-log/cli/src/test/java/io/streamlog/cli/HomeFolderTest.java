package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A {@code ~} that the shell has not expanded. */
class HomeFolderTest extends CommandFixture {
    @BeforeEach
    void setTheHomeFolder() {
        variables.put("HOME", temp.toString());
    }

    @Test
    void itMeansTheHomeFolderWhereverADirectoryIsNamed() {
        runWith("a", "append", "orders", "--directory=~/data").succeeded();
        assertThat(bodies("orders")).containsExactly("a");

        variables.put("STREAM_LOG_DIRECTORY", "~/data, ~/other");
        run("copy", "orders", "--to=~").succeeded();
        run("move", "orders", "--to=~/other").succeeded();

        assertThat(temp.resolve("orders/state")).exists();
        assertThat(temp.resolve("other/orders/state")).exists();
    }

    @Test
    void anotherAccountsHomeOrAMissingOneIsRefused() {
        assertThat(runWith("a", "append", "orders", "-d", "~app/data").failed(2))
                .contains("'~app/data'", "Give the full path");

        variables.put("HOME", "");
        assertThat(run("list", "-d", "~/data").failed(2)).contains("no home folder");
    }
}
