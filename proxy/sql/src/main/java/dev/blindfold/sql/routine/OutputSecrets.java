package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.SecretKeys;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says which of a statement's outputs are secret, for the variables that will hold them. */
public final class OutputSecrets {
    private OutputSecrets() {}

    /**
     * Why an output is secret.
     *
     * @param column one that its values come from; null if it is plain
     * @param keys if it is a JSON document that is secret only in these
     */
    public record OutputSecret(
            @Nullable EncryptedColumn column, @Nullable SecretKeys keys) {
        public static final OutputSecret NONE = new OutputSecret(null, null);
    }

    public static List<OutputSecret> of(ParsedStatement source, List<SqlType> parameters, Catalog catalog) {
        Bound bound = Binder.bind(source.tree(), parameters, catalog, new Errors(source));
        Statement statement = bound.statement();
        Trees.Inventory parts = Trees.inventory(statement);
        Secrets secrets = new Secrets(bound, new Effects(catalog), parts, new Lineage(parts), source.provenance());
        return Lists.generate(names(statement).size(), i -> {
            List<Expr> outputs = Lineage.outputs(statement, i);
            return new OutputSecret(
                    outputs.stream()
                            .flatMap(output -> secrets.origin(output).stream())
                            .findFirst()
                            .orElse(null),
                    outputs.size() == 1 && secrets.isPartlySecret(outputs.getFirst()) ? secrets.keys() : null);
        });
    }

    static List<String> names(Statement statement) {
        return switch (statement) {
            case Query query -> query.names();
            case Write write -> Lists.map(write.returning(), target -> requireNonNull(target.name()));
        };
    }
}
