package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Optional;

/** Says which of a statement's outputs are secret, for the variables that will hold them. */
public final class OutputSecrets {
    private OutputSecrets() {}

    /** For each output, a column that its values come from. */
    public static List<Optional<EncryptedColumn>> of(
            ParsedStatement source, Node node, List<SqlType> parameters, Catalog catalog) {
        Bound bound = Binder.bind(StatementBuilder.statement(node), parameters, catalog, new Errors(source));
        Statement statement = bound.statement();
        Trees.Inventory parts = Trees.inventory(statement);
        Secrets secrets = new Secrets(bound, new Effects(catalog), parts, new Lineage(parts), source.provenance());
        return Lists.generate(
                names(statement).size(),
                i -> Lineage.outputs(statement, i).stream()
                        .flatMap(output -> secrets.origin(output).stream())
                        .findFirst());
    }

    static List<String> names(Statement statement) {
        return switch (statement) {
            case Query query -> query.names();
            case Write write -> Lists.map(write.returning(), target -> requireNonNull(target.name()));
        };
    }
}
