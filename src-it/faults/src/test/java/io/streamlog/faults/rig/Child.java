package io.streamlog.faults.rig;

import static io.streamlog.faults.rig.Waiting.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A process that a test has started, and talks to in lines. Every failure shows the end of the process's log. */
public final class Child implements AutoCloseable {
    private static final String END = "\0";
    private static final int KILLED = 128 + 9;
    private static final int LOG_SHOWN = 12_000;

    private final Path log = Files.createTempFile("stream-log-child-", ".log");
    private final Process process;
    private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();

    /** Twice the patience, so that a child which gives up first can say why. */
    private Duration longestSilence = PATIENCE.multipliedBy(2);

    Child(List<String> command) throws IOException {
        process = new ProcessBuilder(command)
                .directory(log.getParent().toFile())
                .redirectError(log.toFile())
                .start();
        Thread reader = new Thread(this::readLines, "output of " + process.pid());
        reader.setDaemon(true);
        reader.start();
    }

    public long pid() {
        return process.pid();
    }

    public void allowSilence(Duration more) {
        longestSilence = longestSilence.plus(more);
    }

    public void tell(String command) throws IOException {
        process.getOutputStream().write((command + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    public String ask(String command) throws IOException {
        tell(command);
        return nextLine();
    }

    public String nextLine() {
        String line = take();
        if (line.equals(END)) {
            throw failure("ended with status " + process.onExit().join().exitValue());
        }
        return line;
    }

    /** Sends SIGSTOP, and waits until no thread can change a file any more. */
    public void suspend() throws IOException {
        Shell.run("kill", "-STOP", pid());
        Path threads = Path.of("/proc", Long.toString(pid()), "task");
        Waiting.eventually("process " + pid() + " to stop")
                .ignoreException(IOException.class)
                .until(() -> {
                    for (String thread : Folders.names(threads)) {
                        if (!Files.readString(threads.resolve(thread).resolve("status"))
                                .contains("State:\tT")) {
                            return false;
                        }
                    }
                    return true;
                });
    }

    /** Sends SIGKILL, and returns the lines that had not been read. */
    public List<String> kill() {
        if (!process.isAlive()) {
            throw failure("had ended by itself, with status " + process.exitValue());
        }
        // A launcher reaps the JVM before it ends itself, so its end shows that the JVM's locks are free.
        Optional<ProcessHandle> launched = process.children().findFirst();
        launched.orElse(process.toHandle()).destroyForcibly();
        List<String> rest = rest();
        if (launched.isEmpty() && process.exitValue() != KILLED) {
            throw failure("ended with status " + process.exitValue());
        }
        return rest;
    }

    /** Ends the process's input, requires it to succeed, and returns the lines that had not been read. */
    public List<String> finish() throws IOException {
        process.getOutputStream().close();
        List<String> rest = rest();
        if (process.exitValue() != 0) {
            throw failure("ended with status " + process.exitValue());
        }
        return rest;
    }

    /** Returns the end of what the process has written to its standard error. */
    public String log() {
        String text = wholeLog();
        int crash = text.indexOf("# A fatal error");
        int start = crash >= 0 ? crash : Math.max(0, text.length() - LOG_SHOWN);
        return text.substring(start, Math.min(text.length(), start + LOG_SHOWN));
    }

    public String wholeLog() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        // onExit() waits on the pid, which something else may have been given since the process ended.
        if (process.isAlive()) {
            process.destroyForcibly().onExit().join();
        }
        Files.deleteIfExists(log);
    }

    private List<String> rest() {
        List<String> rest = new ArrayList<>();
        for (String line = take(); !line.equals(END); line = take()) {
            rest.add(line);
        }
        process.onExit().join();
        return rest;
    }

    private String take() {
        try {
            String line = lines.poll(longestSilence.toSeconds(), TimeUnit.SECONDS);
            if (line == null) {
                throw failure("has stalled");
            }
            return line;
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private void readLines() {
        try (BufferedReader output = process.inputReader(UTF_8)) {
            output.lines().forEach(lines::add);
        } catch (IOException | UncheckedIOException closedWithTheProcess) {
            // The end is reported below.
        }
        lines.add(END);
    }

    private AssertionError failure(String what) {
        return new AssertionError("Process " + pid() + " " + what + ". Its log ends:\n" + log());
    }
}
