package dev.blindfold.server.cli;

import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.server.verify.Exposure;
import dev.blindfold.server.verify.ExposureSurvey;
import dev.blindfold.server.verify.Recovery;
import dev.blindfold.server.verify.RecoverySurvey;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "audit",
        description =
                "Report what each encrypted column reveals, and how much of it published attacks recover from a dump.")
final class AuditCommand implements Callable<Integer> {
    @Mixin
    private DatabaseOption home = new DatabaseOption();

    @Option(names = "--strict", description = "Exit with status 1 if there is a warning.")
    private boolean strict;

    @Override
    public Integer call() {
        int warnings = Operator.run(home, AuditCommand::report);
        return strict && warnings > 0 ? 1 : 0;
    }

    private static int report(OperatorSession session) {
        List<Exposure> exposures = ExposureSurvey.of(session);
        int warnings = 0;
        for (Exposure exposure : exposures) {
            Optional<Recovery> recovery = RecoverySurvey.of(session, exposure);
            exposure.lines().forEach(System.out::println);
            recovery.ifPresent(it -> it.lines().forEach(System.out::println));
            warnings += exposure.warnings().size()
                    + recovery.map(it -> it.warnings().size()).orElse(0);
        }
        System.out.println("Encrypted columns: " + exposures.size() + ". Warnings: " + warnings + ".");
        return warnings;
    }
}
