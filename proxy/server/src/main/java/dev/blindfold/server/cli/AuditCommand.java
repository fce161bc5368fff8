package dev.blindfold.server.cli;

import dev.blindfold.server.verify.Exposure;
import dev.blindfold.server.verify.ExposureSurvey;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "audit", description = "Report what each encrypted column reveals to the database.")
final class AuditCommand implements Callable<Integer> {
    @Mixin
    private DatabaseOption home = new DatabaseOption();

    @Option(names = "--strict", description = "Exit with status 1 if there is a warning.")
    private boolean strict;

    @Override
    public Integer call() {
        List<Exposure> exposures = Operator.run(home, ExposureSurvey::of);
        exposures.forEach(exposure -> exposure.lines().forEach(System.out::println));
        int warnings = exposures.stream()
                .mapToInt(exposure -> exposure.warnings().size())
                .sum();
        System.out.println("Encrypted columns: " + exposures.size() + ". Warnings: " + warnings + ".");
        return strict && warnings > 0 ? 1 : 0;
    }
}
