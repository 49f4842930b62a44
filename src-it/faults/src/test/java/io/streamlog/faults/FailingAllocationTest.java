package io.streamlog.faults;

import io.streamlog.faults.inject.Initialisers;
import io.streamlog.faults.inject.InjectingLoader;
import io.streamlog.faults.inject.Scenario;
import io.streamlog.faults.inject.Sweep;
import io.streamlog.faults.rig.Rig;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Throws at each place where the library could run out of heap, in turn. */
class FailingAllocationTest {
    private static final InjectingLoader INSTRUMENTED = new InjectingLoader();

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void anyThrowableAtAnySiteLeavesTheStreamRight(Scenario scenario) throws Throwable {
        INSTRUMENTED.run(Sweep.class, scenario.name(), rig.folder());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noStaticInitialiserIsLeftForAFailureToRun(boolean withIds) throws Throwable {
        new InjectingLoader().run(Initialisers.class, rig.folder(), withIds);
    }
}
