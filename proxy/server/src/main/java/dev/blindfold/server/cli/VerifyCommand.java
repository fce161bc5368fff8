package dev.blindfold.server.cli;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.verify.KeyedAudit;
import dev.blindfold.server.verify.PublicKeys;
import dev.blindfold.server.verify.Report;
import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "verify",
        description = "Check every stored cell for damage. With public keys alone, check the signed ones.")
final class VerifyCommand implements Callable<Integer> {
    @Mixin
    private DatabaseOption homeOption = new DatabaseOption();

    @ArgGroup
    private Task task = new Task();

    private static final class Task {
        @Option(names = "--companions", description = "Also check tokens, sums and products against their cells.")
        private boolean companions;

        @Option(
                names = "--export-public-keys",
                paramLabel = "FILE",
                description = "Check nothing; write the signed columns' public keys to a new file.")
        private @Nullable Path export;

        @Option(
                names = "--public-keys",
                paramLabel = "FILE",
                description = "Check signatures with these keys. Needs --upstream, and no home folder.")
        private @Nullable Path publicKeys;
    }

    @Option(
            names = "--upstream",
            paramLabel = "URI",
            description = "With --public-keys: postgresql://USER:PASSWORD@HOST:PORT/DB. Default: $BLINDFOLD_UPSTREAM.")
    private @Nullable String upstream;

    @Override
    public Integer call() throws IOException {
        Report report = new Report(System.out);
        if (task.publicKeys != null) {
            PublicKeys.read(task.publicKeys).audit(new Connector(InitCommand.upstreamOrDefault(upstream)), report);
            return report.finish() ? 0 : 1;
        }
        if (upstream != null) {
            throw new SetupException(
                    "--upstream goes with --public-keys; otherwise the home folder names the database");
        }
        Connector connector = homeOption.connector();
        try (CatalogService catalog =
                        CatalogService.open(connector, homeOption.keyFile().open(), homeOption.open());
                KeyedAudit audit = new KeyedAudit(connector, catalog)) {
            if (task.export != null) {
                export(audit.publicKeys(), task.export);
                return 0;
            }
            audit.run(task.companions, report);
            return report.finish() ? 0 : 1;
        }
    }

    private static void export(PublicKeys keys, Path file) throws IOException {
        if (keys.entries().isEmpty()) {
            throw new SetupException("no column is labelled with sign=ecdsa or sign=rsa");
        }
        keys.write(file);
        System.out.println(
                "Wrote " + file + ". Signed columns: " + keys.entries().size());
    }
}
