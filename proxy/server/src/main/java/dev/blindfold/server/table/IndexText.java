package dev.blindfold.server.table;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Carrier;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.IndexCreation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Translates an index from the columns that users see to those that hold ciphertext. */
final class IndexText {
    private static final Set<String> CELL_METHODS = Set.of("btree", "hash", "brin");
    private static final Set<String> BYTEWISE_COLLATIONS = Set.of("C", "POSIX", "default", "ucs_basic");

    private final SchemaWork work;
    private final IndexCreation index;
    private final Relation table;
    private final Carrier carrier;
    private final Map<Integer, KeyNote> notes = new TreeMap<>();

    /** The places of the keys that ciphertext cannot serve, each with a column that is the cause. */
    private final TreeMap<Integer, EncryptedColumn> empty = new TreeMap<>();

    IndexText(SchemaWork work, IndexCreation index, Relation table) {
        this.work = work;
        this.index = index;
        this.table = table;
        carrier = new Carrier(table, work::spelling);
    }

    /** The index that the database is to build. Refuses a unique one that it could not enforce. */
    IndexCreation physical() {
        List<Clause> expressions = Stream.concat(
                        index.keys().stream()
                                .filter(key -> key.column().isEmpty())
                                .map(IndexCreation.Key::value),
                        Stream.ofNullable(index.predicate()))
                .toList();
        boolean printedAgain = Lists.any(
                Lists.concat(expressions, Lists.map(index.keys(), IndexCreation.Key::value)),
                clause -> !clause.secretsIn(table).isEmpty());
        if (Lists.any(
                expressions, clause -> !clause.isBlind(table) || (printedAgain && UnnamedOperators.mayBeIn(clause)))) {
            // The database does not judge what it folds away.
            Scratch.after(
                    work, table.columns(), withoutTrigrams().on(Scratch.NAME).sql(), _ -> true);
        }
        List<IndexCreation.Key> keys = Lists.generate(index.keys().size(), this::key);
        Clause predicate = predicate();
        for (Map.Entry<Integer, KeyNote> note : notes.entrySet()) {
            predicate =
                    new Clause(note.getValue().around(predicate == null ? "true" : predicate.sql(), note.getKey() + 1));
        }
        boolean renames = index.name().isEmpty()
                && !Lists.map(keys, IndexCreation.Key::value).equals(Lists.map(index.keys(), IndexCreation.Key::value));
        return index.with(renames ? Indexes.freeName(work, table, index.titles()) : index.name(), keys, predicate);
    }

    /** After {@link #physical}: the column that keeps the index from helping any query. */
    Optional<EncryptedColumn> uselessFor() {
        boolean useless =
                empty.size() == index.keys().size() || (index.method().equals("btree") && empty.containsKey(0));
        return useless ? Optional.of(empty.firstEntry().getValue()) : Optional.empty();
    }

    /** Refuses a unique index whose keys a column's next label could not serve. */
    static void requireToSuit(IndexCreation index, String name, EncryptedColumn target) {
        for (IndexCreation.Key key : index.unique() ? index.keys() : List.<IndexCreation.Key>of()) {
            Use use = Use.of(key);
            if (use.column().equals(name)) {
                requireToEnforce(index, key, target, use.facet());
            }
        }
    }

    /** The facet of a column that a key is; any other key has no column. */
    private record Use(String column, Facet facet) {
        static Use of(IndexCreation.Key key) {
            return switch (key.value().tree()) {
                case Expr.Column it -> new Use(it.name(), Facet.CELL);
                case Expr.Call it
                when it.arguments().size() == 1
                        && Set.of("lower", "upper").contains(it.function())
                        && withoutCast(it.arguments().getFirst()) instanceof Expr.Column column ->
                    new Use(column.name(), it.function().equals("lower") ? Facet.LOWER : Facet.UPPER);
                default -> new Use("", Facet.CELL);
            };
        }

        /** The database prints varchar arguments with a cast to text. */
        private static Expr withoutCast(Expr expr) {
            return expr instanceof Expr.Cast cast
                            && cast.type().names().getLast().equals("text")
                            && !cast.type().array()
                    ? cast.value()
                    : expr;
        }
    }

    private IndexCreation.Key key(int place) {
        IndexCreation.Key key = index.keys().get(place);
        List<Relation.Column> secrets = key.value().secretsIn(table);
        if (secrets.isEmpty()) {
            return key;
        }
        EncryptedColumn column = requireNonNull(secrets.getFirst().encrypted());
        Use use = Use.of(key);
        boolean byCell = CELL_METHODS.contains(index.method());
        if (!use.column().isEmpty()) {
            if (index.unique()) {
                requireToEnforce(index, key, column, use.facet());
            }
            if (byCell && column.facets().contains(use.facet())) {
                SqlType type = use.facet() == Facet.CELL ? column.type() : SqlType.TEXT;
                note(place, new KeyNote(key), index.method(), type, column);
                return key.on(use.facet() == Facet.CELL ? use.column() : column.companion(use.facet()));
            }
            if (use.facet() == Facet.CELL && isTrigrams(key) && column.facets().contains(Facet.GRAMS)) {
                // The companion implies its operator class.
                note(place, new KeyNote(key.collation(), ""), "btree", column.type(), column);
                return key.on(column.companion(Facet.GRAMS));
            }
        } else {
            boolean comparesOnly =
                    byCell && key.collation() == null && key.operatorClass().isEmpty();
            Optional<Translation> translation = comparesOnly || key.value().isBlind(table)
                    ? digestOfCell(key)
                            .or(() -> Translation.of(work, table, key.value()).filter(this::isWorthIt))
                    : Optional.empty();
            if (translation.isPresent()) {
                return key.with(
                        carrier.key(key.value(), translation.get().physical().sql()));
            }
            if (index.unique()) {
                throw cannotEnforce(column, "through this expression");
            }
        }
        empty.put(place, column);
        return key.with(carrier.emptyKey(key.value()));
    }

    /** A unique index has {@code md5(c)} to make room for long values. A cell's digest tells them apart as well. */
    private Optional<Translation> digestOfCell(IndexCreation.Key key) {
        return index.unique()
                        && key.value().tree() instanceof Expr.Call call
                        && Set.of(List.of("md5"), List.of("pg_catalog", "md5")).contains(call.name())
                        && call.arguments().size() == 1
                        && Use.withoutCast(call.arguments().getFirst()) instanceof Expr.Column argument
                ? table.column(argument.name())
                        .filter(column -> column.encrypted() != null
                                && (column.type().is(SqlType.TEXT)
                                        || column.type().is(SqlType.VARCHAR)
                                        || (column.type().is(SqlType.BYTEA)
                                                && call.arguments().contains(argument)))
                                && column.encrypted().key().format().isComparable()
                                && !column.encrypted().facets().contains(Facet.WRITTEN))
                        .map(column -> new Translation(
                                new Clause("pg_catalog.md5(" + Name.quote(column.name()) + "::pg_catalog.bytea)"),
                                false))
                : Optional.empty();
    }

    private @Nullable Clause predicate() {
        Clause declared = index.predicate();
        if (uselessFor().isPresent()) {
            return carrier.computing(declared == null ? new Clause("true") : declared, "false");
        }
        if (declared == null || declared.secretsIn(table).isEmpty()) {
            return declared;
        }
        Optional<Translation> whole = translated(declared);
        if (whole.isEmpty() && index.unique()) {
            throw cannotEnforce(
                    requireNonNull(declared.secretsIn(table).getFirst().encrypted()), "in this WHERE clause");
        }
        // An index of more rows serves the same queries.
        return carrier.computing(
                declared,
                whole.map(it -> it.physical().sql())
                        .orElseGet(() -> Expr.Form.parts(Syntax.AND, declared.tree()).stream()
                                .flatMap(part -> translated(Clause.of(part)).stream())
                                .map(part -> " AND (" + part.physical().sql() + ")")
                                .collect(Collectors.joining("", "true", ""))));
    }

    /** The ciphertext of a constant shows which rows have that value, so only uniqueness is worth one. */
    private boolean isWorthIt(Translation translation) {
        return index.unique() || !translation.hasConstants();
    }

    private Optional<Translation> translated(Clause condition) {
        return Translation.ofCondition(work, table, condition).filter(this::isWorthIt);
    }

    private void note(int place, KeyNote written, String method, SqlType type, EncryptedColumn column) {
        KeyNote note = written.isEmpty()
                ? written
                : written.judged(
                        work, method, work.internally(() -> work.spelling(type)) + Collations.clause(work, column));
        if (!note.isEmpty()) {
            notes.put(place, note);
        }
    }

    private boolean isTrigrams(IndexCreation.Key key) {
        return index.method().equals("gin") && key.operatorClass().matches("(?i)(.*[.])?\"?gin_trgm_ops\"?");
    }

    /** The label {@code like} serves these keys even where pg_trgm is not installed. */
    private IndexCreation withoutTrigrams() {
        List<IndexCreation.Key> keys = Lists.map(
                index.keys(),
                key -> isTrigrams(key) && !key.column().isEmpty()
                        ? key.on(key.column())
                                .with(new Clause("ARRAY[" + key.value().sql() + "]"))
                        : key);
        return index.with("", keys, index.predicate());
    }

    private static void requireToEnforce(
            IndexCreation index, IndexCreation.Key key, EncryptedColumn column, Facet facet) {
        if (key.collation() != null
                && !BYTEWISE_COLLATIONS.contains(key.collation().name())) {
            throw cannotIndex(index, column, "with a collation of its own", "Leave COLLATE out.");
        }
        if (facet == Facet.CELL && !column.key().format().isComparable()) {
            throw Indexes.notComparable(describe(index), column);
        }
        if (!column.facets().contains(facet)) {
            throw cannotIndex(index, column, "in lower or upper case", "Add nocase to the column's label.");
        }
    }

    private SqlException cannotEnforce(EncryptedColumn column, String how) {
        return cannotIndex(
                index,
                column,
                how,
                "The database can test cells for NULL, and compare them as their labels allow. Put anything else in a"
                        + " generated column, label that equality, and use it in the index.");
    }

    private static SqlException cannotIndex(IndexCreation index, EncryptedColumn column, String how, String hint) {
        return SqlException.refusal(
                describe(index) + " cannot use encrypted column " + column.name() + " " + how, hint);
    }

    private static String describe(IndexCreation index) {
        return index.name().isEmpty() ? "the index" : "index " + index.name();
    }
}
