package dev.blindfold.server.cli;

import dev.blindfold.server.catalog.CatalogAdmin;
import dev.blindfold.server.code.Relocation;
import dev.blindfold.server.table.SchemaWork;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "catalog",
        description = "Examine the authenticated catalog, or accept a change made outside the proxy.")
final class CatalogCommand {
    @Command(description = "Compare the catalog with the database and the home folder. Exits with 1 if they disagree.")
    int status(@Mixin DatabaseOption home) {
        CatalogAdmin.Report report = admin(home).status();
        report.findings().forEach(finding -> System.out.println("Found: " + finding));
        printSummary(report);
        if (!report.findings().isEmpty()) {
            System.out.println(
                    "Take the step that a finding names. Where it names none, undo the change, or run"
                            + " `blindfold catalog accept`, after which a column that is no longer encrypted is sent plaintext.");
        }
        return report.findings().isEmpty() ? 0 : 1;
    }

    @Command(
            description = "Take the database as it is now for the truth. Run `status` first:"
                    + " from then on a column that is no longer encrypted is sent plaintext. No key is lost.")
    int accept(@Mixin DatabaseOption home) {
        CatalogAdmin admin = admin(home);
        CatalogAdmin.Report report = admin.accept();
        if (admin.hasCode()) {
            Operator.run(
                    home,
                    session -> session.transact(() -> {
                        Relocation.accept(new SchemaWork(session));
                        return true;
                    }));
        }
        List<String> left = admin.status().findings();
        report.findings().stream()
                .filter(finding -> !left.contains(finding))
                .forEach(finding -> System.out.println("Accepted: " + finding));
        left.forEach(finding -> System.out.println("Still wrong: " + finding));
        printSummary(report);
        return left.isEmpty() ? 0 : 1;
    }

    static CatalogAdmin admin(HomeOption home) {
        return new CatalogAdmin(home.connector(), home.keyFile().open(), home.open());
    }

    private static void printSummary(CatalogAdmin.Report report) {
        System.out.printf(
                "Catalog version %d. Encrypted columns: %d.%n",
                report.version(), report.columns().size());
    }
}
