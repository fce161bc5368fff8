package dev.blindfold.server.cli;

import dev.blindfold.server.relabel.OnlineChange;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.error.SetupException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "encrypt",
        description = "Label a column of a large table while it stays in use. Run it again to resume.")
final class EncryptCommand implements Callable<Integer> {
    @Mixin
    private DatabaseOption home = new DatabaseOption();

    @Parameters(index = "0", arity = "0..1", paramLabel = "TABLE.COLUMN", description = "The column, as in SQL.")
    private @Nullable String column;

    @Parameters(index = "1", arity = "0..1", paramLabel = "LABEL", description = "Its label, such as 'order, sum'.")
    private @Nullable String label;

    @Option(names = "--offline", description = "Rewrite the table in place, and block it meanwhile.")
    private boolean offline;

    @Option(names = "--abandon", description = "Give up an unfinished encryption or rotation, and drop its copy.")
    private boolean abandon;

    @Override
    public Integer call() {
        if (abandon && column == null) {
            boolean found = Operator.run(home, session -> new OnlineChange(session, new ProgressBar()).abandon());
            System.out.println(found ? "abandoned" : "nothing is unfinished");
        } else if (abandon || column == null || label == null) {
            throw new SetupException("give TABLE.COLUMN and LABEL, or --abandon alone");
        } else {
            change(home, column, LabelParser.parse(label), offline);
        }
        return 0;
    }

    /** With no label, rotates the column's key. */
    static void change(HomeOption home, String column, @Nullable Label label, boolean offline) {
        Duration blocked =
                Operator.run(home, session -> new OnlineChange(session, new ProgressBar()).run(column, label, offline));
        System.out.printf(
                "%s %s; the final switch took %d ms%n",
                column, label == null ? "has a new key" : "is encrypted", blocked.toMillis());
        System.out.println(
                "WAL archives, replicas' snapshots and backups made before now still hold what the column held.");
    }
}
