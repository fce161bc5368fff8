package dev.blindfold.server.cli;

import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.relabel.PolicyEnforcer;
import dev.blindfold.server.relabel.PolicyPlan;
import dev.blindfold.server.relabel.PolicyPlanner;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "policy", description = "Compare the database with the policy file, rehearse the file, or apply it.")
final class PolicyCommand {
    @Command(
            name = "check",
            description = "List the entries that the database does not bear out. Fails if there are any.")
    int check(@Mixin DatabaseOption home) {
        Policy.require(home.open());
        List<String> found =
                Operator.run(home, session -> session.transact(() -> new PolicyEnforcer(session).discrepancies()));
        found.forEach(System.out::println);
        return found.isEmpty() ? 0 : 1;
    }

    @Command(
            name = "plan",
            description =
                    "List all that applying the file would meet and do. Changes nothing. Fails if anything blocks.")
    int plan(@Mixin DatabaseOption home) {
        Policy policy = Policy.require(home.open());
        PolicyPlan plan = Operator.rehearse(home, session -> PolicyPlanner.plan(session, policy));
        for (PolicyPlan.Section section : plan.sections()) {
            System.out.println(section.title() + " (" + section.items().size() + ")");
            section.items().forEach(lines -> System.out.println("  " + String.join("\n      ", lines)));
            System.out.println();
        }
        System.out.println(plan.summary());
        return plan.blockers().isEmpty() ? 0 : 1;
    }

    @Command(name = "apply", description = "Encrypt the listed columns that exist and are plain.")
    int apply(@Mixin DatabaseOption home) {
        Policy.require(home.open());
        Operator.run(
                        home,
                        session ->
                                session.transact(() -> new PolicyEnforcer(session).applyEverywhere(new ProgressBar())))
                .forEach(column -> System.out.println("encrypted " + column));
        return 0;
    }
}
