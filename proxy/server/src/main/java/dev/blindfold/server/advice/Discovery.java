package dev.blindfold.server.advice;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.relabel.Rehearsal;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the columns that look personal, by their names, their types and the first rows of their tables. */
final class Discovery {
    private static final int SAMPLED_ROWS = 200;
    private static final int SAMPLED_CHARACTERS = 1000;

    /** The share of a column's values that must be of one kind, and the share that must have one inside. */
    private static final double MOST = 0.5;

    private static final double SOME = 0.1;

    /** In running text a version number passes for a network address. */
    private static final Set<Personal> TELLING_INSIDE =
            EnumSet.of(Personal.EMAIL, Personal.PHONE, Personal.IDENTIFIER, Personal.PAYMENT);

    private static final Pattern BETWEEN_WORDS = Pattern.compile("[.:]?[\\s\"',;<>()\\[\\]{}]+|\\.$");

    /** Such a column shows its table to be about people. */
    private static final Set<Personal> OF_PEOPLE =
            EnumSet.of(Personal.EMAIL, Personal.PHONE, Personal.BIRTH, Personal.IDENTIFIER, Personal.INCOME);

    /** Each table, whether it may have rows, and the columns that it has from a parent. */
    private static final String TABLES = """
            SELECT c.oid, relhassubclass OR pg_relation_size(c.oid) > 0, ARRAY(
                SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attinhcount > 0)
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND NOT relispartition
              AND nspname !~ '^(pg_|information_schema$|blindfold$)'
              AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
            ORDER BY nspname, relname""";

    private record Table(int oid, boolean filled, List<String> inherited) {}

    private final Rehearsal session;
    private final SchemaWork work;
    private final List<TableColumn> columns = new ArrayList<>();
    private final Map<TableColumn.Id, String> reasons = new LinkedHashMap<>();
    private final List<String> unread = new ArrayList<>();

    Discovery(Rehearsal session, SchemaWork work) {
        this.session = session;
        this.work = work;
        session.attemptEach(
                Lists.map(
                        work.query(TABLES),
                        row -> new Table(row.integer(0), row.flag(1), SqlArrays.names(row.text(2)))),
                this::study,
                (table, _) -> unread.add(work.nameOf(table.oid())));
    }

    /** Every column that could have a label, in order. */
    List<TableColumn> columns() {
        return columns;
    }

    /** What each personal column seems to be, and why. */
    Map<TableColumn.Id, String> reasons() {
        return reasons;
    }

    /** The tables whose rows could not be read. */
    List<String> unread() {
        return unread;
    }

    private void study(Table found) {
        Relation table = work.relation(found.oid());
        List<TableColumn> own = table.columns().stream()
                .filter(column -> !found.inherited().contains(column.name()))
                .map(column -> new TableColumn(table, column))
                .toList();
        columns.addAll(own);
        boolean people = Personal.namesPeople(table.name().name())
                || own.stream()
                        .anyMatch(it ->
                                byName(it, false).filter(OF_PEOPLE::contains).isPresent());
        List<TableColumn> doubtful = new ArrayList<>();
        for (TableColumn column : own) {
            Optional<String> reason = byName(column, people)
                    .map(kind -> kind.description() + ", by its name")
                    .or(() -> Optional.of(Personal.NETWORK.description() + ", by its type")
                            .filter(_ -> familyOf(column) == Family.INET));
            reason.ifPresent(it -> reasons.put(column.id(), it));
            if (reason.isEmpty()
                    && column.encrypted() == null
                    && (familyOf(column) == Family.TEXT || isDocument(column))) {
                doubtful.add(column);
            }
        }
        if (found.filled() && !doubtful.isEmpty()) {
            sample(table, doubtful);
        }
    }

    private void sample(Relation table, List<TableColumn> doubtful) {
        List<Row> rows = work.query("SELECT %s FROM %s bf$sample LIMIT %d"
                .formatted(
                        String.join(
                                ", ",
                                Lists.map(
                                        doubtful,
                                        it -> "left(%s::text, %d)".formatted(it.quoted(), SAMPLED_CHARACTERS))),
                        table.name().sql(),
                        SAMPLED_ROWS));
        for (int i = 0; i < doubtful.size(); i++) {
            int place = i;
            List<String> values = rows.stream()
                    .flatMap(row -> Stream.ofNullable(row.optionalText(place)))
                    .map(String::strip)
                    .filter(value -> !value.isEmpty())
                    .toList();
            commonest(values, value -> Personal.byValue(value).stream(), MOST)
                    .map(kind -> kind.description() + ", by its values")
                    .or(() -> commonest(values, Discovery::kindsInside, SOME)
                            .map(kind -> "some of its values contain " + kind.description()))
                    .ifPresent(reason -> reasons.put(doubtful.get(place).id(), reason));
        }
    }

    private static Stream<Personal> kindsInside(String value) {
        // Each of those kinds has a digit or an at sign, and most text has neither.
        return BETWEEN_WORDS
                .splitAsStream(value)
                .filter(word -> word.indexOf('@') > 0
                        || word.chars().filter(Character::isDigit).count() >= 8)
                .flatMap(word -> Personal.byValue(word).stream())
                .filter(TELLING_INSIDE::contains)
                .distinct();
    }

    private static Optional<Personal> commonest(
            List<String> values, Function<String, Stream<Personal>> kinds, double share) {
        Map<Personal, Long> counts = new EnumMap<>(Personal.class);
        values.stream().flatMap(kinds).forEach(kind -> counts.merge(kind, 1L, Long::sum));
        // One number in ten passes a card's check by chance.
        return counts.entrySet().stream()
                .filter(it -> it.getValue()
                        >= (it.getKey() == Personal.PAYMENT ? Math.max(share, 0.3) : share) * values.size())
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey);
    }

    private Optional<Personal> byName(TableColumn column, boolean amongPeople) {
        return Personal.byName(column.name(), familyOf(column), isDocument(column), amongPeople)
                .or(() -> Optional.of(Personal.CREDENTIAL)
                        .filter(_ ->
                                Personal.isCredential(column.table().name().name(), column.name(), familyOf(column))));
    }

    private Family familyOf(TableColumn column) {
        return Family.ofCells(column.column().type(), session.catalog().userTypes());
    }

    private boolean isDocument(TableColumn column) {
        return familyOf(column) == Family.OPAQUE && !column.column().type().is(SqlType.OID);
    }
}
