package io.streamlog.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.streamlog.Message;
import java.io.InputStream;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StandardStreamsTest extends CommandFixture {
    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "needs GNU dd")
    void aPipeThatAnotherProcessHasMadeNonBlockingGetsAllTheOutput() throws Exception {
        int size = 4 << 20;
        seed("orders", Message.of("x".repeat(size)));
        ProcessBuilder builder = javaAfter("dd if=/dev/null oflag=nonblock status=none", Main.class, "cat", "orders");
        builder.environment().putAll(variables);
        Process cat = builder.start();
        try (InputStream out = cat.getInputStream()) {
            await().atMost(Duration.ofMinutes(1)).until(() -> out.available() > 0 || !cat.isAlive());

            assertThat(out.readAllBytes().length).isEqualTo(size + 1);
            assertThat(cat.waitFor()).isZero();
        } finally {
            cat.destroyForcibly();
        }
    }
}
