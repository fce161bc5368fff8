package dev.blindfold.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.server.advice.Advice;
import dev.blindfold.server.advice.Advisor;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.workload.Statistics;
import dev.blindfold.server.workload.Workload;
import dev.blindfold.server.workload.WorkloadFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "advise",
        description =
                "Print a policy file for the columns that look personal, with the least labels that the workload needs."
                        + " Changes nothing.")
final class AdviseCommand implements Callable<Integer> {
    @Mixin
    private DatabaseOption home = new DatabaseOption();

    @Option(
            names = "--queries",
            paramLabel = "FILE",
            description = "The workload: SQL, or a PostgreSQL log. May be repeated. Default: pg_stat_statements.")
    private List<Path> files = new ArrayList<>();

    @Override
    public Integer call() {
        Policy policy = Policy.read(home.open());
        Optional<Workload> given = files.isEmpty() ? Optional.empty() : Optional.of(WorkloadFiles.read(files));
        Advice advice = Operator.rehearse(
                home, session -> Advisor.advise(session, policy, given.orElseGet(() -> Statistics.read(session))));
        // A policy file is UTF-8, whatever the terminal is.
        System.out.writeBytes(advice.text().getBytes(UTF_8));
        System.out.flush();
        advice.warnings().forEach(warning -> System.err.println("blindfold: " + warning));
        return 0;
    }
}
