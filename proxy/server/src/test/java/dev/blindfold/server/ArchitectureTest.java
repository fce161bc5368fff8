package dev.blindfold.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import org.junit.jupiter.api.Test;

/** What each module and package may import. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages(
                    "dev.blindfold.crypto",
                    "dev.blindfold.values",
                    "dev.blindfold.pgwire",
                    "dev.blindfold.sql",
                    "dev.blindfold.server");

    @Test
    void cryptoIsALibraryOfItsOwn() {
        forbid("dev.blindfold.crypto..", "dev.blindfold.sql..", "dev.blindfold.server..", "java.sql..", "java.net..");
    }

    @Test
    void valuesDependOnNoOtherModule() {
        forbid(
                "dev.blindfold.values..",
                "dev.blindfold.crypto..",
                "dev.blindfold.pgwire..",
                "dev.blindfold.sql..",
                "dev.blindfold.server..",
                "java.net..");
    }

    @Test
    void theProtocolKnowsNeitherSqlNorKeys() {
        forbid("dev.blindfold.pgwire..", "dev.blindfold.crypto..", "dev.blindfold.sql..", "dev.blindfold.server..");
    }

    @Test
    void sqlHasNoSocketsOrKeys() {
        forbid(
                "dev.blindfold.sql..",
                "dev.blindfold.crypto..",
                "dev.blindfold.pgwire..",
                "dev.blindfold.server..",
                "java.net..",
                "java.nio.channels..",
                "java.security..",
                "java.sql..",
                "javax..",
                "org.bouncycastle..");
    }

    @Test
    void theUntypedTreeStaysInSql() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.blindfold.sql..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Node.class)
                .orShould()
                .callMethod(ParsedStatement.class, "node")
                .check(CLASSES);
    }

    @Test
    void springStaysOffThePathOfMessages() {
        noClasses()
                .that()
                .resideOutsideOfPackages(
                        "dev.blindfold.server.app..", "dev.blindfold.server.admin", "dev.blindfold.pgwire.tls")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.springframework..")
                .check(CLASSES);
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("dev.blindfold.(*).(*)..").should().beFreeOfCycles().check(CLASSES);
    }

    private static void forbid(String from, String... packages) {
        noClasses()
                .that()
                .resideInAPackage(from)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages)
                .check(CLASSES);
    }
}
