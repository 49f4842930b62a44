package io.streamlog;

import io.streamlog.internal.disk.chronicle.IoSelector;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.BiFunction;

/** An application with the library and Chronicle in a class loader of its own, as in an application server. */
class Deployment extends URLClassLoader {
    /** After this many sends, with the clock standing still, {@code io=auto} maps the next segment if it may. */
    static final int HOT = 4096;

    /** Read once, since Chronicle adds to it. */
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    Deployment() throws IOException {
        super(new URL[0], getPlatformClassLoader());
        for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
            addURL(Path.of(entry).toUri().toURL());
        }
    }

    /** Returns the class that the loader is to define in place of one of Chronicle's. */
    byte[] alter(String name, byte[] code) throws ClassNotFoundException {
        return code;
    }

    /** Sends and consumes on a thread that then ends, and returns how it wrote, or why it could not. */
    @SuppressWarnings("unchecked")
    String run(Path directory, String io)
            throws ReflectiveOperationException, InterruptedException, ExecutionException {
        var application = (BiFunction<Path, String, String>)
                loadClass(Application.class.getName()).getConstructor().newInstance();
        FutureTask<String> task = new FutureTask<>(() -> application.apply(directory, io));
        Thread thread = new Thread(task);
        thread.setContextClassLoader(this);
        thread.start();
        thread.join();
        return task.get();
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        URL file = name.startsWith("net.openhft.") ? findResource(name.replace('.', '/') + ".class") : null;
        if (file == null) {
            return super.findClass(name);
        }
        try (InputStream in = file.openStream()) {
            byte[] code = alter(name, in.readAllBytes());
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    /** Runs in the deployment's loader. */
    public static final class Application implements BiFunction<Path, String, String> {
        @Override
        public String apply(Path directory, String io) {
            StreamSettings settings = StreamSettings.defaults().with("io", io).with("segment-messages", "" + HOT);
            try (StreamStore store = StreamStore.builder(List.of(directory))
                    .clock(Clock.fixed(Instant.now(), ZoneOffset.UTC))
                    .defaults(settings)
                    .open()) {
                StreamLog log = store.stream("orders");
                log.writer().append(Collections.nCopies(HOT + 1, Message.of("a")));
                log.subscribe(SubscriptionOptions.named("billing"))
                        .poll(Duration.ofMinutes(1))
                        .ack();
                return IoSelector.select(settings.io(), directory).toString();
            } catch (StreamLogException | InterruptedException e) {
                return e.getMessage();
            }
        }
    }
}
