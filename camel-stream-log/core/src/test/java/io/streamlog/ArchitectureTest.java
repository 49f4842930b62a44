package io.streamlog;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final String INTERNAL = "io.streamlog.internal..";
    private static final String[] LEAVES = {"io.streamlog.internal.text", "io.streamlog.internal.codec"};

    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.streamlog");

    @Test
    void internalPackagesDependOneWay() {
        slices().matching("io.streamlog.internal.(**)")
                .should()
                .beFreeOfCycles()
                .check(CORE);
    }

    @Test
    void onlyOnePackageKnowsChronicle() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.streamlog.internal.disk.chronicle")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("net.openhft..")
                .check(CORE);
    }

    @Test
    void theApiReachesInsideOnlyForLeafPackagesAndToOpenAStore() {
        var engine = resideInAPackage(INTERNAL).and(resideOutsideOfPackages(LEAVES));
        noClasses()
                .that()
                .resideInAPackage("io.streamlog")
                .and()
                .doNotHaveFullyQualifiedName(StreamStore.Builder.class.getName())
                .should()
                .dependOnClassesThat(engine)
                .check(CORE);
        assertThat(CORE.get(StreamStore.Builder.class).getDirectDependenciesFromSelf().stream()
                        .map(dependency -> dependency.getTargetClass())
                        .filter(engine)
                        .map(target -> target.getSimpleName()))
                .containsExactly("DiskStore");
    }

    @Test
    void leafPackagesKnowNoOtherInternals() {
        noClasses()
                .that()
                .resideInAnyPackage(LEAVES)
                .should()
                .dependOnClassesThat(resideInAPackage(INTERNAL).and(resideOutsideOfPackages(LEAVES)))
                .check(CORE);
    }
}
