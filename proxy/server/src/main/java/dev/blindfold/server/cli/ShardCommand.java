package dev.blindfold.server.cli;

import dev.blindfold.server.ddl.ShardDefinition;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "shard", description = "Print the SQL that makes a foreign partition's table on its shard.")
final class ShardCommand implements Callable<Integer> {
    @Mixin
    private DatabaseOption home = new DatabaseOption();

    @Parameters(paramLabel = "PARTITION", description = "The foreign table, named as in SQL.")
    private String partition = "";

    @Override
    public Integer call() {
        String sql = Operator.run(
                home, session -> session.transact(() -> ShardDefinition.of(session.database(), partition)));
        System.out.print(sql);
        return 0;
    }
}
