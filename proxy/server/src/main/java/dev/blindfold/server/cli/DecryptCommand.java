package dev.blindfold.server.cli;

import dev.blindfold.server.relabel.Decryption;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.values.error.SetupException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "decrypt",
        description = "Remove labels, and store the columns in the clear again. It locks their tables until it ends.")
final class DecryptCommand implements Runnable {
    @Mixin
    private DatabaseOption home = new DatabaseOption();

    @Parameters(arity = "0..*", paramLabel = "TABLE.COLUMN", description = "The columns, as in SQL.")
    private List<String> columns = new ArrayList<>();

    @Option(names = "--all", description = "Every encrypted column of the database.")
    private boolean all;

    @Override
    public void run() {
        if (all != columns.isEmpty()) {
            throw new SetupException("give one or more of TABLE.COLUMN, or --all alone");
        }
        List<String> done = Operator.run(
                home,
                session -> session.transact(() -> {
                    Decryption decryption = new Decryption(new SchemaWork(session));
                    return all ? decryption.ofAll(new ProgressBar()) : decryption.ofNamed(columns, new ProgressBar());
                }));
        done.forEach(column -> System.out.println("decrypted " + column));
        if (done.isEmpty()) {
            System.out.println("no column is encrypted");
        }
    }
}
