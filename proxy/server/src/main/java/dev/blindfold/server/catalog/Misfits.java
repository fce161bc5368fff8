package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds what was added to a table directly on the database and cannot do there what its author meant: a constraint,
 * default or policy that sees ciphertext, or a plain column in the place of an encrypted one.
 */
public final class Misfits {
    /** An exclusion constraint is judged by its index. */
    private static final String USERS = """
        SELECT what, entry, other, pg_catalog.pg_describe_object(class, object, 0) FROM blindfold.cell_users($1)
        WHERE NOT blindfold.is_proxys_policy(class, object)
          AND NOT (what OPERATOR(pg_catalog.=) 'computes' AND (blindfold.is_translated(class, object) OR EXISTS (
          SELECT FROM pg_catalog.pg_constraint k
          WHERE (k.tableoid, k.oid) OPERATOR(pg_catalog.=) (class, object) AND k.conexclop IS NOT NULL)))""";

    private Misfits() {}

    /** The relation, with a hazard if it has a misfit. */
    public static Relation guard(SqlChannel database, Contents contents, Relation relation) {
        if (relation.hazard() != null || relation.expansion() != null) {
            return relation;
        }
        return plainSuccessor(contents, relation)
                .or(() -> relation.isEncrypted()
                        ? among(database, contents, List.of(relation.oid())).stream()
                                .findFirst()
                        : Optional.empty())
                .map(hazard ->
                        new Relation(relation.oid(), relation.name(), relation.kind(), relation.columns(), hazard))
                .orElse(relation);
    }

    /** A line for each object that takes the cells of these relations for values. */
    static List<String> among(SqlChannel database, Contents contents, Collection<Integer> relations) {
        return database.query(USERS, SqlArrays.oids(relations)).stream()
                .flatMap(row -> Optional.ofNullable(contents.columns().get(row.integer(1)))
                        .filter(entry -> !row.isNull(3) && !works(row, entry, contents))
                        .map(entry -> row.text(3) + " sees only the ciphertext of column " + entry.name()
                                + ", and so does not work; drop it, and add it through the proxy")
                        .stream())
                .distinct()
                .sorted()
                .toList();
    }

    private static boolean works(Row user, EncryptedColumn entry, Contents contents) {
        EncryptedColumn other = user.isNull(2) ? null : contents.columns().get(user.integer(2));
        return switch (user.text(0)) {
            case "unique" -> entry.key().format().isComparable();
            case "refers" -> compares(entry, other);
            case "follows" -> compares(entry, other) && entry.facets().size() == 1 && !entry.isChecked();
            default -> false;
        };
    }

    private static boolean compares(EncryptedColumn entry, @Nullable EncryptedColumn other) {
        return other != null
                && other.key().equals(entry.key())
                && entry.key().format().isComparable();
    }

    private static Optional<String> plainSuccessor(Contents contents, Relation table) {
        return contents.vacancies().getOrDefault(table.name(), Map.of()).keySet().stream()
                .filter(column -> table.column(column).isPresent())
                .findFirst()
                .map(column -> "its column " + column + " was dropped or renamed while encrypted, and is back plain;"
                        + " label it, or run `blindfold catalog accept` to leave it plain");
    }
}
